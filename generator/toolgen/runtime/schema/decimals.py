"""`format: decimal`: a number, or a string that spells one, which is never rounded."""

import operator
import re
from collections.abc import Callable, Iterable
from decimal import Context, Decimal
from typing import Any

from ..core.jsontext import MAX_DIGITS, fits_decimal_limits
from .keywords import CONSTRAINTS, Node

DECIMAL = "decimal"
#: A JSON number without an exponent. `Decimal` writes each of these back as it was.
DECIMAL_PATTERN = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$"

#: With room for the quotient of any two numbers within the limits.
_remainder = Context(prec=3 * MAX_DIGITS).remainder
_is_spelt_right = re.compile(DECIMAL_PATTERN).fullmatch
_KEEPS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
    "multipleOf": lambda number, step: not _remainder(number, step),
}


def says_decimal(parts: Iterable[Node]) -> bool:
    return any(part.get("format") == DECIMAL for part in parts)


def bounds_of(parts: Iterable[Node]) -> list[tuple[str, Any]]:
    """JSON Schema applies these only to numbers. We apply them to decimal strings too."""
    return [(k, part[k]) for part in parts for k in CONSTRAINTS["number"] if k in part]


def broken_bound(number: Decimal, bounds: Iterable[tuple[str, Any]]) -> str | None:
    """The first keyword that it breaks. Older releases of jsonschema-rs would round it."""
    broken = (k for k, bound in bounds if not _KEEPS[k](number, Decimal(str(bound))))
    return next(broken, None)


def decimal_in(text: str) -> Decimal | None:
    """The number that a string spells, if it is in the format."""
    if _is_spelt_right(text) and fits_decimal_limits(number := Decimal(text)):
        return number
    return None


def as_string(number: Any) -> Any:
    """A number in the format. What cannot be one is left for validation to refuse."""
    if not (type(number) in (int, float) or isinstance(number, Decimal)):
        return number
    exact = Decimal(repr(number) if type(number) is float else number)
    return format(exact, "f") if fits_decimal_limits(exact) else number
