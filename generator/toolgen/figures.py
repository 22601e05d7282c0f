"""How the commands that measure read and write figures."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from math import sqrt

ABSENT = "-"


def percent(rate: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if rate is None:
        return ABSENT
    if rate in (0, 1):
        return f"{rate:.0%}"
    return "<0.1%" if rate < 0.001 else f"{min(rate, 0.999):.1%}"


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    if seconds < 0.9995:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def number(amount: float) -> str:
    return f"{amount:,.0f}"


def moment(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M}"


def parse_rate(text: str) -> float:
    """A share, written as `0.95` or `95%`."""
    with suppress(ValueError):
        # Dividing by 100 could round differently from the rate that it is compared to.
        rate = float(text.replace("%", "e-2"))
        if 0 <= rate <= 1:
            return rate
    raise ValueError(f"{text!r} is not a rate. Write it as 0.95 or as 95%.")


def interval(hits: int, tries: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's interval for the rate behind the counts, by default at 95%."""
    centre = hits + z**2 / 2
    spread = z * sqrt(hits * max(1 - hits / tries, 0) + z**2 / 4)
    scale = tries + z**2
    return (centre - spread) / scale, (centre + spread) / scale


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The lines of a table: names on the left, figures on the right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([name.ljust(first), *map(str.rjust, figures, others)])
        for name, *figures in rows
    ]
