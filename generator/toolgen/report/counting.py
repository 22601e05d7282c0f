"""Adding up a log's lines, for each contract that each tool has had."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

from toolgen.report.timeline import Timeline
from toolgen.runtime.logformat import CallLine, FlagLine, Line
from toolgen.runtime.stats import NOT_ABOUT_THE_CONTRACT, UNKNOWN_TOOL

#: Of keys that a model or a user can invent, the rarest beyond this many are dropped.
_MAX_KEYS = 1000


@dataclass
class Counts:
    #: By status and code.
    ends: Counter[tuple[str, str | None]] = field(default_factory=Counter)
    #: The log rounds durations, which bounds how many different ones there are.
    durations: Counter[float] = field(default_factory=Counter)
    #: Rejected calls by field and code.
    problems: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: Repaired calls by field and kind.
    repaired: Counter[tuple[str, str]] = field(default_factory=Counter)
    invented_names: Counter[str] = field(default_factory=Counter)
    flag_reasons: Counter[str] = field(default_factory=Counter)
    flagged: int = 0
    repairs: int = 0
    argument_tokens: int = 0
    result_tokens: int = 0
    #: Rejections after which the conversation tried the tool again.
    retried: int = 0
    #: Those among them whose next attempt was not rejected.
    recovered: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        names = [each.name for each in fields(self)]
        return Counts(*(getattr(self, name) + getattr(other, name) for name in names))

    def add(self, calls: Sequence[CallLine]) -> None:
        self.ends.update([(call.status, call.code) for call in calls])
        self.durations.update([call.duration for call in calls])
        self.argument_tokens += sum([call.argument_tokens for call in calls])
        self.result_tokens += sum([call.result_tokens for call in calls])
        repaired = [call for call in calls if call.repairs]
        self.repairs += sum(call.repairs for call in repaired)
        _count(self.repaired, (r for c in repaired for r in (c.repaired or {}).items()))
        rejected = [
            call
            for call in calls
            if call.paths and is_rejection(call.status, call.code)
        ]
        _count(self.problems, (p for call in rejected for p in call.paths.items()))
        if calls[0].fingerprint is None:
            _count(self.invented_names, (call.tool for call in calls))

    @property
    def calls(self) -> int:
        return self.ends.total()

    @property
    def rejections(self) -> int:
        return sum(count for end, count in self.ends.items() if is_rejection(*end))

    def with_status(self, *statuses: str) -> int:
        return sum(n for (status, _), n in self.ends.items() if status in statuses)

    def codes(self, *statuses: str) -> Counter[str]:
        """The calls by code, of all statuses unless some are given."""
        found: Counter[str] = Counter()
        for (status, code), count in self.ends.items():
            if code and (status in statuses or not statuses):
                found[code] += count
        return found


def is_rejection(status: str, code: str | None) -> bool:
    """Whether a call counts toward the rejection rate."""
    return status == "rejected" and code not in NOT_ABOUT_THE_CONTRACT


def _count(counter: Counter[Any], keys: Iterable[object]) -> None:
    counter.update(keys)
    if len(counter) > 2 * _MAX_KEYS:
        for key, _ in counter.most_common()[_MAX_KEYS:]:
            del counter[key]


@dataclass
class Revision:
    """The calls to a tool while its contract had one fingerprint."""

    fingerprint: str | None
    first: datetime
    last: datetime
    counts: Counts = field(default_factory=Counts)
    #: A hash for each success, since a flag names its call and not its contract.
    successes: "array[int]" = field(default_factory=lambda: array("q"))


@dataclass
class ToolHistory:
    revisions: dict[str | None, Revision] = field(default_factory=dict)
    #: Calls made while it was deprecated, and the latest, by source and provider.
    callers: dict[tuple[str | None, str | None], tuple[int, CallLine]] = field(
        default_factory=dict
    )

    def add(self, calls: Sequence[CallLine]) -> None:
        """The calls all have the same fingerprint."""
        revision = self.revision(calls[0])
        times = [call.time for call in calls]
        revision.first = min(revision.first, *times)
        revision.last = max(revision.last, *times)
        revision.counts.add(calls)
        revision.successes.extend(
            [hash((c.conversation, c.call_id)) for c in calls if c.status == "ok"]
        )
        for call in [call for call in calls if call.notice]:
            count, latest = self.callers.get((call.source, call.provider), (0, call))
            latest = call if call.time > latest.time else latest
            self.callers[call.source, call.provider] = count + 1, latest

    def revision(self, call: CallLine) -> Revision:
        if call.fingerprint not in self.revisions:
            self.revisions[call.fingerprint] = Revision(
                call.fingerprint, call.time, call.time
            )
        return self.revisions[call.fingerprint]


class Census:
    """Everything that a report needs to know of its logs."""

    def __init__(self, batches: Iterable[Sequence[Line]]) -> None:
        self.tools: defaultdict[str, ToolHistory] = defaultdict(ToolHistory)
        self.timeline = Timeline()
        #: By conversation and tool, the counts that hold a rejection not yet retried.
        self._awaiting: dict[tuple[str, str], Counts] = {}
        self._flags: dict[int, FlagLine] = {}
        for batch in batches:
            self._add(batch)
        self._match_flags()

    @property
    def unmatched_flags(self) -> int:
        """How many flags are about calls that were not read."""
        return len(self._flags)

    def _add(self, lines: Sequence[Line]) -> None:
        groups: defaultdict[tuple[str, str | None], list[CallLine]] = defaultdict(list)
        awaiting = self._awaiting
        for line in lines:
            if isinstance(line, FlagLine):
                self._flags.setdefault(hash((line.conversation, line.call_id)), line)
            elif line.fingerprint is None:
                groups[UNKNOWN_TOOL, None].append(line)
            else:
                groups[line.tool, line.fingerprint].append(line)
                if (
                    line.status == "rejected"
                    or (line.conversation, line.tool) in awaiting
                ):
                    self._follow_attempt(line)
        for (tool, _), calls in groups.items():
            self.tools[tool].add(calls)
            self.timeline.add(tool, calls)

    def _follow_attempt(self, call: CallLine) -> None:
        attempt = call.conversation, call.tool
        if earlier := self._awaiting.pop(attempt, None):
            earlier.retried += 1
            earlier.recovered += call.status != "rejected"
        if is_rejection(call.status, call.code):
            self._awaiting[attempt] = self.tools[call.tool].revision(call).counts

    def _match_flags(self) -> None:
        for tool, history in self.tools.items():
            for revision in history.revisions.values():
                for call in filter(self._flags.__contains__, revision.successes):
                    if self._flags[call].tool in (tool, None):
                        revision.counts.flagged += 1
                        _count(
                            revision.counts.flag_reasons, [self._flags.pop(call).reason]
                        )
