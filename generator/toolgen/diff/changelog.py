"""The findings of a diff as Markdown, for a pull request."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from toolgen.diff import changes
from toolgen.emit.markdown import code, inline
from toolgen.emit.templates import render
from toolgen.findings import Finding

#: A longer example would bury the list. The JSON format always has it.
_LONGEST_EXAMPLE = 1000
_FAULTS, _BREAKING, _UNDECIDED, _BEHAVIOUR, _COMPATIBLE = _TITLES = (
    "Errors in the new contracts",
    "Breaking",
    "Undecided, so treated as breaking",
    "May change how models behave",
    "Compatible",
)


class _Entry(NamedTuple):
    text: str
    example: str | None


def changelog(findings: Sequence[Finding]) -> str:
    sections: dict[str, list[_Entry]] = {title: [] for title in _TITLES}
    fixes: dict[str, dict[str, None]] = {title: {} for title in _TITLES}
    for found in sorted(findings, key=lambda found: found.tool or ""):
        title = _title(found)
        place = "" if found.rule in changes.KINDS else f"{code(found.file)}: "
        text = f"{place}{_marked_up(found.message)} ({code(found.rule)})"
        sections[title].append(_Entry(text, _example(found)))
        if found.hint:
            fixes[title][_marked_up(found.hint)] = None
    filled = {title: entries for title, entries in sections.items() if entries}
    return render("changelog.md", sections=filled, fixes=fixes).rstrip()


def _title(found: Finding) -> str:
    if found.rule in (changes.WORDING_CHANGED.id, changes.STRICTNESS_LOST.id):
        return _BEHAVIOUR
    if found.rule not in changes.KINDS:
        return _FAULTS
    if found.rule == changes.UNDECIDED.id:
        return _UNDECIDED
    return _BREAKING if found.level == "error" else _COMPATIBLE


def _example(found: Finding) -> str | None:
    """One line of ASCII that opens with a brace, so it cannot end its code fence."""
    text = json.dumps(found.example)
    return text if found.example is not None and len(text) <= _LONGEST_EXAMPLE else None


def _marked_up(message: str) -> str:
    """Names between backticks become code, and all else is escaped."""
    pieces = message.split("`")
    if len(pieces) % 2 == 0 or not all(map(str.strip, pieces[1:-1])):
        return inline(message)  # a name has backticks of its own
    return "".join(
        code(piece) if index % 2 else _padded_like(piece, inline(piece))
        for index, piece in enumerate(pieces)
    )


def _padded_like(original: str, text: str) -> str:
    return " " * original[:1].isspace() + text + " " * original[-1:].isspace()
