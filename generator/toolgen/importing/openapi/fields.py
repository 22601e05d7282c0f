"""A body's schema as a flat set of fields, which can then stand beside the parameters."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolgen.importing.openapi.prose import joined
from toolgen.runtime.core.jsontext import compact, fresh_copy, identity
from toolgen.runtime.core.wording import shortlist
from toolgen.runtime.schema.keywords import ANNOTATIONS, Node, Subschema, in_place

#: These speak only of the keys that they name, so they still hold beside parameters.
_CONDITIONS = (
    ("not",),
    ("if", "then", "else"),
    ("dependentRequired",),
    ("dependentSchemas",),
)
#: With one of these, a body is not a set of named fields.
_NOT_FIELDS = ("enum", "const", "items", "patternProperties", "propertyNames")
#: Past these, a body stays whole, where it can refer to what it would have to repeat.
_MAX_DEPTH = 24
_MAX_RULE_CHARACTERS = 20_000


class NotFieldsError(Exception):
    """The schema allows something other than an object with named fields."""


@dataclass
class Fields:
    properties: dict[str, Subschema] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    #: Unions and conditions over the fields.
    rules: list[Node] = field(default_factory=list)
    #: What other keys may hold. None if the schema does not say.
    others: Subschema | None = None
    #: False for an object that takes any keys, or any value at all.
    is_described: bool = False

    def add(self, other: "Fields") -> None:
        for key, schema in other.properties.items():
            self.properties[key] = _both(self.properties.get(key, True), schema)
        self.required = [*dict.fromkeys(self.required + other.required)]
        self.rules += other.rules
        self.others = other.others if self.others is None else self.others
        self.is_described |= other.is_described

    def rename(self, names: Mapping[str, str]) -> None:
        """In the rules only. The caller gives the properties their names."""
        self.rules = fresh_copy(self.rules)
        for node in (node for rule in self.rules for node in in_place(rule)):
            for keyword in node.keys() & {"properties", "dependentSchemas"}:
                held = node[keyword].items()
                node[keyword] = {names.get(key, key): member for key, member in held}
            if "required" in node:
                node["required"] = [names.get(key, key) for key in node["required"]]
            if "dependentRequired" in node:
                node["dependentRequired"] = {
                    names.get(key, key): [names.get(other, other) for other in others]
                    for key, others in node["dependentRequired"].items()
                }


class Spreader:
    """Spreads one body. Each shared schema is read once, however often it is used."""

    def __init__(self, target_of: Callable[[Node], Node]) -> None:
        self._target_of = target_of
        self._known: dict[str, Fields] = {}

    def fields_of(self, schema: Node, depth: int = 0) -> Fields:
        """Raises `NotFieldsError`. A body is never sent as null, so that is passed over."""
        kinds = schema.get("type", ["object"])
        kinds = {kinds} if isinstance(kinds, str) else {*kinds}
        if kinds - {"null"} != {"object"} or depth > _MAX_DEPTH:
            raise NotFieldsError
        if not schema.keys().isdisjoint(_NOT_FIELDS):
            raise NotFieldsError
        fields = Fields()
        if ref := schema.get("$ref"):
            if ref not in self._known:
                self._known[ref] = self.fields_of(self._target_of(schema), depth + 1)
            fields.add(self._known[ref])
        for part in schema.get("allOf", ()):
            fields.add(self.fields_of(part, depth + 1))
        fields.add(_own_fields(schema))
        for keyword in ("oneOf", "anyOf"):
            if branches := [
                b for b in schema.get(keyword, ()) if b.get("type") != "null"
            ]:
                options = [self.fields_of(branch, depth + 1) for branch in branches]
                fields.add(_either(keyword, options, fields))
        fields.rules = _distinct(fields.rules)
        if len(compact(fields.rules)) > _MAX_RULE_CHARACTERS:
            raise NotFieldsError
        return fields


def _own_fields(schema: Node) -> Fields:
    others = schema.get("additionalProperties")
    return Fields(
        dict(schema.get("properties", {})),
        [*schema.get("required", ())],
        [
            {keyword: schema[keyword] for keyword in group if keyword in schema}
            for group in _CONDITIONS
            if group[0] in schema
        ],
        others,
        "properties" in schema or "required" in schema or others is False,
    )


def _either(keyword: str, options: list[Fields], common: Fields) -> Fields:
    """Every option's fields, and a union of only what tells the options apart."""
    if len(options) == 1:
        return options[0]
    if not all(option.is_described or common.is_described for option in options):
        raise NotFieldsError
    forms: dict[str, list[Subschema]] = {}
    for option in options:
        for key, schema in option.properties.items():
            forms.setdefault(key, []).append(schema)
    merged = Fields(
        {
            key: _any_of(held)
            for key, held in forms.items()
            if key not in common.properties
        },
        [k for k in options[0].required if all(k in o.required for o in options)],
        others=next((option.others for option in options if option.others), None),
        is_described=True,
    )
    tag = _tag_of(options)
    if tag:
        _say_whose(merged.properties, options, tag)
    stated = merged.properties | common.properties
    branches = [_particulars(option, stated, merged.required) for option in options]
    # Closed options exclude each other by their keys, which now stand side by side.
    is_exclusive = keyword == "oneOf" and all(o.others is not False for o in options)
    if tag:
        branches = _with_plain_tags_joined(branches, tag)
    if all(branches) and (len(branches) > 1 or not tag):
        branches = branches if is_exclusive else _distinct(branches)
        merged.rules = [{"oneOf" if is_exclusive else "anyOf": branches}]
    return merged


