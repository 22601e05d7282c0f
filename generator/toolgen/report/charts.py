"""The geometry of a tool's rates over time. Coordinates are percentages."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from toolgen.report.summary import Period, ToolReport
from toolgen.report.timeline import EPOCH

_MAX_TICKS = 6
_STRIDES = (
    *(timedelta(seconds=seconds) for seconds in (1, 5, 15, 30)),
    *(timedelta(minutes=minutes) for minutes in (1, 2, 5, 15, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 3, 6, 12, 24)),
)


class Axis(NamedTuple):
    """The time axis, which all of a report's charts share."""

    start: datetime
    step: timedelta
    periods: int

    @classmethod
    def spanning(cls, tools: list[ToolReport], seconds: int) -> "Axis":
        start = min(tool.periods[0].start for tool in tools)
        last = max(tool.periods[-1].start for tool in tools)
        step = timedelta(seconds=seconds)
        return cls(start, step, (last - start) // step + 1)

    @property
    def period_width(self) -> float:
        return round(100 / self.periods, 2)

    def x(self, time: datetime) -> float:
        return round((time - self.start) / self.step / self.periods * 100, 2)

    def label(self, time: datetime) -> str:
        if self.step < timedelta(minutes=1):
            return f"{time.astimezone(UTC):%H:%M:%S}"
        clock = " %H:%M" if self.step < timedelta(days=1) else ""
        return time.astimezone(UTC).strftime(f"%b %d{clock}")

    def ticks(self) -> list[datetime]:
        """A few round times, each with room for its label before the right edge."""
        span = self.step * self.periods
        days = timedelta(days=span.days // _MAX_TICKS + 1)
        stride = next((s for s in _STRIDES if span <= s * _MAX_TICKS), days)
        first = (EPOCH - self.start) % stride
        offsets = (first + index * stride for index in range(_MAX_TICKS))
        return [self.start + offset for offset in offsets if offset < span * 0.85]

    def line(self, periods: list[Period], rate: str) -> str:
        """An SVG path. It breaks where there were no calls; a lone period is a dot."""
        path, previous = "", None
        for period in periods:
            x = self.x(period.start + self.step / 2)
            point = f"{x:g} {100 - 100 * getattr(period, rate):.1f}"
            joined = previous is not None and period.start - previous == self.step
            path += f"L{point}" if joined else f"M{point}h0"
            previous = period.start
        return path


def heat(period: Period) -> float:
    """The share of calls that failed, on a curve that lets a small one show."""
    return round(float((1 - period.success_rate) ** 0.7), 2)
