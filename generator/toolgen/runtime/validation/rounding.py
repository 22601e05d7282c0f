"""Numbers with more digits than a float holds, which are also judged as written."""

from decimal import Decimal
from typing import Any

import msgspec

from ..core.jsontext import TOO_MANY_DIGITS, UnreadableError, number_of

#: More than it takes to write any float in full.
_MAX_LENGTH = 1200
_AS_ZEROS = bytes.maketrans(b"123456789.E", b"0000000000e")
_MINUS = ord("-")
_MANY = 200


def might_round_to_zero(text: bytes) -> bool:
    """That takes an exponent below -99, or else hundreds of zeros."""
    if _MINUS not in text and len(text) < _MANY:
        return False
    outline = text.translate(_AS_ZEROS)
    return outline.find(b"0e-000") >= 0 or outline.find(b"0" * _MANY) >= 0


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
        if len(literal) > _MAX_LENGTH:
            raise UnreadableError("too_large", TOO_MANY_DIGITS)
        number = number_of(literal)
        if isinstance(number, Decimal):
            is_any_rounded = True
            if float(number) == 0:
                hint = "Send 0, or a number that is at least 1e-323 away from it."
                raise UnreadableError("too_large", hint)
        return number

    try:
        data = msgspec.json.Decoder(float_hook=read).decode(text)
    except msgspec.ValidationError as error:
        raise error.__cause__ or error from None  # it wraps what the hook raises
    return data if is_any_rounded else None
