"""Set reasoning about schemas. jsonschema-rs marks it experimental, so it stays here."""

from __future__ import annotations

from functools import lru_cache

import jsonschema_rs
from jsonschema_rs import canonical

from toolgen.runtime.core.jsontext import compact, exact_copy, number_of, read_numbers
from toolgen.runtime.schema.decimals import DECIMAL, DECIMAL_PATTERN
from toolgen.runtime.schema.encodings import with_encodings_as_patterns
from toolgen.runtime.schema.keywords import Node, walk
from toolgen.runtime.schema.patterns import rewrite_patterns, with_plain_classes

#: Older releases cannot reason about sets, or prove less.
NEEDS = {"jsonschema_rs": "jsonschema-rs>=0.68,<0.69"}


def covers(wide: Node, narrow: Node) -> bool:
    """Whether `wide` is proven to accept every value that `narrow` accepts."""
    try:
        return _model(wide).covers(_model(narrow)) == canonical.Containment.YES
    except canonical.CanonicalizationError:
        return False


def is_empty(schema: Node) -> bool:
    """Whether `schema` is proven to accept nothing."""
    try:
        return _model(schema).satisfiability() == canonical.Satisfiability.NO
    except canonical.CanonicalizationError:
        return False


def difference(kept: Node, removed: Node) -> Node | None:
    """A schema without references for what only `kept` accepts, if there is one."""
    try:
        rest = _model(kept).subtract(_model(removed)).to_json_schema()
    except canonical.CanonicalizationError:
        return None
    is_plain = isinstance(rest, dict) and '"$ref"' not in compact(rest)
    return exact_copy(rest) if is_plain else None


def spelling(value: object) -> str:
    """The same text for JSON values that are equal."""
    return canonical.json.to_string(value)


def _model(schema: Node) -> jsonschema_rs.CanonicalSchema:
    return _model_of_text(compact(with_encodings_as_patterns(schema)))


@lru_cache(maxsize=1024)
def _model_of_text(text: str) -> jsonschema_rs.CanonicalSchema:
    schema = read_numbers(text, number_of)
    for _, node in [*walk(schema)]:
        if node.get("format") == DECIMAL:
            del node["format"]
            node.setdefault("allOf", []).append({"pattern": DECIMAL_PATTERN})
        rewrite_patterns(node, with_plain_classes)
    return jsonschema_rs.canonicalize(
        schema,
        draft=jsonschema_rs.Draft202012,
        validate_formats=True,
        offline=True,
    )
