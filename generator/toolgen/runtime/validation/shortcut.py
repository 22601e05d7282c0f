"""Reading straight into the class, for schemas that the build has shown to allow it.

The short cut only ever accepts. On any doubt the exact path decides.
"""

import re
from collections.abc import Callable
from typing import Any

import msgspec
from jiter import from_json
from msgspec import convert

from ..core.jsontext import MAX_BYTES, MAX_DIGITS, encode, write_natively
from ..schema.keywords import walk
from ..schema.verdicts import compile_schema
from .parsing import check_limits, faithful_copy, native_copy
from .rounding import has_overlong_number, might_round_to_zero, unrounded

#: Digits below a microsecond, or an escape that could hide them.
_LONG_FRACTION = re.compile(rb"\.[0-9]{7}|\\u00")
_DOUBTS = (ValueError, TypeError, RecursionError, msgspec.DecodeError)
_write = write_natively or encode


class Shortcut(msgspec.Struct, frozen=True, omit_defaults=True):
    """What has to be checked besides that the class accepts a value."""

    #: The schema has constraints that the class does not carry.
    constrained: bool = False
    #: The class does not bound the nesting.
    open_ended: bool = False
    #: It has date-times, whose digits below a microsecond msgspec would round.
    has_times: bool = False
    #: It has floats, and so could be handed a rounded number, or 1e999 as infinity.
    has_floats: bool = False
    #: It has maps, whose order counts, and whose keys 1 and "1" would be written alike.
    has_maps: bool = False

    @property
    def class_suffices(self) -> bool:
        return not (
            self.constrained or self.open_ended or self.has_times or self.has_maps
        )


def reader(
    cls: Any,
    shortcut: Shortcut | None,
    schema: dict[str, Any],
    otherwise: Callable[[Any], Any],
    *,
    doubt_nulls: bool = False,
    keep_digits: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Callable[[Any], Any]:
    """A function that reads JSON text or a dict as `cls`, and hands doubts to `otherwise`.

    A class reads null as absent, which is a repair. With `doubt_nulls` that is a doubt.
    With `keep_digits`, so is any number that a float would round.
    """
    if shortcut is None:
        return otherwise
    doubt_nulls = doubt_nulls and _has_optional_fields(schema)
    if shortcut.class_suffices and not (keep_digits and shortcut.has_floats):
        return _class_reader(
            cls, otherwise, shortcut.has_floats, doubt_nulls, max_bytes
        )
    satisfies = compile_schema(schema) if shortcut.constrained else None
    open_ended, has_times = shortcut.open_ended, shortcut.has_times
    copy = faithful_copy if open_ended or shortcut.has_maps else native_copy
    could_round = shortcut.has_floats or open_ended
    # Without a constraint, only rounding to zero can change a verdict.
    is_rounding_harmless = not (shortcut.constrained or keep_digits)
    rounds = might_round_to_zero if is_rounding_harmless else _rounds
    # `convert` lets infinity through. msgspec's parser does not, and is as fast.
    decode = msgspec.json.Decoder(cls).decode if shortcut.has_floats else None

    def read(sent: Any) -> Any:
        try:
            if type(sent) is dict:  # its floats are finite, and have no digits to lose
                data, text = copy(sent)
            else:
                text = sent.encode() if type(sent) is str else sent
                if len(text) > max_bytes:
                    raise ValueError
                data = from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
                if open_ended:
                    check_limits(data, text)
                if could_round and rounds(text):
                    raise ValueError
            if not (
                (doubt_nulls and text.find(b"null") >= 0)
                or (has_times and _LONG_FRACTION.search(text))
                or (satisfies and not satisfies(data))
            ):
                return decode(text) if decode else convert(data, cls)
        except _DOUBTS:
            pass
        return otherwise(sent)

    return read


def _class_reader(
    cls: Any,
    otherwise: Callable[[Any], Any],
    has_floats: bool,
    doubt_nulls: bool,
    max_bytes: int,
) -> Callable[[Any], Any]:
    """For most tools, whose class says all that their schema does."""
    decode = msgspec.json.Decoder(cls).decode

    def read(sent: Any) -> Any:
        try:
            if (kind := type(sent)) is str:
                text = sent.encode()
            elif kind is dict:
                text = _write(sent)
                if len(text) > MAX_DIGITS and has_overlong_number(text):
                    raise ValueError  # it may be a `Decimal` past the limit
            elif kind is bytes:
                text = sent
            else:
                raise TypeError
            if not (
                len(text) > max_bytes
                or (doubt_nulls and text.find(b"null") >= 0)
                or (has_floats and might_round_to_zero(text))
            ):
                if kind is dict:  # only text that was sent can hide a repeated key
                    return decode(text)
                data = from_json(text, catch_duplicate_keys=True)
                return decode(text) if has_floats else convert(data, cls)
        except _DOUBTS:
            pass
        return otherwise(sent)

    return read


def _rounds(text: bytes) -> bool:
    return unrounded(text) is not None


def _has_optional_fields(schema: dict[str, Any]) -> bool:
    return any(
        node["properties"].keys() - node.get("required", ())
        for _, node in walk(schema)
        if "properties" in node
    )
