"""The keywords of each draft, and what is wrong with one that is written badly."""

import difflib
import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from toolgen.findings import Level
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.paths import Path
from toolgen.runtime.core.wording import suggestion
from toolgen.runtime.schema.jsontypes import ALL_TYPES
from toolgen.runtime.schema.keywords import Node
from toolgen.runtime.schema.patterns import needs_backtracking
from toolgen.runtime.schema.phrases import FORMAT_EXAMPLES
from toolgen.runtime.schema.verdicts import compile_schema, pattern_matcher
from toolgen.schema.patterns import PatternError, read_pattern, unicode_form


class Draft(IntEnum):
    D4 = 4
    D6 = 6
    D7 = 7
    D2019 = 2019
    D2020 = 2020


_DRAFTS = {
    "draft-04/": Draft.D4,
    "draft-06/": Draft.D6,
    "draft-07/": Draft.D7,
    "draft/2019-09/": Draft.D2019,
    "draft/2020-12/": Draft.D2020,
    "": Draft.D2020,
}


def draft_named(uri: object) -> Draft | None:
    named = re.fullmatch(r"https?://json-schema\.org/(.*)schema#?", str(uri))
    return _DRAFTS.get(named[1]) if named else None


class Flaw(NamedTuple):
    rule: str
    message: str
    hint: str
    level: Level = "error"


COUNTS = [
    f"{end}{what}"
    for end in ("min", "max")
    for what in ("Length", "Items", "Properties", "Contains")
]
_SCHEMA: Node = {"type": ["object", "boolean"]}
_NAMES: Node = {"type": "array", "items": {"type": "string"}}
_TYPE: Node = {"enum": sorted(ALL_TYPES)}

#: What a keyword's value must be: in words, as a schema, and for which keywords.
_VALUES: list[tuple[str, Node, str]] = [
    ("any value", {}, "const default $vocabulary"),
    (
        "text",
        {"type": "string"},
        "$schema $id $ref $anchor $comment $dynamicRef $dynamicAnchor $recursiveRef",
    ),
    (
        "text",
        {"type": "string"},
        "title description pattern format contentEncoding contentMediaType",
    ),
    (
        "true or false",
        {"type": "boolean"},
        "uniqueItems deprecated readOnly writeOnly $recursiveAnchor",
    ),
    (
        "a number",
        {"type": "number"},
        "minimum maximum exclusiveMinimum exclusiveMaximum",
    ),
    ("a number above 0", {"type": "number", "exclusiveMinimum": 0}, "multipleOf"),
    (
        "a whole number from 0 up",
        {"type": "integer", "minimum": 0},
        " ".join(COUNTS),
    ),
    ("a list", {"type": "array"}, "enum examples"),
    ("a list of property names, set on the object", _NAMES, "required"),
    (
        "a mapping of names to lists of names",
        {"type": "object", "additionalProperties": _NAMES},
        "dependentRequired",
    ),
    (
        f"one or a list of {', '.join(sorted(ALL_TYPES))}",
        {
            "anyOf": [
                _TYPE,
                {"type": "array", "items": _TYPE, "minItems": 1, "uniqueItems": True},
            ]
        },
        "type",
    ),
    (
        "a schema",
        _SCHEMA,
        "items additionalItems unevaluatedItems contains contentSchema not if then else",
    ),
    ("a schema", _SCHEMA, "additionalProperties unevaluatedProperties propertyNames"),
    (
        "a list of one or more schemas",
        {"type": "array", "items": _SCHEMA, "minItems": 1},
        "allOf anyOf oneOf prefixItems",
    ),
    (
        "a mapping of names to schemas, such as `name: {type: string}`",
        {"type": "object", "additionalProperties": _SCHEMA},
        "properties patternProperties dependentSchemas $defs definitions",
    ),
    (
        "a mapping of names to schemas or lists of names",
        {"type": "object", "additionalProperties": {"anyOf": [_SCHEMA, _NAMES]}},
        "dependencies",
    ),
]
_EXPECTED = {
    key: (words, schema) for words, schema, keys in _VALUES for key in keys.split()
}

