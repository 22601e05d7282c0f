"""Decoding straight into the class, for schemas that the build has shown to allow it.

The short cut only ever accepts. On any doubt the exact path decides.
"""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import jiter
import msgspec

from .jsontext import MAX_BYTES, compile_schema, parse

_Value = TypeVar("_Value")
_Other = TypeVar("_Other")

#: Text of this many characters is within the limit however it encodes.
_SURELY_SMALL = MAX_BYTES // 4

_LONG_FRACTION = re.compile(rb"\.[0-9]{7}")
_top_level = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Shortcut(msgspec.Struct, frozen=True, omit_defaults=True):
    """What remains to be checked once the class has accepted a call."""

    #: The schema has constraints that the class does not carry.
    constrained: bool = False
    #: The class does not bound the nesting, or takes keys that it does not name.
    open_ended: bool = False
    #: It has date-times, whose digits below a microsecond msgspec would round.
    has_times: bool = False


def decoder(
    cls: type[_Value], shortcut: Shortcut, schema: dict[str, Any]
) -> Callable[[Any], _Value]:
    """Reads JSON text as `cls`, raising unless all but duplicate keys is in order."""
    decode = msgspec.json.Decoder(cls).decode
    if not (shortcut.constrained or shortcut.open_ended):
        return decode
    satisfies = compile_schema(schema, of_text=True) if shortcut.constrained else None

    def decode_and_confirm(text: Any) -> _Value:
        value = decode(text)
        if shortcut.open_ended or shortcut.has_times:
            text = text if isinstance(text, bytes) else text.encode()
        if shortcut.open_ended:
            parse(text)
        if shortcut.has_times and (b"\\u00" in text or _LONG_FRACTION.search(text)):
            raise ValueError
        if satisfies and not satisfies(text):
            raise ValueError
        return value

    return decode_and_confirm


def reader(
    decode: Callable[[Any], _Value],
    required_keys: int,
    otherwise: Callable[[Any], _Other],
) -> Callable[[Any], _Value | _Other]:
    """Reads arguments of any form with `decode`, and hands doubts to `otherwise`."""
    to_json, from_json = jiter.to_json, jiter.from_json

    def read(arguments: Any) -> _Value | _Other:
        try:
            if type(arguments) is str:
                if len(arguments) <= _SURELY_SMALL:
                    value = decode(arguments)
                    # Each key has a colon, so a repeated key leaves one to spare.
                    colons = arguments.count(":")
                    if colons != required_keys and colons != len(_top_level(arguments)):
                        from_json(arguments.encode(), catch_duplicate_keys=True)
                    return value
            elif type(arguments) is dict:
                text = to_json(arguments, allow_inf_nan=False)
                if len(text) <= MAX_BYTES:
                    return decode(text)
            elif type(arguments) is bytes:
                return read(arguments.decode())
        except (ValueError, TypeError, RecursionError):
            pass
        return otherwise(arguments)

    return read
