"""A schema as written, in any draft and across files, to one 2020-12 document."""

import graphlib
import re
from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from toolgen.findings import FindingError
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.keywords import (
    ANNOTATIONS,
    CONSTRAINTS,
    DEFS,
    Node,
    Subschema,
    in_place,
    local_ref,
    subschemas,
    walk,
)
from toolgen.runtime.schema.patterns import rewrite_patterns
from toolgen.runtime.schema.view import Schema, SchemaView
from toolgen.schema.decimals import restore_digits, without_decimal_formats
from toolgen.schema.patterns import unicode_form
from toolgen.schema.references import Resolver, Resource, UnresolvedError
from toolgen.schema.vocabulary import (
    COUNTS,
    EXCLUSIVE_BOUNDS,
    Draft,
    draft_named,
    flaw_in,
    foreign_pattern,
    impossible,
    meant_keyword,
    patterns_in,
    slow_pattern,
)
from toolgen.sources.documents import Origin, Reporter
from toolgen.sources.folder import SCHEMA_KEYS, is_shared

SHARED_DEPTH = 2
_MANY_SHARED_NODES = 150
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_CONTAINERS = ("$defs", "definitions")
#: What only served to find schemas, and what no reader of the result has a use for.
_SPENT = frozenset(
    {"$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor"}
    | {"$comment", "$vocabulary", "contentSchema", *_CONTAINERS}
)
#: What the older drafts take for notes, and so keep beside a `$ref`.
_NOTES = ANNOTATIONS | {"contentEncoding"}
_INESSENTIAL = _NOTES.union(CONSTRAINTS["number"], COUNTS, ["pattern"])
_METASCHEMAS = {
    Draft.D4: "http://json-schema.org/draft-04/schema#",
    Draft.D6: "http://json-schema.org/draft-06/schema#",
    Draft.D7: "http://json-schema.org/draft-07/schema#",
    Draft.D2019: "https://json-schema.org/draft/2019-09/schema",
    Draft.D2020: "https://json-schema.org/draft/2020-12/schema",
}

#: The dynamic anchors in force, outermost first.
_Scope: TypeAlias = tuple[tuple[str, Origin], ...]


@dataclass(frozen=True)
class Flat:
    """A self-contained schema that remembers where each node was written."""

    schema: Schema
    origins: dict[int, Origin]
    #: What the fingerprint is made from, which has the patterns as they were written.
    as_written: Node

    def is_beyond_reach(self, view: SchemaView, depth: int) -> bool:
        """Whether the fields of an object, `depth` keys down, go untested and unlisted.

        That is so deep within vast shared files. Otherwise every tool of a large API
        would go through nearly all of its schemas again.
        """
        shared = self._shared_nodes
        is_far = depth >= SHARED_DEPTH and len(shared) > _MANY_SHARED_NODES
        return is_far and not shared.isdisjoint(map(id, view.parts))

    @cached_property
    def _shared_nodes(self) -> set[int]:
        return {node for node, origin in self.origins.items() if is_shared(origin.file)}

    def origin(self, node: Node) -> Origin | None:
        """None for a node that a `SchemaView` made up."""
        return self.origins.get(id(node))

    def origin_of(self, view: SchemaView, keyword: str | None = None) -> Origin:
        """Where the view, or one of its keywords, was written."""
        for part in view.parts:
            if (origin := self.origin(part)) and (keyword is None or keyword in part):
                return origin.at(keyword) if keyword else origin
        return self.origin_of(view if keyword else self.schema.root)


def flatten(origin: Origin, report: Reporter, *, closed: bool = True) -> Flat | None:
    """None if the schema has errors that leave its structure in doubt."""
    return _flatten(origin, None, report, closed)


def flatten_together(origins: Sequence[Origin], report: Reporter) -> Flat | None:
    """As the items of one tuple, so that what they share is flattened once."""
    return _flatten(Origin(origins[0].file), origins, report, True)


