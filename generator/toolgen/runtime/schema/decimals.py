"""`format: decimal`: a number, or a string that spells one, which is never rounded."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ..core.jsontext import fits_decimal_limits
from .keywords import CONSTRAINTS, Node

DECIMAL = "decimal"
#: A JSON number without an exponent. `Decimal` writes each of these back as it was.
DECIMAL_PATTERN = r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$"

_is_spelt_right = re.compile(DECIMAL_PATTERN).fullmatch


def says_decimal(parts: Iterable[Node]) -> bool:
    return any(part.get("format") == DECIMAL for part in parts)


def bounds_of(parts: Iterable[Node]) -> list[tuple[str, Any]]:
    """JSON Schema applies these only to numbers. We apply them to decimal strings too."""
    return [(k, part[k]) for part in parts for k in CONSTRAINTS["number"] if k in part]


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
