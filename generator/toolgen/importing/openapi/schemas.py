"""The schemas of requests, as JSON Schema 2020-12. Each named one is converted once."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from toolgen.importing.mends import allow_null
from toolgen.importing.openapi import keywords
from toolgen.importing.openapi.elements import Element
from toolgen.importing.openapi.families import (
    Families,
    branches_of,
    declarations,
    parts_of,
    read_only_keys,
    required_keys,
    schema_name,
    tag_key,
)
from toolgen.importing.openapi.library import Library
from toolgen.importing.openapi.prose import joined
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.keywords import ANNOTATIONS, Node, Subschema

_HOLD_A_MEMBER = ("additionalProperties", "unevaluatedProperties", "propertyNames")
_CONDITIONS = ("not", "if", "then", "else")
#: A schema without a name of its own, and of at most this many characters, is copied.
_COPIED = 400
_FIRST = ("description", "$ref", "type", "format", "enum", "required")


class _Within(NamedTuple):
    """What a subschema needs to know of the schemas that judge the same value."""

    read_only: Collection[str] = ()
    #: It is one of several parts of `allOf`, so it cannot refuse the others' keys.
    is_part: bool = False
    is_branch: bool = False


class RequestSchemas:
    def __init__(self, root: Element, library: Library) -> None:
        self._library = library
        self._families = Families(root)
        self._honours_siblings = not root.text("openapi").startswith("3.0") and (
            not root.get("swagger")
        )

    def convert(self, schema: Element, holder: Element | None = None) -> Node:
        """`holder` is the parameter or body whose schema it is, and which describes it."""
        node = _as_node(self._convert(schema, None, holder=holder))
        if holder and holder.flag("deprecated"):
            node["deprecated"] = True
        return node

    def _convert(
        self,
        schema: Element,
        within: _Within | None = None,
        *,
        holder: Element | None = None,
        as_base: bool = False,
    ) -> Subschema:
        """`as_base` leaves out its variants, for the sake of one that extends it."""
        if isinstance(schema.value, bool):
            return schema.value
        if not isinstance(schema.value, dict):
            schema = Element({}, schema.file, schema.path, schema.files)
        node: Node = {}
        if schema.is_reference:
            node = self._reference(schema.target())
        if self._honours_siblings or not schema.is_reference:
            node |= keywords.own_rules(schema, self._library.warner(schema))
            self._add_structure(node, schema, within, as_base)
        preface = holder.text("description") if holder else ""
        own = keywords.description_of(schema, node, preface)
        if description := joined(own, node.get("description")):
            node["description"] = description
        if examples := keywords.example_for(node, *filter(None, (holder, schema))):
            node["examples"] = examples
        if keywords.is_nullable(schema):
            _allow_null(node, is_branch=bool(within and within.is_branch))
        return {key: node[key] for key in _FIRST if key in node} | node

    def _add_structure(
        self, node: Node, schema: Element, within: _Within | None, as_base: bool
    ) -> None:
        read_only = {*(within.read_only if within else ())}
        if any(map(schema.get, ("properties", "required", "allOf"))):
            read_only |= read_only_keys(schema)
        if not as_base and (heirs := self._heirs(schema)):
            node["anyOf"] = heirs
            return
        node |= self._object(schema, read_only)
        node |= self._array(schema)
        if as_base or (within and within.is_part):
            _open(node)
        is_untyped = not (within or "type" in node or "$ref" in node)
        if is_untyped and ("properties" in node or "items" in node):
            node["type"] = "object" if "properties" in node else "array"
        for key in _CONDITIONS:
            if condition := schema.written(key):
                node[key] = self._convert(condition, _Within())
        if dependents := schema.written("dependentSchemas").members():
            node["dependentSchemas"] = {
                key: self._convert(held, _Within()) for key, held in dependents.items()
            }
        if not (as_base and self._has_heir_among_branches(schema)):
            self._add_unions(node, schema, _Within(read_only, is_branch=True))
        self._add_parts(node, schema, read_only)

    def _object(self, schema: Element, read_only: Collection[str]) -> Node:
        node: Node = {}
        if required := [key for key in required_keys(schema) if key not in read_only]:
            node["required"] = required
        for keyword in ("properties", "patternProperties"):
            if members := schema.written(keyword).members():
                node[keyword] = {
                    key: self._convert(member)
                    for key, member in members.items()
                    if key not in read_only
                }
        for keyword in _HOLD_A_MEMBER:
            if (allowed := schema.flag(keyword)) is not None:
                node[keyword] = allowed
            elif member := schema.written(keyword):
                node[keyword] = self._convert(member) or True
        return node

    def _array(self, schema: Element) -> Node:
        node: Node = {}
        items = schema.written("items")
        leading = schema.written("prefixItems").items() or items.items()
        # OpenAPI has no list under `items`. One of a single schema means every item.
        if len(items.items()) == 1:
            items, leading = leading[0], []
        if leading:
            node["prefixItems"] = [self._convert(item) for item in leading]
        if isinstance(items.value, dict | bool):
            node["items"] = self._convert(items)
        if keywords.lists_items(schema):
            values = keywords.listed_values(schema, keywords.types_of(items))
            node["items"] = {"enum": values} | _as_node(node.get("items", {}))
        if contained := schema.written("contains"):
            node["contains"] = self._convert(contained)
        return node

    def _add_parts(
        self, node: Node, schema: Element, read_only: Collection[str]
    ) -> None:
        written = schema.written("allOf").items()
        declaring = sum(any(declarations(part)) for part in written)
        within = _Within(read_only, declaring + ("properties" in node) > 1)
        parts = [self._part(part, schema, within) for part in written]
        if within.is_part and parts:
            _open(node)
        for part in parts:
            # A reference is often wrapped only so that it can be described.
            says_little = len(parts) == 1 or part.keys() <= ANNOTATIONS
            if says_little and (part.keys() & node.keys()) <= ANNOTATIONS:
                node |= part | node
            elif part.keys() - ANNOTATIONS:
                node.setdefault("allOf", []).append(part)
        if len(node.get("allOf", ())) == 1 and not node.keys() & node["allOf"][0]:
            node |= node.pop("allOf")[0]

    def _part(self, part: Element, whole: Element, within: _Within) -> Node:
        if part.is_reference:
            base = part.resolved()
            is_closed = base.flag("additionalProperties") is False
            if (is_closed and within.is_part) or whole in self._families.variants(base):
                return self._reference(base, as_base=True)
        return _as_node(self._convert(part, within))

    def _has_heir_among_branches(self, schema: Element) -> bool:
        return any(schema in parts_of(branch) for branch in branches_of(schema))

    def _add_unions(self, node: Node, schema: Element, within: _Within) -> None:
        for keyword in ("oneOf", "anyOf"):
            if not (written := schema.written(keyword).items()):
                continue
            branches = [
                self._tagged(_as_node(self._convert(b, within)), b.resolved(), schema)
                for b in written
            ]
            is_exclusive = keyword == "oneOf" and _exclude_each_other(written)
            union = "oneOf" if is_exclusive and not tag_key(schema) else "anyOf"
            if union in node:
                node["allOf"] = [{union: branches}]
            else:
                node[union] = branches

    def _heirs(self, schema: Element) -> list[Node]:
        """The variants of a schema that has a discriminator, and lists none itself."""
        if not schema.get("discriminator") or branches_of(schema):
            return []
        return [
            self._tagged(self._reference(heir, as_base=heir == schema), heir, schema)
            for heir in self._families.variants(schema)
        ]

    def _tagged(self, branch: Node, variant: Element, union: Element) -> Node:
        """The branch, with the value of the discriminator that selects it."""
        if not (key := tag_key(union)):
            return branch
        tags = self._families.variants(union).get(variant) or [
            variant.text("x-discriminator-value")
            or variant.text("x-ms-discriminator-value")
            or schema_name(variant)
            or ""
        ]
        rules = [
            part
            for name, member in declarations(variant)
            if name == key
            for part in parts_of(member)
        ]
        if key in read_only_keys(variant) or not all(_admits(r, tags) for r in rules):
            return branch
        # Even a tag with a default has to be sent: the service chooses the variant by it.
        required = {"required": [*dict.fromkeys([*branch.get("required", ()), key])]}
        if any(_is_constant(rule) for rule in rules):
            is_required = any(key in required_keys(p) for p in parts_of(variant))
            return branch if is_required else branch | required
        if tags == [""]:
            return branch
        properties = branch.get("properties", {}) | {key: {"enum": tags}}
        return branch | required | {"properties": properties}

    def _reference(self, target: Element, *, as_base: bool = False) -> Node:
        if not schema_name(target) and _is_slight(target):
            return _as_node(self._convert(target))
        return self._library.reference(
            target,
            "Base" if as_base else "",
            lambda: _as_node(self._convert(target, as_base=as_base)),
        )


def _is_slight(schema: Element) -> bool:
    """Whether it reads better as a copy than as a reference."""
    if schema.get("properties"):
        return False
    text = compact(schema.value)
    return len(text) <= _COPIED and '"$ref"' not in text


def _as_node(schema: Subschema) -> Node:
    return schema if isinstance(schema, dict) else {} if schema else {"not": {}}


def _open(node: Node) -> None:
    """The build closes the whole object all the same."""
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]


def _allow_null(node: Node, *, is_branch: bool) -> None:
    rules = node.keys() - ANNOTATIONS
    if is_branch and not rules:  # how OpenAPI 3.0 makes a reference nullable
        node["type"] = "null"
    elif rules == {"anyOf"}:
        node["anyOf"].append({"type": "null"})
    elif "null" not in node.get("type", ()):
        allow_null(node)


def _is_constant(rule: Element) -> bool:
    return bool(rule.written("const")) or len(rule.written("enum").items()) == 1


def _admits(rule: Element, tags: Collection[str]) -> bool:
    listed = [item.value for item in rule.written("enum").items()]
    is_text = "string" in (keywords.types_of(rule) or ["string"])
    return is_text and (not listed or all(tag in listed for tag in tags))


def _exclude_each_other(branches: list[Element]) -> bool:
    """Whether each branch requires a key that no other does.

    Elsewhere `oneOf` either means the same as `anyOf`, or has branches that overlap by
    mistake, and would refuse calls that the service takes.
    """
    required = [
        {key for part in parts_of(branch) for key in required_keys(part)}
        - read_only_keys(branch)
        for branch in branches
    ]
    owners = Counter(key for keys in required for key in keys)
    return all(any(owners[key] == 1 for key in keys) for keys in required)
