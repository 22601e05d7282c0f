"""Per-tool rates from call logs: read, count, diagnose, then show."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from toolgen.report.reading import Reader
from toolgen.report.summary import Report, summarize
from toolgen.report.totals import LogTotals

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def read_report(
    logs: Sequence[Path],
    since: datetime | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    reader = Reader(logs, progress)
    return summarize(LogTotals(reader.lines(since)), reader)


def parse_since(text: str) -> datetime:
    """An age such as `24h`, or an ISO 8601 time, which is UTC unless it says otherwise."""
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?)([smhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: float(age[1])})
        time = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise ValueError(
            f"{text!r} is neither an age (30m, 24h, 7d) nor a time (2027-01-31T09:00)."
        ) from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