#: The first draft that has each keyword, where ignoring it earlier changes a verdict.
_SINCE = {
    **dict.fromkeys(("const", "contains", "propertyNames"), Draft.D6),
    **dict.fromkeys(("if", "then", "else"), Draft.D7),
    **dict.fromkeys(("dependentRequired", "dependentSchemas"), Draft.D2019),
    **dict.fromkeys(("minContains", "maxContains", "$recursiveRef"), Draft.D2019),
    **dict.fromkeys(("unevaluatedItems", "unevaluatedProperties"), Draft.D2019),
    **dict.fromkeys(("prefixItems", "$dynamicRef"), Draft.D2020),
}
_UNTIL = {"additionalItems": Draft.D2019, "$recursiveRef": Draft.D2019}
#: These resemble keywords, but are harmless notes in other dialects.
_FOREIGN_NOTES = frozenset({"example", "comment", "id", "schema", "name"})
EXCLUSIVE_BOUNDS = {"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"}


@cache
def _accepts(keyword: str) -> Callable[[Any], bool]:
    return compile_schema(_EXPECTED[keyword][1])


def flaw_in(node: Node, keyword: str, draft: Draft) -> Flaw | None:
    """What is wrong with one keyword. Unless the answer is None, it has no effect."""
    value = node[keyword]
    if keyword not in _EXPECTED:
        return None if (keyword, draft) == ("id", Draft.D4) else _unknown(node, keyword)
    if not _SINCE.get(keyword, Draft.D4) <= draft <= _UNTIL.get(keyword, Draft.D2020):
        message = f"`{keyword}` is not enforced in this draft of JSON Schema"
        hint = "Remove it, or name a draft that has it in `$schema`."
        return Flaw("unknown-keyword", message, hint, "warning")
    if keyword in EXCLUSIVE_BOUNDS and isinstance(value, bool):
        return None if draft is Draft.D4 else _draft4_bound(node, keyword)
    if keyword == "items" and isinstance(value, list):
        if draft < Draft.D2020 and (not value or _accepts("prefixItems")(value)):
            return None
        hint = "Write the list as `prefixItems`, and `additionalItems` as `items`."
        return Flaw("tuple-items", "`items` must be one schema, not a list", hint)
    if not _accepts(keyword)(value):
        hint = f"Write {_EXPECTED[keyword][0]}."
        if keyword == "type" and (
            value is None or (isinstance(value, list) and None in value)
        ):
            hint = 'Quote the type\'s name: "null".'
        return Flaw("bad-schema", f"`{keyword}` cannot be {compact(value)[:80]}", hint)
    return _meaningless(keyword, value)


def _meaningless(keyword: str, value: Any) -> Flaw | None:
    if keyword == "$schema" and draft_named(value) is None:
        hint = "Name draft 4, 6, 7, 2019-09 or 2020-12, or leave `$schema` out."
        return Flaw("unknown-draft", f"`{value}` is not a known draft", hint)
    if keyword == "format" and value not in FORMAT_EXAMPLES:
        close = difflib.get_close_matches(value.lower(), FORMAT_EXAMPLES, 1, 0.8)
        hint = (
            f"Did you mean `{close[0]}`?" if close else "Use a `pattern`, or remove it."
        )
        return Flaw(
            "unknown-format", f"the format `{value}` is not checked", hint, "warning"
        )
    faults = (_bad_pattern(pattern) for _, pattern in patterns_in({keyword: value}))
    return next(filter(None, faults), None)


def patterns_in(node: Node) -> Iterator[tuple[Path, str]]:
    """The node's own patterns, each with the steps that lead to it."""
    if "pattern" in node:
        yield ("pattern",), node["pattern"]
    for pattern in node.get("patternProperties", ()):
        yield ("patternProperties", pattern), pattern


