"""The files of a git repository as they were at a revision."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from toolgen.findings import CannotRunError

_SYMLINK_MODE, _SUBMODULE_MODE = "120000", "160000"


class Revision:
    """Paths are from the top of the repository, whose index and files are left alone."""

    def __init__(self, specs: Path, ref: str, scratch: Path) -> None:
        self.ref = ref
        self._specs, self._scratch = specs, scratch
        self.top = specs  # where git runs until the top is known
        self.top = Path(self._git("rev-parse", "--show-toplevel").rstrip("\n"))
        self.specs = PurePosixPath(
            specs.resolve().relative_to(self.top.resolve()).as_posix()
        )
        unknown = (
            f"git knows no revision {ref!r}. Check the name, or fetch it first: "
            "CI often clones only the last commit of one branch."
        )
        resolve = ("rev-parse", "--verify", "--quiet", "--end-of-options")
        self._git(
            "read-tree", self._git(*resolve, f"{ref}^{{tree}}", why=unknown).strip()
        )
        #: The mode of each file that there was.
        self.files = {
            PurePosixPath(entry.partition("\t")[2]): entry.partition(" ")[0]
            for entry in self._listing("--stage")
        }

    def present_files(self) -> list[PurePosixPath]:
        """The files that there are now, other than those that git ignores."""
        listed = self._listing("--cached", "--others", "--exclude-standard")
        return [PurePosixPath(name) for name in listed if (self.top / name).is_file()]

    def copy(self, paths: Iterable[PurePosixPath]) -> Path:
        """Write these files into a temporary tree, and give its top.

        `git archive` would be simpler, but it leaves out what is marked `export-ignore`.
        """
        tree, feed = self._scratch / "tree", "".join(f"{path}\0" for path in paths)
        self._git("checkout-index", "-fz", "--stdin", f"--prefix={tree}/", feed=feed)
        return tree

    def copy_folder(self, folder: PurePosixPath) -> Path:
        """The copy is empty if the folder did not exist."""
        inside = {p: mode for p, mode in self.files.items() if p.is_relative_to(folder)}
        for path, mode in inside.items():
            if mode == _SUBMODULE_MODE:
                raise CannotRunError(
                    f"{path} was a submodule at {self.ref}, so its contracts cannot be "
                    "read. Check that revision out, and use `toolgen diff OLD NEW`."
                )
        # A link may lead anywhere in the repository.
        linked = _SYMLINK_MODE in inside.values()
        copied = self.copy(self.files if linked else inside) / folder
        copied.mkdir(parents=True, exist_ok=True)
        return copied

    def _listing(self, *options: str) -> list[str]:
        return self._git("ls-files", "-z", *options).split("\0")[:-1]

    def _git(self, *arguments: str, feed: str = "", why: str = "") -> str:
        done = subprocess.run(
            ["git", "-C", self.top, *arguments],
            input=os.fsencode(feed),
            capture_output=True,
            env=os.environ | {"GIT_INDEX_FILE": str(self._scratch / "index")},
            check=False,
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise CannotRunError(
                why or f"git cannot read {self._specs} at {self.ref}: {said}"
            )
        return os.fsdecode(done.stdout)


@contextmanager
def revision(specs: Path, ref: str) -> Iterator[Revision]:
    with TemporaryDirectory() as scratch:
        yield Revision(specs, ref, Path(scratch))
