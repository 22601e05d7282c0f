"""Comparing a package with the output folder, and bringing the folder up to date."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from toolgen.findings import Finding, file_error
from toolgen.sources.manifest import (
    ANY_CONTENT,
    MANIFEST,
    digest,
    manifest_claims,
    owned_files,
)
from toolgen.sources.textfiles import NotAFileError, read_file


def read_output(out: Path, path: str) -> bytes | None:
    """None if no regular file is there."""
    try:
        return read_file(f"{out}/{path}")
    except (FileNotFoundError, NotADirectoryError, NotAFileError):
        return None


class Changes:
    """What it takes to make the folder `out` hold `files`."""

    def __init__(self, out: Path, files: Mapping[str, bytes]) -> None:
        self._out = out
        self._files = files
        self._manifest = read_output(out, MANIFEST) or b""
        self._owned = owned_files(self._manifest) | {MANIFEST: ANY_CONTENT}
        self.to_write = [p for p in sorted(files) if read_output(out, p) != files[p]]
        self.to_delete: list[str] = []
        #: No longer generated, but edited by someone.
        self._to_keep: list[str] = []
        for path in sorted(self._owned.keys() - files.keys()):
            if (data := read_output(out, path)) is not None:
                is_ours = self._owned[path] in (ANY_CONTENT, digest(data))
                (self.to_delete if is_ours else self._to_keep).append(path)

    def stale_findings(self) -> list[Finding]:
        states = dict.fromkeys(self.to_delete + self._to_keep, "is no longer generated")
        for path in self.to_write:
            exists = (self._out / path).exists()
            states[path] = "is out of date" if exists else "is missing"
        if not self._out.exists():
            states = {"": "has not been built"}
        return [
            file_error(
                str(self._out / path),
                "stale-output",
                f"{path or 'the package'} {state}",
                "Run `toolgen build` without `--check`.",
            )
            for path, state in states.items()
        ]

    def obstacles(self) -> list[Finding]:
        """The user's files and links that stand where the package has to go."""
        in_the_way = [path for path in self.to_write if self._is_taken(path)]
        parents = {os.path.dirname(path) for path in self.to_write + self.to_delete}
        for folder in sorted({f for p in parents for f in (Path(p), *Path(p).parents)}):
            place = self._out / folder
            if folder.name and (
                place.is_symlink() or (place.exists() and not place.is_dir())
            ):
                in_the_way.append(str(folder))
        message = "this is in the way of the output, and no build wrote it"
        hint = "Move it, or choose another folder with `--out`."
        return [
            file_error(str(self._out / path), "foreign-file", message, hint)
            for path in in_the_way
        ]

    def _is_taken(self, path: str) -> bool:
        place = f"{self._out}/{path}"
        if path not in self._owned:
            return os.path.lexists(place)
        return os.path.exists(place) and not os.path.isfile(place)

    def apply(self) -> list[Finding]:
        """The manifest comes last, so that the next build can mend an interrupted one."""
        self._out.mkdir(parents=True, exist_ok=True)
        if MANIFEST in self.to_write:
            claims = manifest_claims(self.to_write).encode()
            self._write_manifest(claims + self._manifest)
        for folder in {os.path.dirname(path) for path in self.to_write}:
            (self._out / folder).mkdir(parents=True, exist_ok=True)
        for path in self.to_write:
            if path != MANIFEST:
                write_output(f"{self._out}/{path}", self._files[path])
        for path in self.to_delete:
            self._delete(path)
        if MANIFEST in self.to_write:
            self._write_manifest(self._files[MANIFEST])

        message = "this file is no longer generated, but was edited and so is kept"
        hint = "Move or delete it."
        return [
            Finding(str(self._out / p), 1, 1, "warning", "edited-output", message, hint)
            for p in self._to_keep
        ]

    def _delete(self, path: str) -> None:
        (self._out / path).unlink()
        with contextlib.suppress(OSError):  # at the first folder that is not empty
            for folder in Path(path).parents:
                (self._out / folder).rmdir()

    def _write_manifest(self, data: bytes) -> None:
        draft = (self._out / MANIFEST).with_suffix(".tmp")
        write_output(str(draft), data)
        draft.replace(self._out / MANIFEST)


def write_output(path: str, *parts: bytes) -> None:
    before = os.lstat(path).st_mtime if os.path.lexists(path) else None
    if before is not None:
        os.unlink(path)  # it may have become a link
    with open(path, "wb") as file:
        file.writelines(parts)
    # Python reuses bytecode if the source has the same size and time, to the second.
    if before and path.endswith(".py") and int(os.stat(path).st_mtime) <= before:
        os.utime(path, (before + 1, before + 1))
