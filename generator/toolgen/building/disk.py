"""Comparing a package with the output folder, and bringing the folder up to date."""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from toolgen.building.manifest import UNKNOWN, Manifest
from toolgen.building.survey import Survey
from toolgen.findings import Finding, file_error
from toolgen.sources.folder import MANIFEST


class Package(NamedTuple):
    #: The content of each file that may differ from what is on disk.
    files: dict[str, bytes]
    #: Lists every file, with its hash.
    manifest: Manifest


def _changed(package: Package, survey: Survey) -> list[str]:
    hashes = package.manifest.files
    return sorted(
        path for path in package.files if survey.output_hash(path) != hashes[path]
    )


def _left_over(package: Package, survey: Survey) -> list[str]:
    old = survey.manifest.files.keys() - package.manifest.files.keys()
    return sorted(path for path in old if survey.output_hash(path) is not None)


def stale_findings(package: Package, survey: Survey) -> list[Finding]:
    states = dict.fromkeys(_left_over(package, survey), "is no longer generated")
    for path in _changed(package, survey):
        if survey.output_hash(path) is None:
            states[path] = "is missing"
        else:
            states[path] = (
                "is out of date"
                if survey.is_intact(path)
                else "differs from what the build writes"
            )
    if not (survey.out / MANIFEST).exists():
        states = (
            {MANIFEST: "is missing"} | states
            if survey.out.exists()
            else {"": "has not been built"}
        )
    hint = "Run `toolgen build` without `--check`."
    return [
        file_error(
            str(survey.out / path),
            "stale-output",
            f"{path or 'the package'} {state}",
            hint,
        )
        for path, state in states.items()
    ]


def write_changes(package: Package, survey: Survey) -> tuple[list[Finding], int, int]:
    """The findings, and how many files were written and deleted."""
    out, owned = survey.out, survey.manifest.files
    changed = _changed(package, survey)
    folders = sorted({out / os.path.dirname(path) for path in changed})
    in_the_way = [
        *(
            out / path
            for path in changed
            if (os.path.isdir if path in owned else os.path.lexists)(f"{out}/{path}")
        ),
        *(
            f
            for folder in folders
            for f in _within(folder, out)
            if f.is_symlink() or f.is_file()
        ),
    ]
    if in_the_way:
        message = "this is in the way of the output, and no build wrote it"
        hint = "Move it, or choose another folder with `--out`."
        return (
            [
                file_error(str(p), "foreign-file", message, hint)
                for p in dict.fromkeys(in_the_way)
            ],
            0,
            0,
        )

    left_over = _left_over(package, survey)
    edited = [
        path
        for path in left_over
        if owned[path] not in (UNKNOWN, survey.output_hash(path))
    ]
    out.mkdir(parents=True, exist_ok=True)
    if not owned.keys() >= {*changed}:
        # Claim new files first, so that the next build can mend an interrupted one.
        _write_manifest(
            out, Manifest(None, {}, owned | dict.fromkeys(changed, UNKNOWN))
        )
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    for path in changed:
        _write(f"{out}/{path}", package.files[path], replacing=path in owned)
    for path in left_over:
        if path not in edited:
            _delete(out / path, out)
    _write_manifest(out, package.manifest)

    message = "this file is no longer generated, but was edited and so is kept"
    kept = [
        Finding(
            str(out / path),
            1,
            1,
            "warning",
            "edited-output",
            message,
            "Move or delete it.",
        )
        for path in edited
    ]
    return kept, len(changed), len(left_over) - len(edited)


def _write(path: str, data: bytes, *, replacing: bool) -> None:
    before = os.lstat(path).st_mtime if replacing and os.path.lexists(path) else None
    if before is not None:
        os.unlink(path)  # it may have become a link
    with open(path, "wb") as file:
        file.write(data)
    # Python trusts cached bytecode whose source has the same size and second.
    if before and path.endswith(".py") and int(os.stat(path).st_mtime) <= before:
        os.utime(path, (before + 1, before + 1))


def _within(folder: Path, out: Path) -> list[Path]:
    """The folder and those that hold it, up to but without `out`."""
    return [] if folder == out else [folder, *_within(folder.parent, out)]


def _delete(path: Path, out: Path) -> None:
    path.unlink()
    with contextlib.suppress(OSError):  # raised at the first folder that is not empty
        for folder in _within(path.parent, out):
            folder.rmdir()


def _write_manifest(out: Path, manifest: Manifest) -> None:
    path, data = out / MANIFEST, manifest.text().encode()
    if not path.exists() or path.read_bytes() != data:
        draft = path.with_suffix(".tmp")
        draft.write_bytes(data)
        draft.replace(path)
