"""Schemas in words, for hints, descriptions and the reference."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from .jsontext import compact
from .jsontypes import ALL_TYPES
from .keywords import CONSTRAINTS
from .sites import Site

#: How many characters a list of values or names may take in a hint.
LIST_BUDGET = 300

FORMAT_EXAMPLES = {
    "date": "2030-01-31",
    "date-time": "2030-01-31T09:30:00Z",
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
    if keyword == "enum":
        return "one of " + ", ".join(map(compact, value))
    if keyword == "dependentRequired":
        needs = (f"{name(by)} needs {names(keys)}" for by, keys in value.items())
        return "; ".join(needs)
    if keyword in _PHRASES:
        return _PHRASES[keyword].format(compact(value), s="" if value == 1 else "s")
    return f"satisfying {compact({keyword: value})}"


def name(key: str) -> str:
    return f"`{key}`"


def names(keys: Iterable[str]) -> str:
    return shortlist([name(key) for key in keys])


def shortlist(items: Sequence[str]) -> str:
    """As many of `items` as fit in a hint."""
    used = 0
    for count, item in enumerate(items):
        used += len(item) + 2
        if used > LIST_BUDGET and count:
            return f"{', '.join(items[:count])} and {len(items) - count} more"
    return ", ".join(items)


def kinds_of(site: Site) -> list[str]:
    """The site's types as JSON Schema names them, where a number includes integers."""
    kinds = site.types - {"integer"} if "number" in site.types else site.types
    return [kind for kind in _NOUNS if kind in kinds]


def constraints_of(site: Site, kind: str) -> list[tuple[str, Any]]:
    return [
        (keyword, value)
        for keyword in CONSTRAINTS[kind]
        for value in site.all(keyword)
        if (keyword, value) != ("uniqueItems", False)
    ]


def expectation(site: Site) -> str:
    """What a valid value looks like: "an integer (at least 1, at most 50)"."""
    words: str | None = site.memo.get(expectation)
    if words is None:
        words = _describe(site, with_items=True)
        if examples := site.first("examples"):
            words += f", for example {compact(examples[0])}"
        site.memo[expectation] = words
    return words


def _describe(site: Site, *, with_items: bool) -> str:
    if not site.types or site.values == []:
        return "nothing"
    if site.values is not None:
        listed = shortlist([compact(value) for value in site.values])
        return listed if len(site.values) == 1 else f"one of {listed}"
    if site.is_union:
        branches = (b for b in site.branches if b.types)
        options = (_describe(b, with_items=with_items) for b in islice(branches, 6))
        return " or ".join(dict.fromkeys(options))
    options = (_describe_kind(site, kind, with_items) for kind in kinds_of(site))
    if site.types == ALL_TYPES:
        restricted = [option for option in options if option not in _NOUNS.values()]
        return " or ".join(restricted) or "any JSON value"
    return " or ".join(options)


def _describe_kind(site: Site, kind: str, with_items: bool) -> str:
    words = _NOUNS[kind]
    if kind == "object" and (keys := site.required or site.properties):
        constants = {k: v for k in keys if len(v := site.child(k).values or []) == 1}
        listed = [
            (
                f"{name(key)} {compact(constants[key][0])}"
                if key in constants
                else name(key)
            )
            for key in keys
        ]
        words += f" with {'' if site.required else 'any of '}{shortlist(listed)}"
    details = [phrase(*constraint) for constraint in constraints_of(site, kind)]
    if kind == "array" and with_items and site.items.heads and not site.prefix:
        details.append(f"each item {_describe(site.items, with_items=False)}")
    return f"{words} ({', '.join(details)})" if details else words


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` most likely misspells."""
    import difflib  # only rejections need it

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text[:100])).casefold()

    by_letters = {letters(choice): choice for choice in choices}
    close = difflib.get_close_matches(letters(word), by_letters, n=1, cutoff=0.6)
    return by_letters[close[0]] if close else None


def suggestion(word: str, choices: list[str]) -> str:
    if close := nearest(word, choices):
        return f"Did you mean `{close}`?"
    return f"Use one of {names(choices)}." if choices else "Declare it first."
