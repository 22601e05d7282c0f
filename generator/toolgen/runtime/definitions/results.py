"""An output schema as MCP lists it, so that no client refuses a correct result.

The TypeScript client reads every schema as draft 7, and every number as a float. What
it would misjudge is put into words. The server has checked all of it already.
"""

from typing import Any

from ..schema.keywords import Node, Subschema, keys_named, walk
from ..schema.view import Schema
from .abridging import abridge, characters
from .dialect import COMMON_FORMATS, EVERYTHING, Dialect
from .lowering import lower
from .outline import Outlined, Outliner

_EXACT_INTEGERS = 2**53
#: Draft 7 ignores these, which under `not`, `if` or `oneOf` makes it refuse more.
_AFTER_DRAFT_7 = frozenset(
    {"prefixItems", "unevaluatedItems", "unevaluatedProperties", "minContains"}
    | {"maxContains", "dependentRequired", "dependentSchemas"}
)
#: The client finds these on every object, as functions, when the result leaves them out.
_INHERITED = frozenset(
    {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable"}
    | {"toLocaleString", "toString", "valueOf", "__proto__"}
)


def _is_exact(bound: float) -> bool:
    return abs(bound) < _EXACT_INTEGERS


def _is_judged_alike(rule: Subschema) -> bool:
    return all(
        _AFTER_DRAFT_7.isdisjoint(node)
        and _INHERITED.isdisjoint(keys_named(node))
        and all(test(node[key]) for key, test in _VALUE_TESTS.items() if key in node)
        for _, node in walk(rule)
    )


_VALUE_TESTS: dict[str, Any] = {
    "multipleOf": lambda step: step % 1 == 0,  # as floats, 0.07 is no multiple of 0.01
    "exclusiveMinimum": _is_exact,
    "exclusiveMaximum": _is_exact,
    "uniqueItems": lambda unique: not unique,  # as floats, two long ids can be equal
    "format": (COMMON_FORMATS - {"email"}).__contains__,  # it refuses `me@localhost`
    "enum": bool,  # an empty one fails the whole listing
}
_ANY_CLIENT = Dialect(
    EVERYTHING
    | _VALUE_TESTS
    | {"propertyNames": _is_judged_alike}
    | {"allOf": lambda rules: all(map(_is_judged_alike, rules))}
)


def listed_result(output_schema: Node) -> Node:
    return _listed(Outliner(Schema(output_schema)))


def abridged_result(output_schema: Node, room: int) -> Node | None:
    """None if not even its type fits into `room` characters."""
    whole = Outliner(Schema(output_schema))
    listed = _listed(abridge(whole, room, lambda shown: characters(_listed(shown))))
    return listed if characters(listed) <= room else None


def _listed(outlined: Outlined) -> Node:
    # Open, so that a client with an older listing still takes a newer result.
    listed = lower(outlined, _ANY_CLIENT, {}, closing=False).schema
    for _, node in [*walk(listed)]:
        if "prefixItems" in node:  # draft 7 would apply `items` to the leading ones too
            node["unevaluatedItems"] = node.pop("items")
        optional = node.get("properties", {}).keys() - node.get("required", ())
        for key in sorted(optional & _INHERITED):
            patterns = node.setdefault("patternProperties", {})
            patterns[f"^{key}$"] = node["properties"].pop(key)
    return listed
