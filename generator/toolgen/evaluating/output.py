"""The results of an evaluation, for a terminal and for a program."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from toolgen.evaluating.attempts import Attempt
from toolgen.evaluating.scores import ENOUGH_CASES, Comparison, Score, Scores, Shift
from toolgen.figures import ABSENT, aligned, number
from toolgen.findings import counted, printable
from toolgen.runtime.core.wording import clip

_SHOWN_MISSES = 10


class Evaluation(NamedTuple):
    attempts: Sequence[Attempt]
    scores: Scores
    comparison: Comparison | None
    breaches: Sequence[str]


def as_json(evaluation: Evaluation) -> str:
    attempts, scores, comparison, breaches = evaluation
    data = msgspec.to_builtins(scores) | {
        "against": msgspec.to_builtins(comparison),
        "breaches": breaches,
        "misses": [
            _miss(attempt) for attempt in attempts if not attempt.right_arguments
        ],
    }
    return json.dumps(data, indent=2)


def _miss(attempt: Attempt) -> dict[str, Any]:
    case = attempt.case
    shown = ("called", "wrong_arguments", "rejected", "recovered", "unfinished")
    return {
        "id": case.id,
        "prompt": case.prompt,
        "tool": case.tool,
        **{name: getattr(attempt, name) for name in shown},
        "arguments": _sent(attempt),
    }


def _sent(attempt: Attempt) -> str | None:
    """As text, since what a model sends need not be JSON."""
    sent = attempt.arguments
    return sent if isinstance(sent, str | None) else json.dumps(sent, default=str)


def as_text(evaluation: Evaluation) -> str:
    attempts, scores, comparison, breaches = evaluation
    misses = [*map(_miss_line, (a for a in attempts if not a.right_arguments))]
    if more := len(misses[_SHOWN_MISSES:]):
        misses[_SHOWN_MISSES:] = [f"and {more} more, which `--format json` lists"]
    sections = [
        _table(scores),
        _section("Confusions", [*_confusions(scores)]),
        _section("Misses", misses),
        [*_cautions(scores)],
        [*_compared(comparison)] if comparison else [],
        _section("Thresholds not met", breaches),
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return [title, *(f"  {line}" for line in lines)] if lines else []


def _table(scores: Scores) -> list[str]:
    heading = [
        "tool",
        "cases",
        "right tool",
        "right arguments",
        "rejected",
        "recovered",
        "tokens/case",
    ]
    rows = [
        [
            row.tool,
            number(row.cases),
            _with_interval(row, "right_tool"),
            _with_interval(row, "right_arguments"),
            _with_interval(row, "rejected"),
            f"{row.recovered} of {row.rejected}" if row.rejected else ABSENT,
            number((row.input_tokens + row.output_tokens) / row.cases),
        ]
        for row in scores.rows
    ]
    return aligned([heading, *rows])


def _with_interval(row: Score, measure: str) -> str:
    low, high = row.intervals[measure]
    return f"{getattr(row, measure)} ({abs(low) * 100:.0f}-{high:.0%})"


def _confusions(scores: Scores) -> Iterator[str]:
    for row in scores.rows[:-1]:
        for other, times in row.confused_with.items():
            yield f"{row.tool}: {other} in its place, {counted(times, 'time')}"
        for argument, times in row.wrong_arguments.items():
            yield f"{row.tool}: a wrong `{argument}`, {counted(times, 'time')}"


def _miss_line(attempt: Attempt) -> str:
    if attempt.unfinished:
        did = "an unfinished reply"
    elif attempt.called is None:
        did = "no call"
    else:
        did = f"{clip(attempt.called, 64)} {clip(_sent(attempt) or '', 100)}"
        did += f", rejected as {attempt.rejected}" if attempt.rejected else ""
    return f'"{clip(attempt.case.prompt, 70)}": {did}'


def _cautions(scores: Scores) -> Iterator[str]:
    yield "The ranges are 95% intervals."
    few = [row for row in scores.rows[:-1] if not row.enough_cases]
    if not scores.total.enough_cases:
        yield f"Too few cases to conclude anything. That takes about {ENOUGH_CASES}."
    elif few:
        yield (
            f"Too few cases to conclude for {counted(len(few), 'row')} above, "
            f"with fewer than {ENOUGH_CASES} each. Go by the total."
        )
    if unfinished := scores.total.unfinished:
        yield (
            f"In {counted(unfinished, 'case')} the reply was cut off, refused or malformed, "
            "which counts as a miss. A higher --max-tokens may help."
        )


def _compared(comparison: Comparison) -> Iterator[str]:
    yield f"Against {comparison.ref}, on {counted(comparison.cases, 'case')}"
    rows = [
        [
            was.tool,
            number(was.cases),
            f"{was.right_tool} -> {now.right_tool}",
            f"{was.right_arguments} -> {now.right_arguments}",
            f"{was.rejected} -> {now.rejected}",
        ]
        for was, now in zip(comparison.before.rows, comparison.after.rows, strict=True)
    ]
    heading = ["tool", "cases", "right tool", "right arguments", "rejected"]
    yield from (f"  {line}" for line in aligned([heading, *rows]))
    yield f"  Right tool: {_verdict(comparison.right_tool)}"
    yield f"  Right arguments: {_verdict(comparison.right_arguments)}"
    if comparison.left_out:
        yield f"  {counted(comparison.left_out, 'case')} did not fit the old contracts."


def _verdict(shift: Shift) -> str:
    verdict = (
        "too few differences to conclude"
        if shift.verdict == "inconclusive"
        else shift.verdict
    )
    return f"{shift.gained} gained, {shift.lost} lost; {verdict} (p = {shift.p_value:.2g})."
