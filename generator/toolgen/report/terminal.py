"""The report for a terminal, and for a program."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

import click
import msgspec

from toolgen.figures import ABSENT, aligned, duration, moment, number, percent
from toolgen.findings import counted, printable
from toolgen.report.summary import Report, ToolReport
from toolgen.report.thresholds import Breach

_COLUMNS: dict[str, Callable[[ToolReport], str]] = {
    "tool": lambda tool: printable(tool.tool),
    "calls": lambda tool: number(tool.calls),
    "success": lambda tool: percent(tool.success_rate),
    "rejected": lambda tool: percent(tool.rejection_rate),
    "denied": lambda tool: percent(tool.by_status.get("denied", 0) / tool.calls),
    "errors": lambda tool: percent(tool.error_rate),
    "faults": lambda tool: percent(tool.fault_rate),
    "flagged": lambda tool: number(tool.flagged) if tool.flagged else ABSENT,
    "recovered": lambda tool: percent(tool.recovery_rate),
    "p95": lambda tool: duration(tool.latency.p95),
    "tokens/call": lambda tool: number(tool.tokens / tool.calls),
}


def as_json(report: Report, breaches: Sequence[Breach]) -> str:
    data = msgspec.to_builtins(report) | {"breaches": msgspec.to_builtins(breaches)}
    return json.dumps(data, indent=2)


def as_text(report: Report, breaches: Sequence[Breach]) -> str:
    if not (report.first_call and report.last_call and report.total):
        return "No calls."
    heading = (
        f"{counted(report.total.calls, 'call')} to "
        f"{counted(len(report.known_tools), 'tool')}, "
        f"{moment(report.first_call)} to {moment(report.last_call)} UTC"
    )
    sections = [
        heading,
        "\n".join(_table(report.tools)),
        *(_section(tool.tool, _remarks(tool)) for tool in report.tools),
        _section("Thresholds not met", (f"{b.tool}: {b.message}" for b in breaches)),
    ]
    return "\n\n".join(filter(None, sections))


def omissions(report: Report) -> Iterator[str]:
    """What the logs hold that the figures leave out."""
    for skipped in report.first_skipped:
        yield printable(f"{skipped.file}:{skipped.line}: {skipped.reason}")
    if report.skipped_lines:
        yield f"Skipped {counted(report.skipped_lines, 'unreadable line')}."
    if report.unmatched_flags:
        flags = counted(report.unmatched_flags, "flag")
        yield f"Left out {flags} whose call is not among those read."


def _table(tools: Sequence[ToolReport]) -> Iterator[str]:
    rows = [[*_COLUMNS], *([cell(t) for cell in _COLUMNS.values()] for t in tools)]
    heading, *lines = aligned(rows)
    yield click.style(heading, bold=True)
    for tool, line in zip(tools, lines, strict=True):
        yield click.style(line, fg="red") if tool.diagnoses else line


def _section(title: str, lines: Iterable[str]) -> str:
    body = "".join(f"\n  {printable(line)}" for line in lines)
    return body and click.style(printable(title), bold=True) + body


def _remarks(tool: ToolReport) -> Iterator[str]:
    for diagnosis in tool.diagnoses:
        yield f"{diagnosis.kind}: {diagnosis.message}"
        yield f"  fix: {diagnosis.hint}"
    for status, calls_ended in tool.late.items():
        given_up = f"{counted(calls_ended, 'call')} that timed out or got cancelled"
        yield f"{given_up} later ended as `{status}`"
    if tool.deprecated:
        yield tool.deprecated.notice
        for caller in tool.deprecated.callers:
            by = f" by {caller.source}" if caller.source else ""
            through = f" through {caller.provider}" if caller.provider else ""
            calls, last = counted(caller.calls, "call"), moment(caller.last_call)
            yield f"  {calls}{by}{through}, the last on {last}"
    for name, calls_made in tool.invented_names.items():
        yield f"{counted(calls_made, 'call')} to the invented name `{name}`"