def _flatten(
    origin: Origin, items: Sequence[Origin] | None, report: Reporter, closed: bool
) -> Flat | None:
    errors = report.errors
    flattener = _Flattener(report)
    document = flattener.run(origin, items)
    if report.errors - errors > flattener.slips:
        return None
    as_written = without_decimal_formats(_respell_patterns(document))
    restore_digits(document, flattener.origins, report.folder)
    flat = Flat(
        Schema(document, closed=closed, is_call=origin.path == ("input_schema",)),
        flattener.origins,
        as_written,
    )
    try:
        flat.schema.root.verdict(None)
    except ValueError as error:
        message = f"the schema is not valid: {str(error).splitlines()[0][:200]}"
        report.add(
            origin, "bad-schema", message, "Check it against its draft's metaschema."
        )
        return None
    return flat


def _respell_patterns(document: Node) -> Node:
    """Make each pattern valid under the `u` flag. Gives the document as it was."""
    nodes = [
        node
        for _, node in walk(document)
        if any(unicode_form(pattern) != pattern for _, pattern in patterns_in(node))
    ]
    as_written = deepcopy(document) if nodes else document
    for node in nodes:
        rewrite_patterns(node, unicode_form)
    return as_written


class _Flattener:
    def __init__(self, report: Reporter) -> None:
        self.origins: dict[int, Origin] = {}
        #: How many of the errors only cost a constraint or a note.
        self.slips = 0
        self._report = report
        self._resolver = Resolver(report)
        self._names: dict[tuple[Origin, _Scope], str] = {}
        self._taken: set[str] = set()
        self._pending: deque[tuple[Origin, _Scope]] = deque()
        self._definitions: list[Origin] = []
        self._visited: set[Origin] = set()

    def run(self, root: Origin, items: Sequence[Origin] | None) -> Node:
        document: Subschema = (
            self._schema_at(root, ())
            if items is None
            else {"prefixItems": [{"$ref": self._refer(item, ())} for item in items]}
        )
        document = document if isinstance(document, dict) else {"allOf": [document]}
        self.origins[id(document)] = root
        if defs := self._referenced():
            document["$defs"] = defs
            self._refuse_endless(defs)
        # A definition that nothing uses is checked all the same, and then left out.
        kept, self.origins = self.origins, {}
        while self._definitions:
            unused = self._definitions.pop()
            if unused not in self._visited:
                self._schema_at(unused, ())
                self._referenced()
        self.origins = kept
        return document

    def _referenced(self) -> dict[str, Subschema]:
        defs = {}
        while self._pending:
            target = self._pending.popleft()
            defs[self._names[target]] = self._schema_at(*target)
        return defs

    def _schema_at(self, origin: Origin, scope: _Scope) -> Subschema:
        self._visited.add(origin)
        written = self._report.folder.value_at(origin)
        return self._convert(written, origin, self._resolver.resource_at(origin), scope)

    def _convert(
        self, written: Subschema, origin: Origin, resource: Resource, scope: _Scope
    ) -> Subschema:
        if isinstance(written, bool):
            return written
        resource = resource.index.by_path.get(origin.path, resource)
        if resource.dynamic_anchors:
            scope = tuple(({**resource.dynamic_anchors, **dict(scope)}).items())
        node = self._sound_keywords(written, origin, resource.draft)
        for steps, inner in [*subschemas(node)]:
            keyword = str(steps[0])
            if keyword in _CONTAINERS:
                self._definitions.append(origin.at(*steps))
                continue
            converted = self._convert(inner, origin.at(*steps), resource, scope)
            if len(steps) == 1:
                node[keyword] = converted
            else:
                if node[keyword] is written[keyword]:
                    node[keyword] = written[keyword].copy()
                node[keyword][steps[1]] = converted
        targets = [
            self._target(keyword, node.pop(keyword), origin, resource, scope)
            for keyword in _REFERENCES
            if keyword in node
        ]
        if targets:
            node["$ref"] = targets[0]
        if targets[1:]:
            node["allOf"] = [
                *node.get("allOf", ()),
                *({"$ref": t} for t in targets[1:]),
            ]
        node = {
            key: value for key, value in _upgraded(node).items() if key not in _SPENT
        }
        self.origins[id(node)] = origin
        return node

    def _sound_keywords(self, written: Node, origin: Origin, draft: Draft) -> Node:
        node = {}
        for keyword, value in written.items():
            if flaw := flaw_in(written, keyword, draft):
                self._report.add(origin.at(keyword), *flaw)
                self.slips += (
                    flaw.level == "error"
                    and (meant_keyword(keyword) or keyword) in _INESSENTIAL
                )
            else:
                node[keyword] = value
        for steps, pattern in patterns_in(node):
            if flaw := foreign_pattern(pattern):
                self._report.add(origin.at(*steps), *flaw)
                self.slips += 1
        if "pattern" in node and (flaw := slow_pattern(node)):
            self._report.add(origin.at("pattern"), *flaw)
        if clash := impossible(node):
            self._report.add(origin.at(clash[0]), *clash[1])
        if draft <= Draft.D7 and "$ref" in node:
            for keyword in sorted(node.keys() - _NOTES - _SPENT - {"$ref", "type"}):
                message = f"this draft ignores `{keyword}` beside `$ref`"
                hint = "Put the `$ref` inside `allOf`, or remove `$schema`."
                self._report.add(
                    origin.at(keyword), "ignored-keyword", message, hint, "warning"
                )
            return {
                k: v for k, v in node.items() if k in _NOTES | _SPENT or k == "$ref"
            }
        return node

    def _target(
        self, keyword: str, ref: str, origin: Origin, resource: Resource, scope: _Scope
    ) -> str:
        try:
            target = self._resolver.resolve(ref, resource)
        except UnresolvedError as error:
            if draft := draft_named(ref):
                return _METASCHEMAS[draft]  # jsonschema-rs has these built in
            self._report.add(origin.at(keyword), "bad-ref", error.message, error.hint)
            return ref
        except FindingError as error:
            self._report.include(error.finding)
            return ref
        anchor = ref.partition("#")[2]
        if (
            keyword != "$ref"
            and anchor in self._resolver.resource_at(target).dynamic_anchors
        ):
            target = dict(scope).get(anchor, target)
        return self._refer(target, scope)

    def _refer(self, target: Origin, scope: _Scope) -> str:
        if (target, scope) not in self._names:
            name = unique(name_of(target), self._taken.__contains__)
            self._names[target, scope] = name
            self._taken.add(name)
            self._pending.append((target, scope))
        return DEFS + self._names[target, scope]

    def _refuse_endless(self, defs: dict[str, Subschema]) -> None:
        """A reference may recur only by way of a property or an item."""
        leads_to = {
            name: [ref for node in in_place(schema) if (ref := local_ref(node))]
            for name, schema in defs.items()
        }
        try:
            graphlib.TopologicalSorter(leads_to).prepare()
        except graphlib.CycleError as error:
            name = error.args[1][0]
            message = f"`{name}` refers to itself without ever reaching a value"
            hint = "Recur only inside `properties` or `items`."
            self._report.add(self.origins[id(defs[name])], "ref-cycle", message, hint)


