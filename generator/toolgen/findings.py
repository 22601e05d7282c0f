"""The one type through which every command reports, and its output formats."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

Level: TypeAlias = Literal["error", "warning", "info"]
LEVELS: tuple[Level, ...] = ("error", "warning", "info")
_LONGEST_EXAMPLE = 1000


class Finding(NamedTuple):
    file: str
    line: int
    column: int
    level: Level
    rule: str
    message: str
    #: The fix.
    hint: str
    tool: str | None = None
    #: The keys and indexes that lead to the place within the file.
    path: tuple[str | int, ...] = ()
    #: A call that shows the problem.
    example: Any = None


class FindingError(Exception):
    """A fault after which the rest of a file cannot be looked at."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


class CannotRunError(Exception):
    """A command could not do its job at all. The text says why and what to do."""


def file_error(file: str, rule: str, message: str, hint: str) -> Finding:
    return Finding(file, 1, 1, "error", rule, message, hint)


def any_at(findings: Iterable[Finding], level: Level = "error") -> bool:
    """Whether any finding is at `level` or a graver one."""
    return any(LEVELS.index(found.level) <= LEVELS.index(level) for found in findings)


def ordered(findings: Iterable[Finding]) -> list[Finding]:
    """By position, and each one once."""
    unique = {found[:7]: found for found in findings}
    return [unique[key] for key in sorted(unique)]


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def printable(text: str) -> str:
    """Keep a user's text on its line, and away from the terminal's controls."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _as_text(findings: Sequence[Finding]) -> str:
    lines = []
    for found in findings:
        place = f"{found.file}:{found.line}:{found.column}"
        lines.append(f"{place}: {found.level} {found.rule}: {found.message}")
        if found.example is not None:
            example = json.dumps(found.example, ensure_ascii=False)
            if len(example) > _LONGEST_EXAMPLE:
                example = (
                    f"{example[:_LONGEST_EXAMPLE]}… (`--format json` has it whole)"
                )
            lines.append(f"  example: {example}")
        if found.hint:
            lines.append(f"  fix: {found.hint}")
    return "\n".join(map(printable, lines))


def _as_json(findings: Sequence[Finding]) -> str:
    keys = ("file", "line", "column", "level", "rule", "tool", "message", "hint")
    listed = [
        {key: getattr(found, key) for key in keys}
        | ({} if found.example is None else {"example": found.example})
        for found in findings
    ]
    return json.dumps({"findings": listed}, indent=2)


def _as_annotations(findings: Sequence[Finding]) -> str:
    """GitHub's workflow commands."""

    def escaped(text: str, special: str = "%\r\n") -> str:
        return printable(text.translate({ord(c): f"%{ord(c):02X}" for c in special}))

    lines = []
    for found in findings:
        command = "notice" if found.level == "info" else found.level
        file = escaped(found.file, "%\r\n:,")
        place = f"file={file},line={found.line},col={found.column},title={found.rule}"
        message = f"{found.message}\n{found.hint}".strip()
        lines.append(f"::{command} {place}::{escaped(message)}")
    return "\n".join(lines)


FORMATS: dict[str, Callable[[Sequence[Finding]], str]] = {
    "text": _as_text,
    "json": _as_json,
    "github": _as_annotations,
}
