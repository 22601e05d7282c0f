"""Which files of a specs folder are contracts, and their text."""

import os
from pathlib import Path

from toolgen.findings import CannotRunError, Finding, FindingError, file_error
from toolgen.sources.manifest import MANIFEST, owned_files
from toolgen.sources.textfiles import decoded, read_file

MAX_FILE_BYTES = 5_000_000
SUFFIXES = (".yaml", ".yml", ".json")
SCHEMA_KEYS = ("input_schema", "output_schema")


def is_shared(name: str) -> bool:
    return name.rpartition("/")[2].startswith("_")


def spec_files(root: Path) -> list[str]:
    """The paths, within `root`, of its contracts and shared files.

    A package may be built among them, so what its manifest lists is left out.
    """
    if not root.is_dir():
        raise CannotRunError(f"{root} is not a folder. Name the folder of contracts.")

    def refuse(error: OSError) -> None:
        raise error

    names: set[str] = set()
    packages = []
    visited = set()
    for folder, subfolders, files in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        # Hidden files belong to editors and file managers.
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n != "__MACOSX")
        prefix = f"{Path(folder).relative_to(root).as_posix()}/".removeprefix("./")
        names.update(
            prefix + name
            for name in files
            if name.lower().endswith(SUFFIXES) and not name.startswith(".")
        )
        if MANIFEST in files:
            packages.append(prefix)
    for prefix in packages:
        generated = owned_files(read_file(root / prefix / MANIFEST))
        names -= {prefix + path for path in generated}
    return sorted(names)


def no_contracts() -> Finding:
    return file_error(
        "",
        "no-contracts",
        "the folder holds no contracts",
        "Add a .yaml, .yml or .json file whose name does not start with `_`, "
        "or run `toolgen init`.",
    )


def read_source(
    path: Path, name: str, limit: int = MAX_FILE_BYTES, *, may_be_pipe: bool = False
) -> str:
    try:
        if path.stat().st_size > limit:
            message = f"the file is larger than {limit // 10**6} MB"
            raise FindingError(file_error(name, "too-large", message, "Split it up."))
        return decoded(path.read_bytes() if may_be_pipe else read_file(path))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"the file is not valid {error.encoding.upper()} text"
        finding = file_error(name, "encoding", message, "Save it as UTF-8.")
        raise FindingError(finding._replace(line=line)) from error
    except OSError as error:
        message = f"the file cannot be read: {error.strerror}"
        hint = "Check that it exists, is a regular file, and that you may read it."
        raise FindingError(file_error(name, "unreadable", message, hint)) from error


def under(root: Path, findings: list[Finding]) -> list[Finding]:
    """Give each finding's file the path by which the user knows it."""
    return [found._replace(file=str(root / found.file)) for found in findings]
