"""Reading straight into the class, for schemas that the build has shown to allow it.

The short cut only ever accepts. On any doubt the exact path decides.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import msgspec
from jiter import from_json, to_json
from msgspec.structs import astuple

from .jsontext import MAX_BYTES, MAX_DEPTH, as_bytes, compile_schema, parse

#: Takes JSON text, and raises one of `DOUBTS` unless it accepts it.
Decode: TypeAlias = Callable[[Any], Any]
DOUBTS = (ValueError, TypeError, RecursionError)

#: Above this length, parsing for repeated keys is cheaper than counting colons.
_SHORT = 160
#: Above this one, the text is parsed only once, and the class is filled from the data.
_LONG = 4096

_LONG_FRACTION = re.compile(rb"\.[0-9]{7}|\\u00")
_top_level = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Shortcut(msgspec.Struct, frozen=True, omit_defaults=True):
    """What remains to be checked once the class has accepted a value."""

    #: The schema has constraints that the class does not carry.
    constrained: bool = False
    #: If those lie only in these scalar fields of the root, their constraints by attribute.
    fields: dict[str, dict[str, Any]] = {}
    #: The class does not bound the nesting.
    open_ended: bool = False
    #: It has date-times, whose digits below a microsecond msgspec would round.
    has_times: bool = False


def decoder(cls: Any, shortcut: Shortcut, schema: dict[str, Any]) -> Decode:
    """Checks all but the size of the text and whether it repeats a key."""
    decode: Decode = msgspec.json.Decoder(cls).decode
    if shortcut.open_ended:
        decode = _unless(_nests_too_deeply, decode)
    if shortcut.has_times:
        decode = _unless(lambda text: _LONG_FRACTION.search(as_bytes(text)), decode)
    if shortcut.fields:
        return _with_field_checks(shortcut.fields, decode)
    if shortcut.constrained:
        satisfies = compile_schema(schema, of_text=True)
        decode = _unless(lambda text: not satisfies(text), decode)
    return decode


def without_nulls(decode: Decode) -> Decode:
    """A class reads null as absent, which is a repair that may have to be seen."""

    def decode_unless_null(text: Any) -> Any:
        if "null" in text if type(text) is str else text.find(b"null") >= 0:
            raise ValueError
        return decode(text)

    return decode_unless_null


def _unless(doubtful: Callable[[Any], object], decode: Decode) -> Decode:
    def decode_unless_doubtful(text: Any) -> Any:
        if doubtful(text):
            raise ValueError
        return decode(text)

    return decode_unless_doubtful


def _nests_too_deeply(text: str | bytes) -> bool:
    if len(text) <= 2 * MAX_DEPTH:
        return False
    data = text.encode() if isinstance(text, str) else text
    if len(data) > _LONG or len(data) - len(data.translate(None, b"[{")) > MAX_DEPTH:
        parse(data)  # raises if it does
    return False


def _with_field_checks(fields: dict[str, dict[str, Any]], decode: Decode) -> Decode:
    checks = [(name, _validator(to_json(schema))) for name, schema in fields.items()]

    def decode_and_check(text: Any) -> Any:
        value = decode(text)
        for name, satisfies in checks:
            if not satisfies(getattr(value, name)):
                raise ValueError
        return value

    return decode_and_check


@cache
def _validator(schema: bytes) -> Callable[[Any], bool]:
    """Many fields have the same constraints."""
    return compile_schema(from_json(schema))


def long_reader(cls: Any, shortcut: Shortcut, schema: dict[str, Any]) -> Decode:
    """For text that is too long to be worth reading twice."""
    satisfies = cache(lambda: compile_schema(schema))

    def read(text: bytes) -> Any:
        if len(text) > MAX_BYTES or (
            shortcut.has_times and _LONG_FRACTION.search(text)
        ):
            raise ValueError
        if shortcut.open_ended:
            data = parse(text)
        else:
            data = from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
        # This also refuses what the class would let by: null for absent, and 1e999.
        if not satisfies()(data):
            raise ValueError
        return msgspec.convert(data, cls)

    return read


def reader(
    cls: type[msgspec.Struct],
    decode: Decode,
    read_long: Decode,
    otherwise: Callable[[Any], Any],
) -> Callable[[Any], Any]:
    """Reads arguments of any form, and hands doubts to `otherwise`."""
    defaults = [d for d in cls.__struct_defaults__ if d is not msgspec.NODEFAULT]
    required = len(cls.__struct_fields__) - len(defaults)
    # Where every default is None, each other value shows that its key was sent.
    countable = len(cls.__struct_fields__) if all(d is None for d in defaults) else 0

    def read(arguments: Any) -> Any:
        try:
            if type(arguments) is dict:
                text = to_json(arguments, allow_inf_nan=False)
                if len(text) <= MAX_BYTES:
                    return decode(text)
            elif type(arguments) is not str:
                if type(arguments) is bytes:
                    return read(arguments.decode())
            elif len(arguments) <= _SHORT:
                value = decode(arguments)
                # Each key has a colon. If none is to spare, no key was sent twice.
                colons = arguments.count(":")
                if colons == required or colons == (
                    countable - astuple(value).count(None)
                    if countable
                    else len(_top_level(arguments))
                ):
                    return value
                from_json(
                    arguments.encode(), catch_duplicate_keys=True, cache_mode=False
                )
                return value
            elif len(arguments) <= _LONG:
                from_json(
                    arguments.encode(), catch_duplicate_keys=True, cache_mode=False
                )
                return decode(arguments)
            elif len(arguments) <= MAX_BYTES:
                return read_long(arguments.encode())
        except DOUBTS:
            pass
        return otherwise(arguments)

    return read
