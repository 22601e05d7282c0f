"""Finding a specs folder at an earlier revision, even if it has since been moved."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple, TypeAlias

from toolgen.diff import changes
from toolgen.diff.git import Revision
from toolgen.findings import CannotRunError, Finding, FindingError, file_error
from toolgen.sources.documents import Document
from toolgen.sources.folder import SUFFIXES, is_shared, read_source, spec_files

#: A tool's name and version, by the path of its contract.
_Tools: TypeAlias = dict[PurePosixPath, str]


class Earlier(NamedTuple):
    #: A temporary copy, which is empty if the folder is new.
    copy: Path
    #: Where it was in the repository, if that was somewhere else.
    moved_from: PurePosixPath | None
    #: About the contracts that may have been this folder's, and are not in the copy.
    doubts: list[Finding]


def earlier_folder(specs: Path, then: Revision) -> Earlier:
    copy, moved_from = then.copy_folder(then.specs), None
    existed = any(not is_shared(name) for name in spec_files(copy))
    outside = [path for path in then.files if not path.is_relative_to(then.specs)]
    gone = {path for path in outside if not (then.top / path).exists()}
    if not existed:
        _refuse_if_ignored(specs, then)
    candidates = [*filter(_may_be_a_contract, gone if existed else outside)]
    elsewhere = _tools(then.copy(candidates), candidates)
    if not elsewhere:
        return Earlier(copy, None, [])
    ours = _tools_of_folder(specs)
    moved = {
        p: tool for p, tool in elsewhere.items() if p in gone and tool in ours.values()
    }
    if moved and not existed:
        moved_from = _former_root(moved, ours)
        copy = then.copy_folder(moved_from)
    suspects = {*ours.values()} - {*_tools_of_folder(copy).values()}
    if not existed:
        # A tool that is nowhere any more may have been lost in the move.
        present = _tools(then.top, filter(_may_be_a_contract, then.present_files()))
        suspects |= {*elsewhere.values()} - {*present.values()}
    uncompared = {
        path: tool
        for path, tool in elsewhere.items()
        if tool in suspects and not (moved_from and path.is_relative_to(moved_from))
    }
    return Earlier(copy, moved_from, [*_doubts(uncompared, specs, then.ref)])


def _refuse_if_ignored(specs: Path, then: Revision) -> None:
    seen = (path.is_relative_to(then.specs) for path in then.present_files())
    if spec_files(specs) and not any(seen):
        raise CannotRunError(
            f"git ignores {specs}, so no revision has it. Use `toolgen diff OLD NEW`."
        )


def _may_be_a_contract(path: PurePosixPath) -> bool:
    return path.name.lower().endswith(SUFFIXES) and not is_shared(path.name)


def _tools_of_folder(root: Path) -> _Tools:
    return _tools(
        root, filter(_may_be_a_contract, map(PurePosixPath, spec_files(root)))
    )


def _tools(root: Path, paths: Iterable[PurePosixPath]) -> _Tools:
    """The files that read as contracts, sound or not."""
    tools = {}
    for path in paths:
        try:
            text = read_source(root / path, str(path))
            raw = Document(str(path), text).value if "input_schema" in text else None
        except FindingError:
            continue
        if isinstance(raw, dict) and raw.keys() >= {"name", "effect", "input_schema"}:
            version = raw.get("version", 1)
            tools[path] = f"{raw['name']}" + ("" if version == 1 else f"_v{version}")
    return tools


def _former_root(moved: _Tools, ours: _Tools) -> PurePosixPath:
    """The folder that held all of `moved`, at the depths that they have now if it can."""
    now = {tool: path for path, tool in ours.items()}
    roots = []
    for path, tool in moved.items():
        subfolders = now[tool].parts[:-1]
        kept = path.parts[-1 - len(subfolders) : -1] == subfolders
        roots.append(path.parents[len(subfolders) if kept else 0])
    return PurePosixPath(posixpath.commonpath(roots))


def _doubts(uncompared: _Tools, specs: Path, ref: str) -> Iterator[Finding]:
    kind = changes.MOVED_BASELINE
    for path, tool in uncompared.items():
        message = (
            f"`{tool}` was in `{path}` at {ref}, and whether it belonged with these "
            "contracts is undecided"
        )
        yield file_error(str(specs), kind.id, message, kind.hint)._replace(tool=tool)
