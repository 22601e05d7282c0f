"""Schemas in words, for hints, descriptions and the reference."""

from itertools import islice
from typing import Any

from ..core.jsontext import compact
from ..core.wording import name, names, shortlist
from .decimals import bounds_of
from .encodings import encoding_named
from .jsontypes import ALL_TYPES
from .keywords import CONSTRAINTS
from .view import SchemaView

FORMAT_EXAMPLES = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:30:00Z",
    "decimal": "12.50",
    "duration": "P1DT2H",
    "email": "name@example.com",
    "hostname": "example.com",
    "idn-email": "name@example.com",
    "idn-hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "iri": "https://example.com/page",
    "iri-reference": "/page",
    "json-pointer": "/a/0",
    "regex": "^a+$",
    "relative-json-pointer": "1/a",
    "time": "09:30:00Z",
    "uri": "https://example.com/page",
    "uri-reference": "/page",
    "uri-template": "https://example.com/{id}",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}

_NOUNS = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
    "null": "null",
}

_PHRASES = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "greater than {}",
    "exclusiveMaximum": "less than {}",
    "multipleOf": "a multiple of {}",
    "minLength": "at least {} character{s}",
    "maxLength": "at most {} character{s}",
    "minItems": "at least {} item{s}",
    "maxItems": "at most {} item{s}",
    "minProperties": "at least {} key{s}",
    "maxProperties": "at most {} key{s}",
    "uniqueItems": "no repeated items",
    "contains": "containing an item that matches {}",
    "propertyNames": "every key matching {}",
    "not": "not matching {}",
    "const": "exactly {}",
    "default": "default {}",
}


def phrase(keyword: str, value: Any) -> str:
    """One keyword as a few words."""
    if keyword == "pattern":
        return f"matching the pattern {value}"
    if keyword == "format":
        return f"in {value} format, like {FORMAT_EXAMPLES[value]}"
    if keyword == "contentEncoding" and (encoding := encoding_named(value)):
        return f"encoded in {value}, like {encoding.example}"
    if keyword == "enum":
        return "one of " + ", ".join(map(compact, value))
    if keyword == "dependentRequired":
        needs = (f"{name(by)} needs {names(keys)}" for by, keys in value.items())
        return "; ".join(needs)
    if keyword in _PHRASES:
        return _PHRASES[keyword].format(compact(value), s="" if value == 1 else "s")
    return f"satisfying {compact({keyword: value})}"


def kinds_of(view: SchemaView) -> list[str]:
    """The view's types as JSON Schema names them, where a number includes integers."""
    kinds = view.types - {"integer"} if "number" in view.types else view.types
    return [kind for kind in _NOUNS if kind in kinds]


def constraints_of(view: SchemaView, kind: str) -> list[tuple[str, Any]]:
    """Each once, even if several of the view's schemas state it."""
    distinct = {
        (keyword, repr(value)): (keyword, value)
        for keyword in CONSTRAINTS[kind]
        for value in view.all(keyword)
        if restricts(keyword, value)
    }
    return [*distinct.values()]


def restricts(keyword: str, value: Any) -> bool:
    """False for `uniqueItems: false`, and for an encoding that is only a note."""
    if keyword == "contentEncoding":
        return encoding_named(value) is not None
    return value is not False or keyword != "uniqueItems"


def expectation(view: SchemaView) -> str:
    """What a valid value looks like: "an integer (at least 1, at most 50)"."""
    words: str | None = view.memo.get(expectation)
    if words is None:
        words = _describe(view, with_items=True)
        if examples := view.first("examples"):
            words += f", for example {compact(examples[0])}"
        view.memo[expectation] = words
    return words


def _describe(view: SchemaView, *, with_items: bool) -> str:
    if not view.types or view.values == []:
        return "nothing"
    if view.values is not None:
        listed = shortlist([compact(value) for value in view.values])
        return listed if len(view.values) == 1 else f"one of {listed}"
    if view.is_union:
        branches = (b for b in view.branches if b.types)
        options = (_describe(b, with_items=with_items) for b in islice(branches, 6))
        return " or ".join(dict.fromkeys(options))
    options = (_describe_kind(view, kind, with_items) for kind in kinds_of(view))
    if view.types == ALL_TYPES:
        restricted = [option for option in options if option not in _NOUNS.values()]
        return " or ".join(restricted) or "any JSON value"
    return " or ".join(options)


def _describe_kind(view: SchemaView, kind: str, with_items: bool) -> str:
    words = _NOUNS[kind]
    if kind == "object" and (keys := view.required or view.properties):
        constants = {k: v for k in keys if len(v := view.child(k).values or []) == 1}
        tags = {key: f" {compact(values[0])}" for key, values in constants.items()}
        listed = [name(key) + tags.get(key, "") for key in keys]
        words += f" with {'' if view.required else 'any of '}{shortlist(listed)}"
    details = [phrase(*constraint) for constraint in constraints_of(view, kind)]
    if view.is_decimal and kind == "string":
        details += [phrase(*bound) for bound in bounds_of(view.parts)]
    elif view.is_decimal and kind == "number":
        words = "a decimal number"
    if kind == "array" and with_items and view.items.heads and not view.prefix:
        details.append(f"each item {_describe(view.items, with_items=False)}")
    return f"{words} ({', '.join(details)})" if details else words