def name_of(origin: Origin) -> str:
    """A name for the schema at `origin`, from its key or its file."""
    keys = [str(step) for step in origin.path if isinstance(step, str)]
    name = keys[-1] if keys else PurePosixPath(origin.file).stem
    if len(origin.path) == 1 and name in SCHEMA_KEYS:
        return "Root"
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "Type"


def _upgraded(node: dict[str, Any]) -> Node:
    """The 2020-12 spelling of what earlier drafts wrote in another way."""
    if "required" in node:
        node["required"] = [*dict.fromkeys(node["required"])]
    node |= {key: int(node[key]) for key in node if key in COUNTS}  # 1.0 is a count too
    rest = node.pop("additionalItems", True)
    if isinstance(node.get("items"), list):
        leading, node["items"] = node["items"], rest
        node |= {"prefixItems": leading} if leading else {}
    for key, needed in node.pop("dependencies", {}).items():
        keyword = (
            "dependentRequired" if isinstance(needed, list) else "dependentSchemas"
        )
        node[keyword] = {**node.get(keyword, {}), key: needed}
    upgrade_bounds(node)
    return node


def upgrade_bounds(node: Node) -> None:
    for exclusive, bound in EXCLUSIVE_BOUNDS.items():
        if (
            isinstance(node.get(exclusive), bool)
            and node.pop(exclusive)
            and bound in node
        ):
            node[exclusive] = node.pop(bound)
