"""Showing that decoding straight into a class agrees with the exact path."""

from toolgen.runtime.core.jsontext import MAX_DEPTH
from toolgen.runtime.schema.keywords import ANNOTATIONS, local_ref, walk
from toolgen.runtime.schema.view import Schema, SchemaView
from toolgen.runtime.validation.shortcut import Shortcut
from toolgen.runtime.validation.values import fits_msgspec
from toolgen.schema.shapes import Record, Shape

#: The keywords that a class carries by itself.
_CARRIED = ANNOTATIONS | {
    *("type", "enum", "const", "properties", "required", "additionalProperties"),
    *("items", "anyOf", "allOf", "$ref", "$defs"),
}
#: Keywords that can judge a value differently once its defaults are in.
_SEE_DEFAULTS = frozenset(
    {
        "maxProperties",
        "propertyNames",
        "dependentRequired",
        "uniqueItems",
        "contains",
        "not",
    }
)
_WIDE_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}

#: A keyword, and the id of the node that has it.
_Clause = tuple[int, str]


class _DoubtError(Exception):
    pass


def shortcut_for(schema: Schema, shape: Shape) -> Shortcut | None:
    """None unless the two paths can be shown to agree."""
    if schema.compares_parsed_items or schema.has_decimals:
        return None
    proof = _Proof()
    uncarried = set()
    for _, node in walk(schema.document):
        if schema.has_defaults and not _SEE_DEFAULTS.isdisjoint(node):
            return None
        is_foreign = "$ref" in node and local_ref(node) is None
        uncarried |= {
            (id(node), key) for key in node if key not in _CARRIED or is_foreign
        }
    try:
        proof.value(schema.root, shape, 1)
    except _DoubtError:
        return None
    uncarried -= proof.dates - proof.strings
    constrained = proof.constrained or bool(uncarried)
    return Shortcut(
        constrained, proof.open_ended, proof.has_times, proof.has_floats, proof.has_maps
    )


class _Proof:
    def __init__(self) -> None:
        self.constrained = self.open_ended = False
        self.has_times = self.has_floats = self.has_maps = False
        #: The `format` clauses behind a `date`, which carries them, and behind other types.
        self.dates: set[_Clause] = set()
        self.strings: set[_Clause] = set()
        self._depths: dict[tuple[SchemaView, Record], int] = {}

    def value(self, view: SchemaView, shape: Shape, depth: int) -> None:
        if shape.anything:
            _require(all(part.keys() <= ANNOTATIONS for part in view.parts))
            self.open_ended = True
            return
        # msgspec raises on a `Literal` that holds a larger integer.
        _require(all(-(2**63) <= v < 2**63 for v in shape.literals if type(v) is int))
        self.constrained |= not view.types or view.values == []
        self.has_floats |= "float" in shape.scalars
        self.has_times |= "datetime" in shape.scalars
        formats = self.dates if "date" in shape.scalars else self.strings
        for leaf in view.alternatives("string"):
            formats |= {
                (id(p), "format") for p in leaf.parts if p.get("format") == "date"
            }
        for kind in view.types:
            leaves = view.alternatives(kind)
            _require(
                bool(leaves) and all(leaf.values or not leaf.forks for leaf in leaves)
            )
            listed = any(leaf.values is not None for leaf in leaves)
            if kind in ("object", "array"):
                _require(len(leaves) == 1 and not listed)
                (self._object if kind == "object" else self._array)(
                    leaves[0], shape, depth
                )
            elif listed and _WIDE_TYPES.get(kind) in shape.scalars:
                self.constrained = True

    def _array(self, view: SchemaView, shape: Shape, depth: int) -> None:
        _require(not view.prefix and not view.has("unevaluatedItems"))
        self.open_ended |= depth > MAX_DEPTH
        self.value(view.items, shape.items or Shape(), depth + 1)

    def _object(self, view: SchemaView, shape: Shape, depth: int) -> None:
        _require(not view.patterns and not view.has("unevaluatedProperties"))
        self.open_ended |= depth > MAX_DEPTH
        if shape.values is not None:
            _require(not view.properties)
            self.has_maps = True
            self.value(view.others, shape.values, depth + 1)
            return
        (record,) = shape.records
        # The class refuses the extra keys that the schema allows, which is a doubt.
        _require(record.extras is None)
        _require(all(fits_msgspec(field.key) for field in record.fields))
        self.constrained |= not all(view.properties[key].types for key in view.required)
        if (view, record) in self._depths:
            self.open_ended |= depth > self._depths[view, record]
            return
        self._depths[view, record] = depth
        for field in record.fields:
            self.value(view.properties[field.key], field.shape, depth + 1)


def _require(shown: bool) -> None:
    if not shown:
        raise _DoubtError
