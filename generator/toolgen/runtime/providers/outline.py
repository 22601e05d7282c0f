"""A schema in the plain form that every dialect starts from.

References are inlined, `allOf` is merged and each node has one type or is a union.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from ..jsontypes import ALL_TYPES, type_name
from ..keywords import ANNOTATIONS, CONSTRAINTS, local_ref, walk
from ..phrases import constraints_of, kinds_of, phrase
from ..sites import Schema, Site

#: A schema of more nodes than this is not inlined a second time.
_INLINE_LIMIT = 200
_LOWER_BOUNDS = {
    "minimum",
    "exclusiveMinimum",
    "minLength",
    "minItems",
    "minProperties",
}
_UPPER_BOUNDS = {
    "maximum",
    "exclusiveMaximum",
    "maxLength",
    "maxItems",
    "maxProperties",
}
_SHOWN_ANNOTATIONS = ("description", "title", "default", "examples", "deprecated")
_MEMBER_KEYWORDS = {
    "object": ("properties", "required", "additionalProperties", "patternProperties"),
    "array": ("items", "prefixItems"),
}


@dataclass
class Outline:
    #: None for a union, a reference, or any value at all.
    type: str | None = None
    annotations: dict[str, Any] = field(default_factory=dict)
    #: Constraints as written. A dialect keeps each one or puts it into words.
    keywords: dict[str, Any] = field(default_factory=dict)
    #: Constraints that can only be put into words.
    notes: list[str] = field(default_factory=list)
    branches: list[Outline] = field(default_factory=list)
    ref: str | None = None
    properties: dict[str, Outline] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    patterns: dict[str, Outline] = field(default_factory=dict)
    #: What other keys hold; None if the object is closed.
    others: Outline | None = None
    prefix: list[Outline] = field(default_factory=list)
    items: Outline | None = None
    nullable: bool = False
    size: int = 1


class Outliner:
    """Outlines one schema. `defs` holds what recursion or size keeps from inlining."""

    def __init__(self, schema: Schema) -> None:
        self._is_input = schema.is_call
        self._finished: dict[object, Outline] = {}
        self._unfinished: set[object] = set()
        self._names: dict[object, str] = {}
        self._def_names = {id(node): name for name, node in schema.defs.items()}
        self.defs: dict[str, Outline] = {}
        self.root = self._root(schema.root)
        if self.defs:
            # Now that they are known, their first uses need not be inlined either.
            self._finished.clear()
            self.root = self._root(schema.root)

    def _root(self, site: Site) -> Outline:
        if self._is_input:
            return replace(self._object(site), annotations=_annotations(site))
        outline = self._of(site)
        return self.defs[outline.ref] if outline.ref else outline

    def _of(self, site: Site) -> Outline:
        meaningful = (part for part in site.parts if _says_something(part))
        key = (tuple(map(id, meaningful)), site.settled)
        body = self._finished.get(key)
        if key in self._unfinished or (body and body.size > _INLINE_LIMIT):
            self._name(key, site)
        elif body is None:
            self._unfinished.add(key)
            body = self._finished[key] = self._body(site)
            self._unfinished.remove(key)
        if body and key in self._names:
            self.defs[self._names[key]] = body
        if body is None or key in self._names:
            body = Outline(ref=self._names[key])
        nullable = "null" in site.types and site.is_valid(None)
        annotations = body.annotations | _annotations(site)
        return replace(body, annotations=annotations, nullable=nullable)

    def _name(self, key: object, site: Site) -> None:
        if key not in self._names:
            written = (self._def_names.get(id(part)) for part in site.parts)
            name = next(filter(None, written), "Node")
            taken = name in self._names.values()
            self._names[key] = f"{name}_{len(self._names)}" if taken else name

    def _body(self, site: Site) -> Outline:
        if site.values:
            return _union([_listed(site, kind) for kind in kinds_of(site)])
        unions = [fork for fork in site.forks if fork.is_union]
        if len(unions) == 1:
            branches = [self._of(branch) for branch in site.branches if branch.types]
            shared = _annotations(site)
            for branch in branches:
                own = branch.annotations.items()
                branch.annotations = {k: v for k, v in own if shared.get(k, own) != v}
            return _union(branches)
        kinds = kinds_of(site)
        if site.types == ALL_TYPES:
            # Models guess badly at untyped values, so the keywords name the type.
            kinds = [k for k in kinds if self._is_input and _speaks_of(site, k)]
        return _union([self._typed(site, kind) for kind in kinds] or [_ruled(site)])

    def _typed(self, site: Site, kind: str) -> Outline:
        if kind == "object":
            return self._object(site)
        outline = _ruled(site, kind)
        if kind == "array":
            outline.prefix = [self._of(item) for item in site.prefix]
            outline.items = self._of(site.items)
            if not site.items.types:
                _add(outline, "maxItems", len(site.prefix))
            outline.size += sum(o.size for o in (*outline.prefix, outline.items))
        return outline

    def _object(self, site: Site) -> Outline:
        outline = _ruled(site, "object")
        for key, child in site.possible_properties.items():
            if child.types:
                member = outline.properties[key] = self._of(child)
                if (
                    key not in site.properties
                ):  # its default holds only in some branches
                    member.annotations.pop("default", None)
        outline.required = [key for key in site.required if key in outline.properties]
        for held in site.all("patternProperties"):
            for pattern, schema in held.items():
                outline.patterns[pattern] = self._of(site.schema.site([schema]))
        if site.others.types:
            outline.others = self._of(site.others)
        elif site.may_have_others and not site.patterns:
            outline.others = Outline()
        inner = [
            *outline.properties.values(),
            *outline.patterns.values(),
            outline.others,
        ]
        outline.size += sum(member.size for member in inner if member)
        return outline


def _says_something(part: dict[str, Any]) -> bool:
    keywords = part.keys() - ANNOTATIONS - {"allOf", "$defs"}
    return bool(keywords - {"$ref"} if local_ref(part) is not None else keywords)


def _speaks_of(site: Site, kind: str) -> bool:
    return any(map(site.has, (*CONSTRAINTS[kind], *_MEMBER_KEYWORDS.get(kind, ()))))


def _annotations(site: Site) -> dict[str, Any]:
    found = {key: site.first(key) for key in _SHOWN_ANNOTATIONS if site.has(key)}
    # A use of a shared type and the type itself each have something to say.
    if descriptions := [
        text for text in dict.fromkeys(site.all("description")) if text
    ]:
        found["description"] = " ".join(descriptions)
    return found


def _listed(site: Site, kind: str) -> Outline:
    if kind == "null":
        return Outline(kind)
    fitting = {"integer", "number"} if kind == "number" else {kind}
    values = [value for value in site.values or () if type_name(value) in fitting]
    if kind in ("object", "array"):
        return Outline(
            kind, notes=[phrase("enum", values)], items=Outline(), others=Outline()
        )
    return Outline(kind, keywords={"enum": values})


def _union(outlines: list[Outline]) -> Outline:
    branches = [
        branch
        for outline in outlines
        if outline.keywords.get("enum") != []
        for branch in (
            outline.branches
            if outline.branches and not outline.annotations
            else [outline]
        )
    ]
    if len(branches) == 1:
        return branches[0]
    return Outline(branches=branches, size=1 + sum(branch.size for branch in branches))


def _ruled(site: Site, kind: str | None = None) -> Outline:
    """An outline with the site's constraints and conditions, but no members yet."""
    outline = Outline(kind)
    for keyword, value in constraints_of(site, kind) if kind else ():
        if keyword != "contains":
            _add(outline, keyword, value)
    open_forks = {fork.id for fork in site.forks}
    for part in site.parts:
        groups = [("not",), ("if", "then", "else"), ("dependentSchemas",)]
        groups += [(k,) for k in ("anyOf", "oneOf") if (id(part), k) in open_forks]
        groups += (
            [("contains", "minContains", "maxContains")] if kind == "array" else []
        )
        for group in groups:
            if group[0] in part and (part.get("if") is not True or group[0] != "if"):
                rule = {keyword: part[keyword] for keyword in group if keyword in part}
                _add(outline, "allOf", [site.schema.standalone(rule)])
    return outline


def _add(outline: Outline, keyword: str, value: Any) -> None:
    keywords = outline.keywords
    if keyword == "propertyNames" and any("$ref" in node for _, node in walk(value)):
        outline.notes.append(phrase(keyword, value))
    elif keyword not in keywords:
        keywords[keyword] = value
    elif keyword in _LOWER_BOUNDS | _UPPER_BOUNDS:
        tighter = max if keyword in _LOWER_BOUNDS else min
        keywords[keyword] = tighter(keywords[keyword], value)
    elif keyword == "allOf":
        keywords[keyword] = keywords[keyword] + value
    elif keywords[keyword] != value:
        outline.notes.append(phrase(keyword, value))
