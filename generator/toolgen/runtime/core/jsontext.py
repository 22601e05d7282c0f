"""Writing JSON, and the limits that all arguments and results are held to."""

from collections.abc import Callable
from datetime import date, time
from decimal import Decimal
from enum import Enum
from math import isfinite
from typing import Any, TypeAlias
from uuid import UUID

import jiter
import msgspec

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 64
#: Of a `Decimal`. More than it takes to write any float in full.
MAX_DIGITS = 1200
#: Of the first digit of a `format: decimal`, so that a parser of floats can read it too.
MAX_EXPONENT = 307

#: From jiter 0.20. Some frameworks pin an older release, which is only slower.
write_natively: Callable[..., bytes] | None = getattr(jiter, "to_json", None)

CONTAINERS = (dict, list)
#: Every value of these types is JSON data. Not so a float, which may be NaN.
_PLAIN = frozenset({str, int, bool, type(None)})

_Convert: TypeAlias = Callable[[Any], Any]

_write = msgspec.json.Encoder(decimal_format="number").encode


class UnreadableError(ValueError):
    """The input is not strict JSON within the limits."""

    def __init__(self, code: str, hint: str) -> None:
        super().__init__(hint)
        self.code = code
        self.hint = hint


class Unreadable:
    """Stands in parsed data for a flaw in its text, which comes out on encoding."""

    def __init__(self, code: str, hint: str) -> None:
        self.error = UnreadableError(code, hint)


class RoundedFloat(float):
    """A float that remembers the digits that it lost, in data that also goes to an SDK."""

    literal: str


def too_deep() -> UnreadableError:
    return UnreadableError("too_large", f"Nest at most {MAX_DEPTH} levels deep.")


def malformed(cause: str) -> UnreadableError:
    return UnreadableError("malformed_json", cause)


_NOT_FINITE = "Send only finite numbers: JSON has no NaN or infinity."
NOT_UNICODE = "Send valid Unicode: a string holds half of a surrogate pair."
REPEATED_KEY = "Send each key once."
TOO_MANY_DIGITS = "Send a number with fewer digits."
PAST_DECIMAL_LIMITS = (
    f"Use at most {MAX_DIGITS:,} digits, within {MAX_EXPONENT} places of the point."
)


def json_equivalent(value: Any) -> Any:
    """What stands in JSON for a value of a type that JSON does not have."""
    match value:
        case Unreadable():
            raise value.error
        case Enum():
            return value.value
        case date() | time():
            return value.isoformat().replace("+00:00", "Z")
        case UUID():
            return str(value)
        case RoundedFloat():
            return number_of(value.literal)
        case Decimal():
            return Decimal(value)
        case float():
            return float(value)
        case str():
            return str.__str__(value)
        case int():
            return int(value)
        case tuple() | list():
            return list(value)
        case dict():
            return dict(value)
    if hasattr(type(value), "__dataclass_fields__"):
        from dataclasses import fields  # slow to load, unless it is in use already

        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"a {type(value).__name__} is not JSON data")


def _data(value: Any, equivalent: _Convert, decimal: _Convert) -> Any:
    """A copy in JSON's own types. msgspec alone would write NaN as null, and bytes as text."""
    kind = type(value)
    if kind is dict:
        members = {}
        for key, member in value.items():
            members[key if type(key) is str else _key(key)] = (
                member if type(member) in _PLAIN else _data(member, equivalent, decimal)
            )
        if len(members) < len(value):
            raise malformed(REPEATED_KEY)
        return members
    if kind is list:
        return [
            v if type(v) in _PLAIN else _data(v, equivalent, decimal) for v in value
        ]
    if kind is float:
        if not isfinite(value):
            raise malformed(_NOT_FINITE)
        return value
    if kind is Decimal:
        if not value.is_finite():
            raise malformed(_NOT_FINITE)
        if len(value.as_tuple().digits) > MAX_DIGITS:
            raise UnreadableError("too_large", TOO_MANY_DIGITS)
        return decimal(value)
    return value if kind in _PLAIN else _data(equivalent(value), equivalent, decimal)


