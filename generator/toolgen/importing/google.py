"""Google's `Schema`, a protobuf message that only resembles JSON Schema.

It comes as the API's JSON, or as an SDK's dump with Python's names and every unset field.
"""

import re
from typing import Any

from toolgen.importing.mends import allow_null
from toolgen.runtime.schema.keywords import Node, subschemas, walk
from toolgen.schema.vocabulary import COUNTS

#: A dump may give a type as its place in this list.
_TYPES = (None, "string", "number", "integer", "boolean", "array", "object", "null")
_PYTHON_NAMES = frozenset({"type_", "any_of", "property_ordering"})


def is_googles(schema: Node) -> bool:
    return str(schema.get("type")).isupper() or any(
        not _PYTHON_NAMES.isdisjoint(node) for _, node in walk(schema)
    )


def to_json_schema(node: Any, *, is_root: bool = True) -> None:
    """Rewrite the message in place."""
    if not isinstance(node, dict):
        return
    fields = dict(_field(key, value) for key, value in node.items())
    node.clear()
    node |= {key: fields[key] for key in fields if not _is_unset(key, fields)}
    node.pop("propertyOrdering", None)
    if node.get("format") == "enum":
        del node["format"]
    if "example" in node:
        node["examples"] = [node.pop("example")]
    if node.get("type") in ("integer", "number") and isinstance(node.get("enum"), list):
        node["enum"] = [_unquoted(value) for value in node["enum"]]
    for _, inner in subschemas(node):
        to_json_schema(inner, is_root=False)
    if node.pop("nullable", False) and not is_root:
        allow_null(node)


def _field(written: str, value: Any) -> tuple[str, Any]:
    key = re.sub(r"_(\w)", lambda found: found[1].upper(), written.removesuffix("_"))
    if key == "ref" and isinstance(value, str):
        value = value.replace("#/defs/", "#/$defs/")
    elif key == "type" and isinstance(value, str):
        value = None if value.lower() == "type_unspecified" else value.lower()
    elif key == "type" and type(value) is int and value in range(len(_TYPES)):
        value = _TYPES[value]
    elif key in COUNTS:
        value = _unquoted(value)
    return f"${key}" if key in ("ref", "defs") else key, value


def _is_unset(key: str, fields: Node) -> bool:
    value = fields[key]
    if key in ("default", "const"):
        # Null is a value here, unless the dump writes null for all that is unset.
        return value is None and sum(held is None for held in fields.values()) > 1
    # Nobody writes an empty enum: this dump has zero or empty for all that is unset.
    if fields.get("enum") != [] or value not in (0, "", [], {}):
        return value is None
    if key not in ("minimum", "maximum"):
        return True
    # A bound of zero is taken as meant if it leaves room beside the other bound.
    low, high = fields.get("minimum"), fields.get("maximum")
    return (
        isinstance(low, int | float) and isinstance(high, int | float) and low >= high
    )


def _unquoted(value: object) -> object:
    is_number = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value)
    return int(str(value)) if is_number else value
