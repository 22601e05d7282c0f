"""A schema in the plain form that every dialect starts from.

References are inlined, `allOf` is merged and each node has one type or is a union.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from ..core.wording import unique
from ..schema.decimals import DECIMAL, bounds_of
from ..schema.jsontypes import ALL_TYPES, type_name
from ..schema.keywords import ANNOTATIONS, CONSTRAINTS, local_ref, walk
from ..schema.phrases import constraints_of, kinds_of, phrase
from ..schema.view import Schema, SchemaView

#: A schema of more nodes than this is not inlined a second time.
_INLINE_LIMIT = 200
_KEYWORDS = [keyword for keywords in CONSTRAINTS.values() for keyword in keywords]
_LOWER_BOUNDS = {k for k in _KEYWORDS if k.startswith(("min", "exclusiveMin"))}
_UPPER_BOUNDS = {k for k in _KEYWORDS if k.startswith(("max", "exclusiveMax"))}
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


class Outlined(Protocol):
    root: Outline
    defs: dict[str, Outline]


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

    def _root(self, view: SchemaView) -> Outline:
        if self._is_input:
            return replace(self._object(view), annotations=_annotations(view))
        outline = self._of(view)
        return self.defs[outline.ref] if outline.ref else outline

    def _of(self, view: SchemaView) -> Outline:
        meaningful = (part for part in view.parts if _says_something(part))
        key = (tuple(map(id, meaningful)), view.settled)
        body = self._finished.get(key)
        if key in self._unfinished or (body and body.size > _INLINE_LIMIT):
            self._name(key, view)
        elif body is None:
            self._unfinished.add(key)
            body = self._finished[key] = self._body(view)
            self._unfinished.remove(key)
        if body and key in self._names:
            self.defs[self._names[key]] = body
        if body is None or key in self._names:
            body = Outline(ref=self._names[key])
        nullable = "null" in view.types and view.is_valid(None)
        annotations = body.annotations | _annotations(view)
        return replace(body, annotations=annotations, nullable=nullable)

    def _name(self, key: object, view: SchemaView) -> None:
        if key not in self._names:
            written = (self._def_names.get(id(part)) for part in view.parts)
            name = next(filter(None, written), "Node")
            self._names[key] = unique(name, {*self._names.values()}.__contains__, "_")

    def _body(self, view: SchemaView) -> Outline:
        if view.values:
            return _union([_listed(view, kind) for kind in kinds_of(view)])
        unions = [fork for fork in view.forks if fork.is_union]
        if len(unions) == 1:
            branches = [self._of(branch) for branch in view.branches if branch.types]
            shared = _annotations(view)
            for branch in branches:
                own = branch.annotations.items()
                branch.annotations = {k: v for k, v in own if shared.get(k, own) != v}
            return _union(branches)
        kinds = kinds_of(view)
        if view.types == ALL_TYPES:
            # Models guess badly at untyped values, so the keywords name the type.
            kinds = [k for k in kinds if self._is_input and _speaks_of(view, k)]
        return _union([self._typed(view, kind) for kind in kinds] or [_ruled(view)])

    def _typed(self, view: SchemaView, kind: str) -> Outline:
        if kind == "object":
            return self._object(view)
        outline = _ruled(view, kind)
        if kind == "array":
            outline.prefix = [self._of(item) for item in view.prefix]
            outline.items = self._of(view.items)
            if not view.items.types:
                _add(outline, "maxItems", len(view.prefix))
            outline.size += sum(o.size for o in (*outline.prefix, outline.items))
        return outline

    def _object(self, view: SchemaView) -> Outline:
        outline = _ruled(view, "object")
        for key, child in view.possible_properties.items():
            if child.types:
                member = outline.properties[key] = self._of(child)
                if key not in view.properties:  # only some branches have the default
                    member.annotations.pop("default", None)
        outline.required = [key for key in view.required if key in outline.properties]
        for held in view.all("patternProperties"):
            for pattern, schema in held.items():
                outline.patterns[pattern] = self._of(view.schema.view([schema]))
        if view.others.types:
            outline.others = self._of(view.others)
        elif view.may_have_others and not view.patterns:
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


def _speaks_of(view: SchemaView, kind: str) -> bool:
    if view.is_decimal and kind == "number":
        return True
    return any(map(view.has, (*CONSTRAINTS[kind], *_MEMBER_KEYWORDS.get(kind, ()))))


def _annotations(view: SchemaView) -> dict[str, Any]:
    found = {key: view.first(key) for key in _SHOWN_ANNOTATIONS if view.has(key)}
    # A use of a shared type and the type itself each have something to say.
    if descriptions := [
        text for text in dict.fromkeys(view.all("description")) if text
    ]:
        found["description"] = " ".join(descriptions)
    return found


def _listed(view: SchemaView, kind: str) -> Outline:
    if kind == "null":
        return Outline(kind)
    fitting = {"integer", "number"} if kind == "number" else {kind}
    values = [value for value in view.values or () if type_name(value) in fitting]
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


def _ruled(view: SchemaView, kind: str | None = None) -> Outline:
    """An outline with the view's constraints and conditions, but no members yet."""
    outline = Outline(kind)
    for keyword, value in constraints_of(view, kind) if kind else ():
        if (keyword, value) == ("format", DECIMAL):  # no provider knows it
            demands = [(keyword, value), *bounds_of(view.parts)]
            outline.notes += [phrase(*demand) for demand in demands]
        elif keyword != "contains":
            _add(outline, keyword, value)
    open_forks = {fork.id for fork in view.forks}
    for part in view.parts:
        groups = [("not",), ("if", "then", "else"), ("dependentSchemas",)]
        groups += [(k,) for k in ("anyOf", "oneOf") if (id(part), k) in open_forks]
        groups += (
            [("contains", "minContains", "maxContains")] if kind == "array" else []
        )
        for group in groups:
            if group[0] in part and (part.get("if") is not True or group[0] != "if"):
                rule = {keyword: part[keyword] for keyword in group if keyword in part}
                _add(outline, "allOf", [view.schema.standalone(rule)])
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
