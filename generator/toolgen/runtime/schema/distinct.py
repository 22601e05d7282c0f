"""`uniqueItems` in linear time.

jsonschema-rs hashes a number as a float. Large integers that are close together then
collide, and it compares each of them with all the others.
"""

from typing import Any

from ..core.jsontext import identity
from .jsontypes import EXACT_FLOAT_LIMIT
from .keywords import Node

_KEYWORD = "x-toolgen-distinct"
_HASHES_WELL = {
    "type": ["string", "integer", "boolean", "null"],
    "minimum": -int(EXACT_FLOAT_LIMIT),
    "maximum": int(EXACT_FLOAT_LIMIT),
}
#: Stands for `uniqueItems: true`. Under `not`, `items` marks no item as evaluated.
DISTINCT_ITEMS: Node = {
    "if": {"minItems": 32, "not": {"items": _HASHES_WELL}},
    "then": {_KEYWORD: True},
    "else": {"uniqueItems": True},
}


class _Distinct:
    def __init__(self, parent_schema: Node, value: Any, schema_path: list[Any]) -> None:
        """The library passes these to every keyword."""

    def validate(self, instance: Any) -> None:
        if len({*map(_spelling, instance)}) < len(instance):
            raise ValueError("an item is repeated")


def _spelling(value: Any) -> str:
    """The same for equal values, and for no others."""
    if isinstance(value, list):
        return f"[{','.join(map(_spelling, value))}]"
    if isinstance(value, dict):
        members = (f"{identity(key)}:{_spelling(value[key])}" for key in sorted(value))
        return f"{{{','.join(members)}}}"
    return identity(value)


KEYWORDS: dict[str, Any] = {_KEYWORD: _Distinct}
