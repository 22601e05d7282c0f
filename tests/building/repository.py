"""A project in a real git repository."""

import os
import subprocess

from tests.support import Project

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Test",
    "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test",
    "GIT_COMMITTER_EMAIL": "test@example.com",
}


class Repository(Project):
    def git(self, *arguments, status=0):
        result = subprocess.run(
            ["git", *map(str, arguments)],
            cwd=self.root,
            env={"PATH": os.environ["PATH"]} | _ENVIRONMENT,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout

    def start(self, *contracts):
        self.git("init", "--initial-branch=main")
        self.commit(*contracts)
        return self

    def commit(self, *contracts):
        self.add(*contracts)
        assert self.errors() == []
        self.git("add", "--all")
        self.git("commit", "--message=Change")

    def branch(self, name, *contracts):
        self.git("checkout", "--force", "-b", name, "main")
        self.commit(*contracts)

    def merge(self, ours, theirs, status=0):
        self.git("checkout", "--force", "--detach", ours)
        self.git("merge", "--no-edit", theirs, status=status)

    def clone(self, folder, *options):
        self.git("clone", *options, self.root, folder)
        return Repository(folder)

    def stale(self):
        errors = self.errors("build", "specs", "--check")
        return {error["file"].removeprefix("generated/") for error in errors}
