"""What is added up over a set of calls."""

from collections import Counter, defaultdict
from typing import TypeVar

from toolgen.runtime.calls.stats import NOT_ABOUT_THE_CONTRACT

#: Of keys that a model or a user can invent, the rarest beyond this many are dropped.
_MAX_KEYS = 1000

_Key = TypeVar("_Key")


def is_rejection(status: str, code: str | None) -> bool:
    """Whether a call counts toward the rejection rate."""
    return status == "rejected" and code not in NOT_ABOUT_THE_CONTRACT


class Endings:
    """How calls ended."""

    def __init__(self) -> None:
        #: By status and code. A `Counter` would be slower.
        self.ends: defaultdict[tuple[str, str | None], int] = defaultdict(int)

    def merge(self, other: "Endings") -> None:
        for end, calls in other.ends.items():
            self.ends[end] += calls

    @property
    def calls(self) -> int:
        return sum(self.ends.values())

    @property
    def rejections(self) -> int:
        return sum(calls for end, calls in self.ends.items() if is_rejection(*end))

    def with_status(self, *statuses: str) -> int:
        return sum(n for (status, _), n in self.ends.items() if status in statuses)

    def codes(self, *statuses: str) -> Counter[str]:
        """The calls by code, of all statuses unless some are given."""
        found: Counter[str] = Counter()
        for (status, code), calls in self.ends.items():
            if code and (status in statuses or not statuses):
                found[code] += calls
        return found


def count_common(counter: Counter[_Key], *keys: _Key) -> None:
    """Count in bounded space, which is exact unless there are very many keys."""
    for key in keys:
        counter[key] += 1
    if len(counter) > 2 * _MAX_KEYS:
        for key, _ in counter.most_common()[_MAX_KEYS:]:
            del counter[key]
