"""Constant dates in a check: `date(2024, 1, 31)`, or a string beside a date."""

import ast
import re
from datetime import UTC, date, datetime

from toolgen.checks.kinds import CheckError
from toolgen.runtime.schema.verdicts import compile_schema

CONSTRUCTORS = ("date", "datetime")

_SPELLINGS = {
    "date": 'Write a day of the calendar, as `"2024-01-31"` or `date(2024, 1, 31)`.',
    "datetime": 'Write a moment with its offset, as `"2024-01-31T09:30:00Z"`.',
}
_FORMATS = {"date": "date", "datetime": "date-time"}
_NAMES_OF_UTC = ("UTC", "timezone.utc", "datetime.UTC", "datetime.timezone.utc")
_UNQUOTED = re.compile(r"""(?<![\w"'-])\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?""")


def spelt(text: str, kind: str, beside: ast.expr) -> date:
    """The date or datetime that `text` has to be, since `beside` is one."""
    if _is_a(kind, text):
        parser = date if kind == "date" else datetime
        return parser.fromisoformat(text.upper())
    hint = _SPELLINGS[kind]
    if kind == "datetime" and _is_a("date", text):
        hint = time_or_day(text)
    elif kind == "datetime" and _is_a(kind, f"{text}Z"):
        hint = f'Add its offset, as in `"{text}Z"` for UTC.'
    elif kind == "date" and _is_a("date", text[:10]):
        hint = f'Leave the time out: `"{text[:10]}"`.'
    message = (
        f"{text[:40]!r} is no {_FORMATS[kind]} to compare with `{ast.unparse(beside)}`"
    )
    raise CheckError(message, hint)


def constructed(call: ast.Call) -> date:
    """The value of `date(...)` or `datetime(...)`."""
    kind, text = ast.unparse(call.func), ast.unparse(call)
    zones = [ast.unparse(k.value) for k in call.keywords if k.arg == "tzinfo"]
    try:
        parts = [*map(ast.literal_eval, call.args)]
        named = {
            str(k.arg): ast.literal_eval(k.value)
            for k in call.keywords
            if k.arg != "tzinfo"
        }
    except (ValueError, TypeError):
        raise CheckError(f"`{text}` is not constant", _SPELLINGS[kind]) from None
    try:
        value: date = (date if kind == "date" else datetime)(*parts, **named)
    except (ValueError, TypeError, OverflowError) as error:
        message = f"`{text}` is no {_FORMATS[kind]}: {error}"
        raise CheckError(message, _SPELLINGS[kind]) from None
    if not isinstance(value, datetime):
        if zones:
            raise CheckError("a date has no time zone", _SPELLINGS[kind])
        return value
    if not zones or zones[0] not in _NAMES_OF_UTC:
        hint = (
            f'Write `"{value.isoformat()}Z"` for UTC, or another offset in place of Z.'
        )
        raise CheckError(f"`{text}` has no offset that a check knows", hint)
    return value.replace(tzinfo=UTC)


def misused(name: str) -> CheckError:
    """For `date.today()`, `datetime.now()` and the like."""
    hint = f"{_SPELLINGS[name]} A rule that needs the clock is a `guard`."
    return CheckError(f"a check may use `{name}` only to write a constant", hint)


def time_or_day(day: str = "2024-01-31") -> str:
    return (
        f'Compare it with a moment, as `"{day}T00:00:00Z"`, '
        "or compare its `.date()`, which is the day at its own offset."
    )


def unquoted_in(check: str) -> str | None:
    """The fix for a date that Python would read as a subtraction."""
    found = _UNQUOTED.search(check)
    return f'Quote the date: `"{found[0]}"`.' if found else None


def _is_a(kind: str, text: str) -> bool:
    return text.isascii() and compile_schema({"format": _FORMATS[kind]})(text)
