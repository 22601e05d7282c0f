"""What is added up over a set of calls."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from toolgen.runtime.logformat import CallLine
from toolgen.runtime.stats import NOT_ABOUT_THE_CONTRACT

#: Calls by status and code.
Ends: TypeAlias = Counter[tuple[str, str | None]]

#: Of keys that a model or a user can invent, the rarest beyond this many are dropped.
_MAX_KEYS = 1000


@dataclass
class Counts:
    ends: Ends = field(default_factory=Counter)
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

    def flag(self, reason: str) -> None:
        self.flagged += 1
        _count(self.flag_reasons, [reason])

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
