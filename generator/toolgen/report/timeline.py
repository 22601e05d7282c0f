"""Calls by period, in constant space: the periods widen as the log's span grows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, count

from toolgen.report.counts import Counts, Ends
from toolgen.runtime.logformat import CallLine

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_MAX_PERIODS = 96
#: Each divides the next, so that periods merge exactly. Whole days follow.
_WIDTHS = (
    *(timedelta(seconds=seconds) for seconds in (1, 5, 15)),
    *(timedelta(minutes=minutes) for minutes in (1, 5, 15)),
    *(timedelta(hours=hours) for hours in (1, 3, 6, 12)),
)


class Timeline:
    """Period N begins N times `width` after the epoch."""

    def __init__(self) -> None:
        self._widths = chain(_WIDTHS, (timedelta(days=2**step) for step in count()))
        self.width = next(self._widths)
        self._tools: dict[str, defaultdict[int, Ends]] = {}
        self._span: list[CallLine] = []

    def add(self, tool: str, calls: Sequence[CallLine]) -> None:
        """The calls are in order of time."""
        known = sorted([*self._span, calls[0], calls[-1]], key=lambda call: call.time)
        first, last = self._span = [known[0], known[-1]]
        while self._period(last) - self._period(first) >= _MAX_PERIODS:
            self._widen()
        periods = self._tools.setdefault(tool, defaultdict(Ends))
        start = 0
        while start < len(calls):
            period = self._period(calls[start])
            end = bisect_right(calls, period, start, key=self._period)
            periods[period].update([(c.status, c.code) for c in calls[start:end]])
            start = end

    def periods(self, tool: str) -> dict[datetime, Counts]:
        """How the calls ended in each period that had any, by its start, in order."""
        periods = self._tools[tool]
        return {EPOCH + n * self.width: Counts(periods[n]) for n in sorted(periods)}

    def _period(self, call: CallLine) -> int:
        return (call.time - EPOCH) // self.width

    def _widen(self) -> None:
        narrow, self.width = self.width, next(self._widths)
        for tool, periods in self._tools.items():
            merged = self._tools[tool] = defaultdict(Ends)
            for period, ends in periods.items():
                merged[period * narrow // self.width].update(ends)
