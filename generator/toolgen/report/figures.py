"""How figures are written, in sentences, the terminal and the page alike."""

from datetime import UTC, datetime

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
