"""Checking the defaults and examples inside a schema."""

from collections.abc import Iterator
from typing import Any

from toolgen.runtime.core.jsontext import UnreadableError, compact
from toolgen.runtime.schema.keywords import Subschema, in_place, walk
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Origin, Reporter


def check_defaults(flat: Flat, report: Reporter) -> None:
    schema = flat.schema
    faults: dict[Origin, tuple[str, str, str]] = {}
    for _, node in walk(schema.document):
        origin = flat.origin(node)
        if origin and ("default" in node or "examples" in node):
            view = schema.view([node])
            examples = enumerate(node.get("examples", ()))
            values = {origin.at("examples", index): held for index, held in examples}
            if "default" in node:
                values[origin.at("default")] = node["default"]
            for place, value in values.items():
                if not view.is_valid(value):
                    faults[place] = _fault(view, value, place)
    selecting: set[tuple[SchemaView, str]] = set()
    for view in reachable(schema.root) if schema.has_defaults else ():
        selecting.update(_selecting_defaults(view))
        for key, default in view.defaults.items():
            child = view.properties[key]
            if (view, key) not in selecting and _hint_for(child, default):
                place = flat.origin_of(child, "default")
                faults[place] = _fault(child, default, place)
        for child, key, keyword in _tested_defaults(view):
            faults[flat.origin_of(child, "default")] = (
                "tested-default",
                f"`{keyword}` tests whether `{key}` is present, and its default makes it always so",
                "Remove the default, or state the rule as a `check` precondition.",
            )
    for place, fault in faults.items():
        report.add(place, *fault)


def reachable(root: SchemaView) -> Iterator[SchemaView]:
    """Each view that a value can meet, leaving conditions open."""
    seen = {root}
    pending = [root]
    while pending:
        view = pending.pop()
        yield view
        inner = [*view.properties.values(), *view.prefix, view.items, view.others]
        if view.forks:
            inner += view.alternatives("object") + view.alternatives("array")
        fresh = [
            child for child in dict.fromkeys(inner) if child not in seen and child.parts
        ]
        seen.update(fresh)
        pending += reversed(fresh)


def _selecting_defaults(view: SchemaView) -> Iterator[tuple[SchemaView, str]]:
    """A default beside a union need suit only one branch, which it then selects."""
    branches = view.alternatives("object")
    is_call = view is view.schema.root and view.schema.is_call
    if is_call or not view.tag:  # or else each branch is a class, with that default
        for key, default in view.defaults.items():
            if any(branch.child(key).is_valid(default) for branch in branches):
                yield from ((b, key) for b in branches if len(branches) > 1)


def _hint_for(view: SchemaView, value: Any) -> str | None:
    try:
        problems = normalize(view, value).problems
    except UnreadableError:
        return "Its own defaults nest without end, or past the limits of a call; remove one."
    return problems[0].hint.replace("Send", "Write", 1) if problems else None


def _fault(view: SchemaView, value: Any, place: Origin) -> tuple[str, str, str]:
    what = "default" if place.path[-1] == "default" else "example"
    hint = _hint_for(view, value) or ""
    if value is None and what == "default":
        hint = 'Remove the default. Add "null" to the type only if leaving the field out is to mean null.'
    message = f"the {what} {compact(value)[:80]} breaks its own schema"
    return f"bad-{what}", message, hint


def _tested_defaults(view: SchemaView) -> Iterator[tuple[SchemaView, str, str]]:
    tests: list[tuple[str, Subschema]] = [("not", held) for held in view.all("not")]
    tested = {key: "dependentRequired" for pair in view.dependencies for key in pair}
    for fork in view.forks:
        if not fork.is_union:
            tests.append((fork.keyword, fork.options[0][0]))
        elif fork.keyword == "oneOf" and not view.tag:
            objects = [
                option for option in view.options(fork) if "object" in option.types
            ]
            tests += [
                ("oneOf", h) for option in objects for h in option.heads if objects[1:]
            ]
    for keyword, test in tests:
        for node in in_place(test, view.schema.defs):
            tested |= dict.fromkeys(node.get("required", ()), keyword)
    for holder in (view, *view.conditional) if tested else ():
        for key in holder.defaults:
            if key in tested and key not in view.required:
                yield holder.properties[key], key, tested[key]
