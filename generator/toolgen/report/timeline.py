"""Calls by period, in constant space: the periods widen as the log's span grows."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from typing import TypeAlias

from toolgen.report.counts import Endings
from toolgen.runtime.observers.logformat import CallLine

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_MAX_PERIODS = 96
#: Each divides the next, so that periods merge exactly. Whole days follow.
_WIDTHS = (
    *(timedelta(seconds=seconds) for seconds in (1, 5, 15)),
    *(timedelta(minutes=minutes) for minutes in (1, 5, 15)),
    *(timedelta(hours=hours) for hours in (1, 3, 6, 12)),
)

_ByTool: TypeAlias = defaultdict[str, Endings]


class Timeline:
    """Period N begins N times `width` after the epoch."""

    def __init__(self) -> None:
        self._widths = chain(_WIDTHS, (timedelta(days=2**step) for step in count()))
        self.width = next(self._widths)
        self._periods: defaultdict[int, _ByTool] = defaultdict(
            lambda: defaultdict(Endings)
        )
        #: The period of the latest call, which is nearly always the next call's too.
        self._start = self._end = EPOCH
        self._current: _ByTool = defaultdict(Endings)

    def add(self, tool: str, call: CallLine) -> None:
        if not self._start <= call.time < self._end:
            self._move_to(call.time)
        self._current[tool].ends[call.status, call.code] += 1

    def periods(self, tool: str) -> dict[datetime, Endings]:
        """The periods in which the tool had calls, by their starts, in order."""
        return {
            EPOCH + period * self.width: by_tool[tool]
            for period, by_tool in sorted(self._periods.items())
            if tool in by_tool
        }

    def _move_to(self, time: datetime) -> None:
        while (period := (time - EPOCH) // self.width) not in self._periods:
            known = [period, *self._periods]
            if max(known) - min(known) < _MAX_PERIODS:
                break
            self._widen()
        self._current = self._periods[period]
        self._start = EPOCH + period * self.width
        self._end = self._start + self.width

    def _widen(self) -> None:
        narrow, self.width = self.width, next(self._widths)
        periods = [*self._periods.items()]
        self._periods.clear()
        for period, by_tool in periods:
            merged = self._periods[period * narrow // self.width]
            for tool, endings in by_tool.items():
                merged[tool].merge(endings)
