"""Compiling schemas with jsonschema-rs, under the same options everywhere."""

import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, lru_cache, partial
from typing import Any, NoReturn

from ..core.jsontext import compact, exact_copy
from .decimals import DECIMAL, bounds_of, broken_bound, decimal_in, says_decimal
from .distinct import DISTINCT_ITEMS, KEYWORDS
from .encodings import with_encodings_as_patterns
from .keywords import Node, conjuncts, walk
from .patterns import (
    for_default_engine,
    for_linear_engine,
    has_word_boundary,
    needs_backtracking,
    rewrite_patterns,
)

_DATE = r"(?!0000)\d{4}-\d\d-\d\d"
_SECONDS_AND_OFFSET = r"\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)"
#: What a string must match besides passing the library's check of its format. Python's
#: dates have no year 0 and no leap second. The rest is what older releases let through.
_FORMAT_SYNTAX = {
    "date": _DATE,
    "date-time": rf"{_DATE}[Tt]\d\d:\d\d:(?!60){_SECONDS_AND_OFFSET}",
    "time": rf"\d\d:\d\d:{_SECONDS_AND_OFFSET}",
    # No unit is skipped between two others, and weeks stand alone.
    "duration": r"(?!.*(Y\d+D|H\d+S|W.)).*",
    "email": r"[\x00-\x7f]*",
}
#: How to round each bound so that it refuses nothing more.
_WHOLE_BOUNDS = {
    "minimum": math.floor,
    "exclusiveMinimum": math.floor,
    "maximum": math.ceil,
    "exclusiveMaximum": math.ceil,
}


def compile_schema(schema: Node) -> Callable[[Any], bool]:
    """The verdict of a 2020-12 schema on data. Never uses the network."""
    copy = _reinforced(with_encodings_as_patterns(schema))
    formats = _narrowed_formats() | _decimal_formats(copy) | _respell_patterns(copy)
    return _compile(copy, formats)


@lru_cache(maxsize=1024)
def pattern_matcher(pattern: str) -> Callable[[str], bool]:
    return compile_schema({"pattern": pattern})


def _compile(
    schema: Node, formats: dict[str, Callable[[str], bool]]
) -> Callable[[Any], bool]:
    import jsonschema_rs  # plain calls never need it, and it takes long to load

    return jsonschema_rs.Draft202012Validator(
        schema,
        formats=formats,
        keywords=KEYWORDS,
        validate_formats=True,
        retriever=_refuse_to_fetch,
        # By default "Name <address>" would pass, which JSON Schema's `email` is not.
        email_options=jsonschema_rs.EmailOptions(allow_display_text=False),
    ).is_valid


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise LookupError("schemas are never fetched")


@cache
def _narrowed_formats() -> dict[str, Callable[[str], bool]]:
    def narrowed(name: str, syntax: str) -> Callable[[str], bool]:
        is_valid = _compile({"format": name}, {})
        matches = re.compile(syntax, re.ASCII).fullmatch
        return lambda text: is_valid(text) and matches(text) is not None

    return {name: narrowed(name, syntax) for name, syntax in _FORMAT_SYNTAX.items()}


def _decimal_formats(schema: Node) -> dict[str, Callable[[str], bool]]:
    """Give each decimal string a format that holds its number to the bounds beside it."""
    nodes = [node for _, node in walk(schema)]
    if not says_decimal(nodes):
        return {}
    formats: dict[str, Callable[[str], bool]] = {
        DECIMAL: partial(_is_decimal_within, [])
    }
    for node in nodes:
        parts = conjuncts([node], schema.get("$defs", {}))
        if says_decimal(parts) and (bounds := bounds_of(parts)):
            name = f"{DECIMAL} {compact(bounds)}"
            formats[name] = partial(_is_decimal_within, bounds)
            node.setdefault("allOf", []).append({"format": name})
    return formats


def _is_decimal_within(bounds: list[tuple[str, Any]], text: str) -> bool:
    number = decimal_in(text)
    return number is not None and not broken_bound(number, bounds)


def _reinforced(schema: Node) -> Node:
    """A copy that means the same, and says again what older releases would overlook."""
    copy: Node = exact_copy(schema)
    for _, node in [*walk(copy)]:
        for clause in _overlooked(node):
            node.setdefault("allOf", []).append(clause)
        if node.pop("uniqueItems", False):
            node.setdefault("allOf", []).append(DISTINCT_ITEMS)
    return copy


def _overlooked(node: Node) -> Iterator[Node]:
    # Two required keys go unchecked beside a schema for the other keys.
    if "required" in node and isinstance(node.get("additionalProperties"), dict):
        yield {"required": node["required"]}
    # An integer too large for a float passes any fractional bound.
    for keyword, whole in _WHOLE_BOUNDS.items():
        bound = node.get(keyword)
        if isinstance(bound, float | Decimal) and bound != int(bound):
            yield {keyword: whole(bound)}


def _respell_patterns(schema: Node) -> dict[str, Callable[[str], bool]]:
    """Give each pattern JavaScript's meaning, and return the formats that this takes.

    Only the linear engine has JavaScript's `\\b` without backtracking. A validator has one
    engine, so such a pattern gets a validator of its own, which is called as a format.
    """
    formats = {}
    for _, node in [*walk(schema)]:
        pattern = node.get("pattern", "")
        if has_word_boundary(pattern) and not needs_backtracking(pattern):
            name = f"pattern {node.pop('pattern')}"
            formats[name] = _linear_matcher(pattern)
            node.setdefault("allOf", []).append({"format": name})
        rewrite_patterns(node, for_default_engine)
    return formats


@lru_cache(maxsize=1024)
def _linear_matcher(pattern: str) -> Callable[[str], bool]:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(
        {"pattern": for_linear_engine(pattern)},
        pattern_options=jsonschema_rs.RegexOptions(),
    ).is_valid