def _bad_pattern(pattern: str) -> Flaw | None:
    try:
        pattern_matcher(unicode_form(pattern))
    except PatternError as error:
        message = f"`{pattern}` is not a regular expression: {error}"
        return Flaw("bad-pattern", message, "Use the syntax of ECMA-262 (JavaScript).")
    except ValueError:
        message = f"`{pattern}` is more than jsonschema-rs can match"
        hint = "Simplify it: use `maxLength` for a long repeat, and less lookaround."
        return Flaw("bad-pattern", message, hint)
    return None


def foreign_pattern(pattern: str) -> Flaw | None:
    meant, foreign = read_pattern(pattern)
    if foreign is None:
        return None
    message = f"JavaScript does not read `{foreign}` in `{pattern}` as it is meant"
    return Flaw("foreign-pattern", message, f"Write `{meant}`.")


def impossible(node: Node) -> tuple[str, Flaw] | None:
    """A keyword that contradicts its neighbour, so that no value can satisfy both."""
    for low, high in (
        ("minimum", "maximum"),
        ("minLength", "maxLength"),
        ("minItems", "maxItems"),
    ):
        if low in node and high in node and node[low] > node[high]:
            return low, Flaw(
                "unsatisfiable", f"`{low}` is above `{high}`", "Swap them.", "warning"
            )
    if node.get("additionalProperties") is False and "patternProperties" not in node:
        declared = node.get("properties", {})
        for key in (key for key in node.get("required", ()) if key not in declared):
            message = f"`{key}` is required, but is not among the allowed properties"
            return "required", Flaw(
                "unsatisfiable", message, suggestion(key, [*declared]), "warning"
            )
    return None


def slow_pattern(node: Node) -> Flaw | None:
    if "maxLength" in node or not needs_backtracking(unicode_form(node["pattern"])):
        return None
    message = (
        "a pattern with lookaround or backreferences can take seconds on long text"
    )
    return Flaw("slow-pattern", message, "Add `maxLength`.", "warning")


def _draft4_bound(node: Node, keyword: str) -> Flaw:
    bound = EXCLUSIVE_BOUNDS[keyword]
    hint = f"Remove `{keyword}`."
    if node[keyword]:
        hint = f"Write `{keyword}: {node.get(bound, 0)}` in place of `{bound}`."
    return Flaw("draft4-bound", f"`{keyword}` is a number since draft 6", hint)


def _unknown(node: Node, keyword: str) -> Flaw:
    if keyword == "nullable" and node[keyword] is True:
        kind = node.get("type")
        spelling = 'anyOf: [..., {type: "null"}]'
        spelling = f'type: [{kind}, "null"]' if isinstance(kind, str) else spelling
        message = "`nullable` is OpenAPI 3.0, not JSON Schema"
        return Flaw("nullable", message, f"Write `{spelling}`.")
    if meant := meant_keyword(keyword):
        message = f"`{keyword}` is not a keyword"
        return Flaw("misspelt-keyword", message, f"Did you mean `{meant}`?")
    hint = "Remove it, or move what it says into `description`."
    if node[keyword] is None:
        hint = "If it is the rest of a text that holds a comma, quote that text."
    elif isinstance(node[keyword], dict) and "type" in node[keyword]:
        hint = "If it is a property, move it under `properties`."
    message = f"`{keyword}` is not a keyword, so nothing enforces it"
    return Flaw("unknown-keyword", message, hint, "warning")


@cache
def meant_keyword(word: str) -> str | None:
    """The keyword that `word` is, but for letter case, punctuation or one slip."""
    if word in _FOREIGN_NOTES or word.startswith("x-"):
        return None
    letters = re.sub(r"[\W_]", "", word).lower()
    by_letters = {keyword.lstrip("$").lower(): keyword for keyword in _EXPECTED}
    if letters in by_letters:
        return by_letters[letters]
    for close in difflib.get_close_matches(letters, by_letters, 3, 0.75):
        ratio = difflib.SequenceMatcher(None, letters, close).ratio()
        if ratio >= 0.85 or sorted(letters) == sorted(close):
            return by_letters[close]
    return None
