"""A specs folder as it was at a git revision."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from toolgen.findings import CannotRunError

_SYMLINK_MODE = b"120000"


@contextmanager
def folder_at(specs: Path, ref: str) -> Iterator[Path]:
    """A temporary copy, which is empty if the folder did not exist then.

    The repository's own index and working tree are left alone. `git archive` would be
    simpler, but it leaves out what is marked `export-ignore`.
    """
    with TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")

        def git(
            folder: Path, *arguments: str, feed: bytes = b"", why: str = ""
        ) -> bytes:
            done = subprocess.run(
                ["git", "--literal-pathspecs", "-C", folder, *arguments],
                input=feed,
                capture_output=True,
                env=os.environ | {"GIT_INDEX_FILE": os.path.join(scratch, "index")},
                check=False,
            )
            if done.returncode:
                said = done.stderr.decode(errors="replace").strip()
                raise CannotRunError(why or f"git cannot read {specs} at {ref}: {said}")
            return done.stdout

        top = Path(
            os.fsdecode(git(specs, "rev-parse", "--show-toplevel").rstrip(b"\n"))
        )
        within = specs.resolve().relative_to(top.resolve())
        unknown = (
            f"git knows no revision {ref!r}. Check the name, or fetch it first: "
            "CI often clones only the last commit of one branch."
        )
        resolve = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        found = git(top, *resolve, f"{ref}^{{tree}}", why=unknown)
        git(top, "read-tree", found.decode().strip())
        entries = git(top, "ls-files", "--stage", "-z", "--", str(within)).split(b"\0")
        # A link may lead anywhere in the repository.
        linked = any(entry.startswith(_SYMLINK_MODE) for entry in entries)
        paths = git(top, "ls-files", "-z", "--", "." if linked else str(within))
        git(top, "checkout-index", "-z", "--stdin", f"--prefix={tree}/", feed=paths)
        (tree / within).mkdir(parents=True, exist_ok=True)
        yield tree / within
