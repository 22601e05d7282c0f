"""Writes the expected output again: `make golden`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import ROOT, Project, snapshot

HERE = Path(__file__).parent
SPECS = {"desk": ROOT / "specs", "awkward": HERE / "awkward"}
#: Keeps git, pytest and the linters from acting on the expected files.
SUFFIX = ".golden"
#: These copy, hash or list toolgen's own source, which has its own diff.
_LEFT_OUT = ("_runtime/", "toolgen-manifest.jsonl", ".gitattributes")


def built_files(name, folder):
    """What a build writes and says, by the name of the file that it is expected in."""
    project = Project(folder)
    shutil.copytree(SPECS[name], project.specs, dirs_exist_ok=True)
    result = project.run("build", "specs", "--format", "github")
    assert result.exit_code == 0, result.output
    files = snapshot(project.out) | {"findings": result.stdout_bytes}
    return {
        path + SUFFIX: data
        for path, data in files.items()
        if not path.startswith(_LEFT_OUT)
    }


def refresh():
    shutil.rmtree(HERE / "expected", ignore_errors=True)
    for name in SPECS:
        with TemporaryDirectory() as folder:
            for path, data in built_files(name, folder).items():
                target = HERE / "expected" / name / path
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)


if __name__ == "__main__":
    refresh()
