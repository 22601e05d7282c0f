"""The string formats that become Python values. The syntax is already checked."""

from collections.abc import Callable
from datetime import date, datetime
from uuid import UUID


def _read_datetime(text: str) -> datetime:
    # Cuts digits below a microsecond, and refuses leap seconds and the year 0.
    return datetime.fromisoformat(text.upper())


READERS: dict[str, Callable[[str], object]] = {
    "date": date.fromisoformat,
    "date-time": _read_datetime,
    "uuid": UUID,
}
FORMAT_OF_TYPE: dict[object, str] = {date: "date", datetime: "date-time", UUID: "uuid"}
