"""Where JSON Schema keeps its subschemas, and the one walk over them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from ..core.paths import Path

Node: TypeAlias = dict[str, Any]
Subschema: TypeAlias = Node | bool

DEFS = "#/$defs/"
#: The schema `false`, as a node.
NOTHING: Node = {"not": {}}

HOLDS_ONE = frozenset(
    {"additionalItems", "additionalProperties", "contains", "else", "if", "items"}
    | {"not", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties"}
)
HOLDS_LIST = frozenset({"allOf", "anyOf", "items", "oneOf", "prefixItems"})
HOLDS_MAP = frozenset(
    {"$defs", "definitions", "dependencies", "dependentSchemas"}
    | {"patternProperties", "properties"}
)
_HOLDERS = HOLDS_ONE | HOLDS_LIST | HOLDS_MAP
_SAME_VALUE = frozenset(
    {"allOf", "anyOf", "dependentSchemas", "else", "if", "not", "oneOf", "then"}
)

ANNOTATIONS = frozenset(
    {"default", "deprecated", "description", "examples", "readOnly", "title"}
    | {"contentMediaType", "writeOnly"}
)

#: The keywords that restrict one JSON type and judge the value as a whole.
CONSTRAINTS: dict[str, tuple[str, ...]] = {
    "string": ("minLength", "maxLength", "pattern", "format", "contentEncoding"),
    "number": (
        "minimum",
        "exclusiveMinimum",
        "maximum",
        "exclusiveMaximum",
        "multipleOf",
    ),
    "array": ("minItems", "maxItems", "uniqueItems", "contains"),
    "object": ("minProperties", "maxProperties", "propertyNames", "dependentRequired"),
    "boolean": (),
    "null": (),
}
CONSTRAINTS["integer"] = CONSTRAINTS["number"]


def subschemas(node: Node) -> Iterator[tuple[Path, Subschema]]:
    """Each schema directly inside `node`, with the steps that lead to it."""
    for keyword, held in node.items():
        members: list[tuple[Path, object]]
        if keyword in HOLDS_MAP and isinstance(held, dict):
            members = [((keyword, name), member) for name, member in held.items()]
        elif keyword in HOLDS_LIST and isinstance(held, list):
            members = [((keyword, index), member) for index, member in enumerate(held)]
        elif keyword in HOLDS_ONE:
            members = [((keyword,), held)]
        else:
            continue
        for steps, member in members:
            if isinstance(member, dict | bool):
                yield steps, member


def walk(schema: Subschema, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """`schema` and every schema object inside it. References are not followed."""
    pending = [(path, schema)]
    while pending:
        path, schema = pending.pop()
        if isinstance(schema, dict):
            yield path, schema
            if not _HOLDERS.isdisjoint(schema):  # most nodes are leaves
                inner = [(path + steps, held) for steps, held in subschemas(schema)]
                pending += reversed(inner)


def in_place(
    schema: Subschema, defs: Mapping[str, Subschema] | None = None
) -> Iterator[Node]:
    """`schema` and each schema that may judge the same value, through `defs` if given."""
    seen = set()
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and id(node) not in seen:
            seen.add(id(node))
            yield node
            pending += [s for steps, s in subschemas(node) if steps[0] in _SAME_VALUE]
            if defs and (name := local_ref(node)) is not None:
                pending.append(defs[name])


def local_ref(node: Node) -> str | None:
    """The `$defs` entry that `node` refers to. Only metaschemas are not local."""
    ref: str = node.get("$ref", "")
    return ref.removeprefix(DEFS) if ref.startswith(DEFS) else None


def conjuncts(heads: Iterable[Subschema], defs: Mapping[str, Subschema]) -> list[Node]:
    """`heads`, and all that their `$ref` and `allOf` bring with them."""
    parts: dict[int, Node] = {}
    pending = [*heads][::-1]
    while pending:
        node = pending.pop()
        node = NOTHING if node is False else node
        if isinstance(node, dict) and id(node) not in parts:
            parts[id(node)] = node
            pending += reversed(node.get("allOf", ()))
            if (name := local_ref(node)) is not None:
                pending.append(defs[name])
    return [*parts.values()]


def listed_values(part: Node) -> list[Any] | None:
    listed: list[Any] | None = [part["const"]] if "const" in part else part.get("enum")
    return listed


def keys_named(node: Node) -> Iterator[str]:
    yield from node.get("properties", ())
    yield from node.get("required", ())
    yield from node.get("dependentSchemas", ())
    for key, needed in node.get("dependentRequired", {}).items():
        yield from (key, *needed)
