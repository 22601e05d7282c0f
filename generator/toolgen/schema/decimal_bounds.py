"""Bounds that a condition puts on a decimal string, as in `not: {minimum: 5}`.

JSON Schema lets any string pass a bound, and a condition is judged apart from the schema
around it. So `format: decimal` has to be repeated beside such a bound.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from toolgen.runtime.schema.decimals import DECIMAL, bounds_of
from toolgen.runtime.schema.keywords import Node, Subschema, subschemas, walk
from toolgen.runtime.schema.view import Schema, SchemaView
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Reporter

_CONDITIONS = ("anyOf", "dependentSchemas", "else", "if", "not", "oneOf", "then")


def with_formats_repeated(flat: Flat, report: Reporter) -> Flat:
    """A bound that judges other values too cannot be given the format, and is an error."""
    schema = flat.schema
    if not schema.has_decimals:
        return flat
    bounded: dict[int, Node] = {}
    judged: dict[int, list[SchemaView]] = defaultdict(list)
    for node, value in _under_conditions(schema):
        own = schema.view([node])
        if "string" in own.types and bounds_of(own.parts):
            bounded[id(node)] = node
            judged[id(node)] += value.alternatives("string") or [value]
    lacking = []
    for key, node in bounded.items():
        if not any(v.is_decimal and "string" in v.types for v in judged[key]):
            continue
        if all(v.is_decimal for v in judged[key]) and "format" not in node:
            lacking.append(node)
        else:
            report.add(
                flat.origins[key],
                "unclear-bound",
                "this bound applies to a decimal string, and also to values that are not decimals",
                "Give the decimal a bound of its own, with `format: decimal` beside it. "
                "Give the other one a `type` that leaves out strings.",
            )
    if not lacking:
        return flat
    for node in lacking:
        node["format"] = DECIMAL
    # The old views remember the document as it was.
    fresh = Schema(schema.document, closed=schema.closed, is_call=schema.is_call)
    return replace(flat, schema=fresh)


def _under_conditions(schema: Schema) -> Iterator[tuple[Node, SchemaView]]:
    """Each schema within a condition that lacks the format, with each value that it judges."""
    decimals = (n for _, n in walk(schema.document) if n.get("format") == DECIMAL)
    pending: list[tuple[Subschema, SchemaView, bool]] = [
        (node, schema.view([node]), False) for node in (schema.document, *decimals)
    ]
    seen = set()
    while pending:
        node, value, is_conditional = pending.pop()
        if not isinstance(node, dict) or (id(node), value, is_conditional) in seen:
            continue
        seen.add((id(node), value, is_conditional))
        own = schema.view([node])
        if own.is_decimal:
            value = own
        elif is_conditional:
            yield node, value
        for inner, member in _members(own, value):
            pending += [(head, member, is_conditional) for head in inner.heads]
        for part in own.parts:
            for (keyword, *_), held in subschemas(part):
                if keyword in _CONDITIONS:
                    pending.append((held, value, True))
                elif keyword == "contains":
                    arrays = value.alternatives("array")
                    items = (item for a in arrays for item in (*a.prefix, a.items))
                    pending += [(held, item, True) for item in items]


def _members(
    own: SchemaView, value: SchemaView
) -> Iterator[tuple[SchemaView, SchemaView]]:
    """What `own` says of each member of `value`, with that member's view."""
    for holder in value.alternatives("object"):
        for key in own.properties | holder.properties:
            yield own.child(key), holder.child(key)
        yield own.others, holder.others
        ours, theirs = _by_pattern(own), _by_pattern(holder)
        # Patterns that are not the same may still match the same key.
        for pattern, inner in ours.items():
            rivals = [*theirs.values(), holder.others]
            for member in [theirs[pattern]] if pattern in theirs else rivals:
                yield inner, member
        for pattern in theirs.keys() - ours.keys():
            yield own.others, theirs[pattern]
    for holder in value.alternatives("array"):
        for index in range(max(len(own.prefix), len(holder.prefix)) + 1):
            yield own.item(index), holder.item(index)


def _by_pattern(view: SchemaView) -> dict[str, SchemaView]:
    held = view.all("patternProperties")
    return {
        pattern: view.schema.view(each[pattern] for each in held if pattern in each)
        for pattern in view.patterns
    }
