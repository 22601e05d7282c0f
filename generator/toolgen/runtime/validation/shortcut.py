"""Reading straight into the class, for schemas that the build has shown to allow it.

The short cut only ever accepts. On any doubt the exact path decides.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import msgspec
from jiter import from_json, to_json

from ..core.jsontext import MAX_BYTES, MAX_DEPTH
from ..schema.keywords import walk
from ..schema.verdicts import compile_schema
from .parsing import as_bytes, may_be_too_deep, parse

#: Takes JSON text, and raises one of `DOUBTS` unless it accepts it.
Decode: TypeAlias = Callable[[Any], Any]
DOUBTS = (ValueError, TypeError, RecursionError)

#: Above this length, parsing for repeated keys is cheaper than counting colons.
_SHORT = 256
#: Above this one, the text is parsed only once.
_LONG = 4096
#: How many keys are looked for one by one before the text is parsed instead.
_FEW_KEYS = 24

_LONG_FRACTION = re.compile(rb"\.[0-9]{7}|\\u00")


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
    #: It has floats, and so could be handed the infinity that 1e999 parses as.
    has_floats: bool = False


def decoder(cls: Any, shortcut: Shortcut, schema: dict[str, Any]) -> Decode:
    """Checks all but the size of the text and whether it repeats a key."""
    decode: Decode = msgspec.json.Decoder(cls).decode
    satisfies = None
    if shortcut.constrained and not shortcut.fields:
        satisfies = compile_schema(schema, of_text=True)
    checks = [(name, _validator(to_json(s))) for name, s in shortcut.fields.items()]
    open_ended, has_times = shortcut.open_ended, shortcut.has_times

    def decode_and_confirm(text: Any) -> Any:
        value = decode(text)
        for name, holds in checks:
            if not holds(getattr(value, name)):
                raise ValueError
        if satisfies and not satisfies(text):
            raise ValueError
        if has_times and _LONG_FRACTION.search(as_bytes(text)):
            raise ValueError
        if (
            open_ended
            and len(text) > 2 * MAX_DEPTH
            and may_be_too_deep(source := as_bytes(text))
        ):
            parse(source)  # raises if it is
        return value

    return decode_and_confirm if shortcut.constrained or open_ended else decode


def without_nulls(decode: Decode) -> Decode:
    """A class reads null as absent, which is a repair that may have to be seen."""

    def decode_unless_null(text: Any) -> Any:
        if "null" in text if type(text) is str else text.find(b"null") >= 0:
            raise ValueError
        return decode(text)

    return decode_unless_null


@cache
def _validator(schema: bytes) -> Callable[[Any], bool]:
    """Many fields have the same constraints."""
    return compile_schema(from_json(schema))


class Reader:
    """Reads arguments of any form, and hands doubts to `otherwise`."""

    __slots__ = (
        "_cls",
        "_decode",
        "_other_keys",
        "_otherwise",
        "_required",
        "_satisfies",
        "_shortcut",
    )

    def __init__(
        self,
        cls: Any,
        shortcut: Shortcut,
        schema: dict[str, Any],
        otherwise: Callable[[Any], Any],
        *,
        doubt_nulls: bool = False,
    ) -> None:
        """With `doubt_nulls`, a null that stands for an absent field is a doubt too."""
        self._cls, self._shortcut, self._otherwise = cls, shortcut, otherwise
        nodes = [node for _, node in walk(schema) if "properties" in node]
        doubt_nulls &= any(
            n["properties"].keys() - n.get("required", ()) for n in nodes
        )
        decode = decoder(cls, shortcut, schema)
        self._decode = without_nulls(decode) if doubt_nulls else decode
        # The schema also refuses what the class would let by: such nulls, and infinity.
        needs_schema = shortcut.constrained or shortcut.has_floats or doubt_nulls
        self._satisfies = (
            cache(lambda: compile_schema(schema)) if needs_schema else None
        )
        required = schema.get("required", ())
        named = dict.fromkeys(key for node in nodes for key in node["properties"])
        self._required = len(required)
        # Each of these can stand in JSON text only where a key does.
        self._other_keys = tuple(
            f'"{key}":' for key in named if key.isidentifier() and key not in required
        )[:_FEW_KEYS]

    def read(self, arguments: Any) -> Any:
        decode = self._decode
        try:
            if type(arguments) is dict:
                text = to_json(arguments, allow_inf_nan=False)
                if len(text) <= MAX_BYTES:
                    return decode(text)
            elif type(arguments) is not str:
                if type(arguments) is bytes:
                    return self.read(arguments.decode())
            elif len(arguments) <= _SHORT:
                value = decode(arguments)
                # Each key has a colon. If distinct keys account for all, none repeats.
                if spare := arguments.count(":") - self._required:
                    for key in self._other_keys:
                        if key in arguments and not (spare := spare - 1):
                            return value
                    from_json(arguments.encode(), catch_duplicate_keys=True)
                return value
            elif len(arguments) <= _LONG:
                from_json(arguments.encode(), catch_duplicate_keys=True)
                return decode(arguments)
            else:
                return self._read_long(arguments)
        except DOUBTS:
            pass
        return self._otherwise(arguments)

    def _read_long(self, text: str) -> Any:
        """For text that is too long to be worth parsing twice."""
        if len(text) > MAX_BYTES or (
            not text.isascii() and len(text.encode()) > MAX_BYTES
        ):
            raise ValueError
        # msgspec is the faster of the two parsers on a long list, and jiter on a string.
        bulk = text.rfind(":", 0, len(text) // 2)
        if "[" in text[bulk : bulk + 3] and _has_few_and_distinct_keys(text):
            return self._decode(text)
        source = text.encode()
        if self._shortcut.has_times and _LONG_FRACTION.search(source):
            raise ValueError
        if self._shortcut.open_ended:
            data = parse(source)
        else:
            data = from_json(source, allow_inf_nan=False, catch_duplicate_keys=True)
        if self._satisfies and not self._satisfies()(data):
            raise ValueError
        return msgspec.convert(data, self._cls)


def _has_few_and_distinct_keys(text: str) -> bool:
    """Looks only at what stands before each colon. False also means "cannot tell"."""
    keys = set()
    colon = 0
    for _ in range(_FEW_KEYS):
        colon = text.find(":", colon + 1)
        if colon < 0:
            return True
        key = text[text.rfind('"', 0, colon - 1) : colon]
        if not key.endswith('"') or "\\" in key or key in keys:
            return False
        keys.add(key)
    return False
