"""Calls by period, in constant space: the periods widen as the log's span grows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, count
from math import inf

from toolgen.runtime.logformat import CallLine

_MAX_PERIODS = 96
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
#: In seconds. Each divides the next, so that periods merge exactly.
_WIDTHS = (
    1,
    5,
    15,
    _MINUTE,
    5 * _MINUTE,
    15 * _MINUTE,
    _HOUR,
    3 * _HOUR,
    6 * _HOUR,
    12 * _HOUR,
)


class Timeline:
    """Period N begins N times `width` seconds after the epoch."""

    def __init__(self) -> None:
        self._widths = chain(_WIDTHS, (_DAY * 2**step for step in count()))
        self.width = next(self._widths)
        #: Each tool's calls by period, status and code.
        self.calls: defaultdict[str, Counter[tuple[int, str, str | None]]] = (
            defaultdict(Counter)
        )
        self._first, self._last = inf, -inf

    def add(self, tool: str, calls: Sequence[CallLine]) -> None:
        times = [call.time.timestamp() for call in calls]
        self._first, self._last = min(self._first, *times), max(self._last, *times)
        while len(self.periods) > _MAX_PERIODS:
            self._widen()
        width = self.width
        self.calls[tool].update(
            [
                (int(time // width), call.status, call.code)
                for time, call in zip(times, calls, strict=True)
            ]
        )

    @property
    def periods(self) -> range:
        return range(int(self._first // self.width), int(self._last // self.width) + 1)

    def _widen(self) -> None:
        narrow, self.width = self.width, next(self._widths)
        for tool, calls in self.calls.items():
            merged = self.calls[tool] = Counter()
            for (period, status, code), number in calls.items():
                merged[period * narrow // self.width, status, code] += number
