"""Counting attempts for each tool, comparing two runs, and holding them to thresholds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import Literal, NamedTuple

from msgspec import Struct

from toolgen.evaluating.attempts import Attempt
from toolgen.figures import interval, percent

#: With fewer, an interval can be wider than 40 points.
ENOUGH_CASES = 20
NO_TOOL = "(no tool)"
ALL_TOOLS = "(all)"
_BY_CHANCE = 0.05


class Score(Struct, frozen=True):
    tool: str
    cases: int
    right_tool: int
    right_arguments: int
    rejected: int
    recovered: int
    unfinished: int
    #: How often each other tool was called in its place.
    confused_with: dict[str, int]
    #: How often each argument was wrong in a valid call.
    wrong_arguments: dict[str, int]
    input_tokens: int
    output_tokens: int
    #: At 95%, for the rates of `right_tool`, `right_arguments` and `rejected`.
    intervals: dict[str, tuple[float, float]]
    enough_cases: bool


def score_of(tool: str, attempts: Sequence[Attempt]) -> Score:
    counts = {
        name: sum(bool(getattr(attempt, name)) for attempt in attempts)
        for name in ("right_tool", "right_arguments", "rejected")
    }
    missed = (a for a in attempts if not (a.right_tool or a.unfinished))
    confused = Counter(NO_TOOL if a.called is None else a.called for a in missed)
    wrong = Counter(key for attempt in attempts for key in attempt.wrong_arguments)
    return Score(
        tool=tool,
        cases=len(attempts),
        recovered=sum(attempt.recovered for attempt in attempts),
        unfinished=sum(attempt.unfinished for attempt in attempts),
        confused_with=dict(confused.most_common()),
        wrong_arguments=dict(wrong.most_common()),
        input_tokens=sum(attempt.input_tokens for attempt in attempts),
        output_tokens=sum(attempt.output_tokens for attempt in attempts),
        intervals={name: interval(n, len(attempts)) for name, n in counts.items()},
        enough_cases=len(attempts) >= ENOUGH_CASES,
        **counts,
    )


class Scores(Struct, frozen=True):
    tools: list[Score]
    #: Of the requests that need no tool.
    no_tool: Score | None
    total: Score

    @property
    def rows(self) -> list[Score]:
        return [*self.tools, *filter(None, [self.no_tool]), self.total]


def scores_of(attempts: Iterable[Attempt]) -> Scores:
    everything, by_tool = [*attempts], defaultdict(list)
    for attempt in everything:
        by_tool[attempt.case.tool or NO_TOOL].append(attempt)
    scores = {tool: score_of(tool, by_tool[tool]) for tool in sorted(by_tool)}
    no_tool = scores.pop(NO_TOOL, None)
    return Scores([*scores.values()], no_tool, score_of(ALL_TOOLS, everything))


class Shift(Struct, frozen=True):
    """How one measure moved between two sets of contracts, case by case."""

    before: int
    after: int
    gained: int
    lost: int
    #: The chance of so uneven a split if nothing had changed: McNemar's exact test.
    p_value: float
    verdict: Literal["better", "worse", "inconclusive"]


def _shift(pairs: Sequence[tuple[bool, bool]]) -> Shift:
    gained, lost = pairs.count((False, True)), pairs.count((True, False))
    tail = sum(comb(gained + lost, n) for n in range(min(gained, lost) + 1))
    p_value = min(2 * tail / 2 ** (gained + lost), 1.0)
    before, after = map(sum, zip(*pairs, strict=True))
    if p_value >= _BY_CHANCE:
        return Shift(before, after, gained, lost, p_value, "inconclusive")
    return Shift(
        before, after, gained, lost, p_value, "better" if gained > lost else "worse"
    )


class Comparison(Struct, frozen=True):
    ref: str
    #: The cases that both sets of contracts could be tried on.
    cases: int
    #: The others, whose tool or arguments the old contracts lack.
    left_out: int
    right_tool: Shift
    right_arguments: Shift
    before: Scores
    after: Scores


def compare(
    ref: str, old: Mapping[int, Attempt], new: Mapping[int, Attempt]
) -> Comparison:
    pairs = [(old[place], new[place]) for place in old]
    return Comparison(
        ref,
        len(old),
        len(new) - len(old),
        _shift([(was.right_tool, now.right_tool) for was, now in pairs]),
        _shift([(was.right_arguments, now.right_arguments) for was, now in pairs]),
        scores_of(was for was, _ in pairs),
        scores_of(now for _, now in pairs),
    )


class Thresholds(NamedTuple):
    min_right_tool: float = 0
    min_right_arguments: float = 0
    max_rejected: float = 1
    #: A tool with fewer cases counts only towards the total.
    min_cases: int = 1
    fail_if_worse: bool = False

    def breaches(self, scores: Scores, comparison: Comparison | None) -> Iterator[str]:
        for row in scores.rows:
            if row.cases >= self.min_cases or row is scores.total:
                yield from (f"{row.tool}: {breach}" for breach in self._broken(row))
        if self.fail_if_worse and comparison:
            shifts = {
                "tool": comparison.right_tool,
                "arguments": comparison.right_arguments,
            }
            for what, shift in shifts.items():
                if shift.verdict == "worse":
                    yield f"{ALL_TOOLS}: right {what} less often than at {comparison.ref}"

    def _broken(self, row: Score) -> Iterator[str]:
        for what, count, least in (
            ("right tool", row.right_tool, self.min_right_tool),
            ("right arguments", row.right_arguments, self.min_right_arguments),
        ):
            if (rate := count / row.cases) < least:
                yield f"{what} in {percent(rate)}, below {percent(least)}"
        if (rate := row.rejected / row.cases) > self.max_rejected:
            yield f"rejected in {percent(rate)}, above {percent(self.max_rejected)}"
