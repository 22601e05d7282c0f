"""What one OpenAPI schema says of a value by itself, as JSON Schema 2020-12."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from toolgen.importing.openapi.elements import FLAG_WORDS, Element
from toolgen.importing.openapi.prose import joined, plain_text
from toolgen.importing.spelling import bare, schema_of_type
from toolgen.runtime.core.jsontext import compact, identity
from toolgen.runtime.core.wording import clip
from toolgen.runtime.schema.jsontypes import type_name
from toolgen.runtime.schema.keywords import CONSTRAINTS, Node
from toolgen.runtime.schema.phrases import FORMAT_EXAMPLES
from toolgen.runtime.schema.verdicts import compile_schema
from toolgen.schema.flatten import upgrade_bounds
from toolgen.schema.patterns import read_pattern, unicode_form
from toolgen.schema.vocabulary import COUNTS, EXCLUSIVE_BOUNDS, Draft, flaw_in
from toolgen.sources.yaml12 import plain_value

#: Is told the kind of a fault, and what was done about it.
Warn = Callable[[str, str], None]

_NUMERIC = (*CONSTRAINTS["number"], *COUNTS)
_RULES = (*_NUMERIC, "pattern", "uniqueItems", "dependentRequired")
#: How a program holds the value, which a model has no use for.
_STORAGE_FORMAT = re.compile(
    r"(?P<unsigned>u)?(int\d*|integer|long)|float\d*|double|number|string|password|binary"
)
_FORMAT_SPELLINGS = {bare(name): name for name in FORMAT_EXAMPLES}
_AFTER_DEFAULT = re.compile(r"[Dd]efault\w*(:?(?:\s+\S+){1,3})")
_LONGEST_EXAMPLE = 100
_LONGEST_DEFAULT = 200


def types_of(schema: Element) -> list[str]:
    """Those that its `type` names. Empty if it has none that can be read."""
    written = schema.get("type")
    if written == "file":
        return ["string"]
    if schema.get("format") == "int-or-string":
        return ["integer", "string"]
    if isinstance(written, list):
        written = "|".join("null" if kind is None else str(kind) for kind in written)
    named = (schema_of_type(written) or {}).get("type", [])
    return [named] if isinstance(named, str) else named


def is_nullable(schema: Element) -> bool:
    """A part of `allOf` may say so for the whole, if it has no type of its own."""
    parts = (part for part in schema.written("allOf").items() if not part.get("type"))
    return any(s.flag("nullable") or s.flag("x-nullable") for s in (schema, *parts))


def own_rules(schema: Element, warn: Warn) -> Node:
    """The keywords that hold no schema. One that means nothing is left out."""
    kinds = types_of(schema)
    node: Node = {"type": kinds if kinds[1:] else kinds[0]} if kinds else {}
    if schema.get("type") and not kinds and schema.get("type") != "any":
        warn(
            "type", f"{compact(schema.get('type'))[:80]} is no type; any value is taken"
        )
    if values := listed_values(schema, kinds):
        node["enum"] = values
    node |= _format(schema, kinds)
    apt = {key for kind in kinds or CONSTRAINTS for key in CONSTRAINTS[kind]}
    node |= {k: _read(schema, k) for k in _RULES if k in schema.value and k in apt}
    if "const" in schema.value:
        node["const"] = _as_one_of(kinds, schema.get("const"))
    upgrade_bounds(node)
    for key in [key for key in _RULES if key in node]:
        if flaw := flaw_in(node, key, Draft.D2020):
            del node[key]
            warn(flaw.rule, f"{flaw.message}; it was removed")
    for key, idle in (("uniqueItems", False), ("minLength", 0), ("minItems", 0)):
        if node.get(key) == idle:
            del node[key]
    if "pattern" in node:
        node["pattern"] = _as_javascript(node["pattern"])
    if schema.flag("deprecated"):
        node["deprecated"] = True
    return node


def _read(schema: Element, key: str) -> Any:
    """The value, whether it was quoted or written as YAML 1.1 allows."""
    value = schema.get(key)
    if key == "uniqueItems" or key in EXCLUSIVE_BOUNDS:
        value = value if schema.flag(key) is None else schema.flag(key)
    if key in _NUMERIC and isinstance(value, str):
        with suppress(ValueError):
            return plain_value(value.replace("_", ""))
    return value


def _as_javascript(pattern: str) -> str:
    if re.fullmatch(r"/\^.*/", pattern):  # a literal, which as a pattern never matches
        pattern = pattern[1:-1]
    meant, foreign = read_pattern(pattern)
    return pattern if foreign is None else meant


def listed_values(schema: Element, kinds: list[str]) -> list[Any]:
    """Its `enum`, with each value in the type that the schema names."""
    written = schema.get("enum")
    if not isinstance(written, list) or ("array" in kinds and lists_items(schema)):
        return []
    values = (_as_one_of(kinds, value) for value in written)
    return [*{identity(value): value for value in values}.values()]


def lists_items(schema: Element) -> bool:
    """Whether it is a list whose `enum` can only be meant for its items."""
    if {*types_of(schema)} - {"null"} != {"array"}:
        return False
    values = [value.value for value in schema.written("enum").items()]
    return bool(values) and not any(isinstance(value, list) for value in values)


def _as_one_of(kinds: list[str], value: Any) -> Any:
    kind = type_name(value)
    is_number = kind == "integer" and "number" in kinds
    if is_number or kind in (*kinds, "null", "array", "object"):
        return value
    if kind != "string":
        return compact(value) if "string" in kinds else value
    if "boolean" in kinds:
        return FLAG_WORDS.get(value.lower(), value)
    with suppress(ValueError):
        if {"integer", "number"} & {*kinds}:
            return plain_value(value)
    return value


def _format(schema: Element, kinds: list[str]) -> Node:
    written = bare(schema.text("format"))
    if "string" in kinds or not kinds:
        if written in _FORMAT_SPELLINGS:
            return {"format": _FORMAT_SPELLINGS[written]}
        if written in ("byte", "base64") or schema.get("contentEncoding") == "base64":
            return {"contentEncoding": "base64"}
    elif (storage := _STORAGE_FORMAT.fullmatch(written)) and storage["unsigned"]:
        return {"minimum": 0}
    return {}


def description_of(schema: Element, node: Node, preface: str = "") -> str:
    """With the default in words, since an argument that is left out is not sent."""
    text = joined(plain_text(preface), plain_text(schema.text("description")))
    return joined(text or _telling_title(schema), *_remarks(schema, node, text))


def _telling_title(schema: Element) -> str:
    """Generators make a title of each key, which says nothing."""
    title = schema.text("title")
    key = schema.path[-1] if schema.path else ""
    is_of_a_parameter = key == "schema"
    is_telling = " " in title and not is_of_a_parameter and bare(title) != bare(key)
    return plain_text(title) if is_telling else ""


def _remarks(schema: Element, node: Node, text: str) -> Iterator[str]:
    written = schema.text("format")
    is_enforced = "format" in node or "contentEncoding" in node
    if written and not (is_enforced or _STORAGE_FORMAT.fullmatch(bare(written))):
        yield f"Format: {written}."
    if schema.get("default") not in (None, "", [], {}):
        default = compact(_as_one_of(types_of(schema), schema.get("default")))
        if not _states_default(text, default.strip('"')):
            yield f"Default: {clip(default, _LONGEST_DEFAULT)}."


def _states_default(text: str, default: str) -> bool:
    """As in "Defaults to 10"."""
    said = (found[1] for found in _AFTER_DEFAULT.finditer(text))
    return any(
        default in re.split(r"""[\s`'",;()]+|\.(?!\w)""", words) for words in said
    )


def example_for(node: Node, *holders: Element) -> list[Any]:
    """At most one: short, valid, and of a value whose form is not plain already."""
    kinds = node.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if "string" not in kinds or not node.keys().isdisjoint(("enum", "const", "$ref")):
        return []
    rules = {key: node[key] for key in CONSTRAINTS["string"] if key in node}
    if "pattern" in rules:
        rules["pattern"] = unicode_form(rules["pattern"])
    for holder in holders:
        listed = holder.get("examples")
        first = listed[0] if isinstance(listed, list) and listed else None
        example = holder.get("example") or first
        is_short = isinstance(example, str) and 0 < len(example) <= _LONGEST_EXAMPLE
        if is_short and (not rules or compile_schema(rules)(example)):
            return [example]
    return []