def number_of(literal: str) -> float | Decimal:
    """A float, unless that would stand for another number than `literal` does."""
    number = float(literal)
    shortest = repr(number)
    if shortest == literal:
        return number
    try:
        exact = Decimal(literal)
    except ArithmeticError:  # an exponent too large even for Decimal
        raise UnreadableError("too_large", TOO_MANY_DIGITS) from None
    return number if exact == Decimal(shortest) else exact


def number_as_written(literal: str) -> float | Decimal:
    """Like `number_of`, but it also keeps the last zero of 12.50."""
    number = float(literal)
    if (shortest := repr(number)) == literal:
        return number
    try:
        exact = Decimal(literal)
    except ArithmeticError:  # an exponent too large even for Decimal
        raise UnreadableError("too_large", PAST_DECIMAL_LIMITS) from None
    if exact.compare_total(Decimal(shortest)) == 0:
        return number
    if not fits_decimal_limits(exact):
        raise UnreadableError("too_large", PAST_DECIMAL_LIMITS)
    return exact


def fits_decimal_limits(number: Decimal) -> bool:
    return (
        number.is_finite()
        and abs(number.adjusted()) <= MAX_EXPONENT
        and len(number.as_tuple().digits) <= MAX_DIGITS
    )


def portable(number: Decimal) -> int | float | str:
    """The number for `json.dumps`: a string of its digits, if no int or float is equal."""
    if not fits_decimal_limits(number):
        return str(number)
    digits = format(number, "f")
    whole, _, fraction = digits.partition(".")
    if not fraction.strip("0"):
        return int(whole)
    shortest = number_of(digits)
    return shortest if isinstance(shortest, float) else digits.rstrip("0")


def _key(key: object) -> str:
    data = _data(key, json_equivalent, Decimal)
    if isinstance(data, CONTAINERS):
        raise TypeError(f"a {type(key).__name__} cannot be a key")
    return data if isinstance(data, str) else compact(data)


def data_and_text(
    value: object, equivalent: _Convert = json_equivalent, decimal: _Convert = Decimal
) -> tuple[Any, bytes]:
    """A Python value as fresh JSON data and as text, refusing what JSON cannot hold.

    `decimal` gives what stands for a `Decimal`, which by default stays one.
    """
    try:
        data = _data(value, equivalent, decimal)
        return data, _write(data)
    except UnreadableError:
        raise
    except RecursionError:
        raise too_deep() from None
    except UnicodeError:
        raise malformed(NOT_UNICODE) from None
    except (ValueError, TypeError) as error:
        if "digits" in str(error) or "number out of range" in str(error):
            raise UnreadableError("too_large", TOO_MANY_DIGITS) from None
        raise malformed("Send only JSON values.") from error


def encode(value: object) -> bytes:
    return data_and_text(value)[1]


def compact(data: object) -> str:
    """The text of what is known to be JSON data."""
    return _write(data).decode()


def read_numbers(text: bytes | str, number: Callable[[str], Any]) -> Any:
    """Valid JSON as data. `number` reads each literal with a fraction or an exponent."""
    try:
        return msgspec.json.Decoder(float_hook=number).decode(text)
    except msgspec.ValidationError as error:
        # It wraps what the hook raises. On its own, it refuses only a very long integer.
        raise error.__cause__ or UnreadableError("too_large", TOO_MANY_DIGITS) from None


def exact_copy(data: Any) -> Any:
    return read_numbers(_write(data), number_of)


def fresh_copy(data: Any) -> Any:
    """Quicker than `exact_copy`, and with the nearest float for each `Decimal`."""
    return jiter.from_json(_write(data)) if isinstance(data, CONTAINERS) else data


def identity(value: object) -> str:
    """A key under which equal JSON scalars meet: 1 and 1.0 do, 1 and true do not."""
    if isinstance(value, float):
        value = int(value) if value.is_integer() else float(value)
    elif isinstance(value, Decimal):
        value = portable(value)
        return value if isinstance(value, str) else compact(value)
    return compact(value)
