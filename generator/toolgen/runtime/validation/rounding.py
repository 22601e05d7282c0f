"""Numbers with more digits than a float holds, which are also judged as written."""

import re
from decimal import ROUND_05UP, Context, Decimal
from typing import Any

from ..core.jsontext import MAX_DIGITS, UnreadableError, number_of, read_numbers

#: Comparing a longer number is slow. Shortened this way, it stays on its side of any bound.
_SHORTEN = Context(MAX_DIGITS, ROUND_05UP).plus
_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_MINUS = ord("-")
_SMALL_EXPONENT = re.compile(rb"-(?<=[0-9][eE]-)[0-9]{3}")
_MANY = 200
_MANY_ZEROS = b"0" * _MANY
_TOO_MANY_DIGITS = b"0" * MAX_DIGITS

TOO_NEAR_ZERO = "Send 0, or a number that is at least 1e-323 away from it."


def might_round_to_zero(text: bytes) -> bool:
    """That takes an exponent below -99, or else hundreds of zeros."""
    if _MINUS in text and _SMALL_EXPONENT.search(text):
        return True
    return len(text) > _MANY and text.find(_MANY_ZEROS) >= 0


def has_overlong_number(text: bytes) -> bool:
    return _TOO_MANY_DIGITS in text.translate(_AS_ZEROS)


def unrounded(text: bytes) -> Any:
    """The data, with a `Decimal` for each number that a float would round.

    None if there is no such number. `text` has to be valid JSON.
    """
    outline = text.translate(_AS_ZEROS)
    # A float holds any 15 digits, unless the number is close to zero.
    if outline.find(b"0000000000000000") < 0 and outline.find(b"0e-000") < 0:
        return None
    is_any_rounded = False

    def read(literal: str) -> float | Decimal:
        nonlocal is_any_rounded
        number = number_of(literal)
        if isinstance(number, Decimal):
            is_any_rounded = True
            if float(number) == 0:
                raise UnreadableError("too_large", TOO_NEAR_ZERO)
            return _SHORTEN(number)
        return number

    data = read_numbers(text, read)
    return data if is_any_rounded else None
