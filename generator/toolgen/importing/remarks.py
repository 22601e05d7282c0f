"""The warnings of an import, with those that repeat told once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolgen.findings import Finding, counted
from toolgen.importing.imported import Note
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import names
from toolgen.sources.documents import Document

#: How many warnings there may be of one kind. The last stands for all the rest.
_MOST_OF_A_KIND = 5


class Remark(NamedTuple):
    tool: str
    #: Where it is in the source.
    path: Path
    note: Note


def grouped_warnings(source: Document, remarks: Sequence[Remark]) -> Iterator[Finding]:
    kinds: dict[str, dict[str, list[Remark]]] = defaultdict(lambda: defaultdict(list))
    for remark in remarks:
        kinds[remark.note.kind][remark.note.message].append(remark)
    for by_message in kinds.values():
        groups = sorted(by_message.values(), key=len, reverse=True)
        for group in groups[: _MOST_OF_A_KIND - 1]:
            yield _warning(source, group)
        if rest := [each for group in groups[_MOST_OF_A_KIND - 1 :] for each in group]:
            yield _warning(source, rest)


def _warning(source: Document, group: list[Remark]) -> Finding:
    (tool, path, note), *others = group
    message = f"`{tool}`: {note.message}"
    if others:
        tools = names([*dict.fromkeys(other.tool for other in others)])
        message += f" (and {counted(len(others), 'more place')} like it, in {tools})"
    return source.finding(path, note.rule, message, note.hint, "warning", tool)