def _tag_of(options: list[Fields]) -> str | None:
    """The key whose listed values tell the options apart."""
    for key in options[0].required:
        listings = [_listed(_rules_of(o.properties.get(key, True))) for o in options]
        is_needed = all(key in option.required for option in options)
        if is_needed and all(listings) and len(_distinct(listings)) == len(options):
            return key
    return None


def _say_whose(
    properties: dict[str, Subschema], options: list[Fields], tag: str
) -> None:
    """Side by side, the fields no longer show which option each belongs to."""
    for key, schema in properties.items():
        owners = [option for option in options if key in option.properties]
        if len(owners) < len(options) and isinstance(schema, dict):
            tags = (v for o in owners for v in _listed(_rules_of(o.properties[tag])))
            words = f"For `{tag}` {shortlist([*map(compact, _distinct(tags))])}."
            described = {"description": joined(schema.get("description"), words)}
            properties[key] = described | schema | described


def _with_plain_tags_joined(branches: list[Node], tag: str) -> list[Node]:
    """One branch for all the options that differ in nothing but their tag."""
    plain = [
        b for b in branches if [*b] == ["properties"] and [*b["properties"]] == [tag]
    ]
    if len(plain) < 2:
        return branches
    tags = _any_of([branch["properties"][tag] for branch in plain])
    return [{"properties": {tag: tags}}, *(b for b in branches if b not in plain)]


def _particulars(
    option: Fields, stated: Mapping[str, Subschema], required: list[str]
) -> Node:
    differing = {
        key: _rules_of(schema)
        for key, schema in option.properties.items()
        if _rules_of(schema) not in (_rules_of(stated[key]), {})
    }
    branch = {
        "required": [key for key in option.required if key not in required],
        "properties": differing,
        "allOf": option.rules,
    }
    return {keyword: held for keyword, held in branch.items() if held}


def _rules_of(schema: Subschema) -> Any:
    if isinstance(schema, bool):
        return schema and {}
    return {key: value for key, value in schema.items() if key not in ANNOTATIONS}


def _distinct(values: Iterable[Any]) -> list[Any]:
    return [*{identity(value): value for value in values}.values()]


def _any_of(schemas: list[Subschema]) -> Subschema:
    first = schemas[0]
    forms = _distinct(map(_rules_of, schemas))
    if len(forms) == 1 or not isinstance(first, dict):
        return first if len(forms) == 1 else {"anyOf": forms}
    texts = _distinct(s.get("description") for s in schemas if isinstance(s, dict))
    described = {"description": texts[0]} if len(texts) == 1 and texts[0] else {}
    listings = [_listed(form) for form in forms]
    if all(listings):
        return described | {"enum": _distinct(v for each in listings for v in each)}
    return described | {"anyOf": forms if described else _distinct(schemas)}


def _listed(rules: Subschema) -> list[Any]:
    if isinstance(rules, bool) or not rules.keys() <= {"type", "enum", "const"}:
        return []
    return [rules["const"]] if "const" in rules else rules.get("enum", [])


def _both(first: Subschema, second: Subschema) -> Subschema:
    """One schema where that is plain to see, as when the second only narrows an `enum`."""
    if isinstance(first, bool) or isinstance(second, bool):
        return first and second if isinstance(first, bool) else second and first
    clashes = {k for k in first.keys() & second.keys() if first[k] != second[k]}
    if "enum" in clashes and all(value in first["enum"] for value in second["enum"]):
        clashes.remove("enum")
    has_members = any("additionalProperties" in schema for schema in (first, second))
    if clashes <= ANNOTATIONS and not (has_members and first != second):
        return first | second
    return {"allOf": [first, second]}
