"""Showing that decoding straight into a class agrees with the exact path."""

from toolgen.runtime.jsontext import MAX_DEPTH
from toolgen.runtime.keywords import ANNOTATIONS, CONSTRAINTS, Node, local_ref, walk
from toolgen.runtime.shortcut import Shortcut
from toolgen.runtime.sites import Schema, Site
from toolgen.runtime.values import fits_msgspec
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
_JSON_SCALARS = frozenset({"str", "int", "float", "bool", "None"})
_OF_SCALARS = (*CONSTRAINTS["string"], *CONSTRAINTS["number"])

#: A keyword, and the id of the node that has it.
_Clause = tuple[int, str]


class _DoubtError(Exception):
    pass


def shortcut_for(schema: Schema, shape: Shape) -> Shortcut | None:
    """None unless the two paths can be shown to agree."""
    if schema.compares_respelt_items:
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
    fields = {} if proof.constrained else _field_constraints(schema, shape, uncarried)
    return Shortcut(
        proof.constrained or bool(uncarried),
        fields,
        proof.open_ended,
        proof.has_times,
        proof.has_floats,
    )


def _field_constraints(
    schema: Schema, shape: Shape, uncarried: set[_Clause]
) -> dict[str, Node]:
    """The constraints by attribute, if only plain scalars at the root have any."""
    if not schema.is_call or schema.root.forks or schema.defs:
        return {}  # a definition may also be in use further down
    fields, covered = {}, set()
    for field in shape.records[0].fields:
        site = schema.root.properties[field.key]
        plain = not site.forks and site.types.isdisjoint(("object", "array"))
        own = [
            (part, key)
            for part in site.parts
            for key in part
            if (id(part), key) in uncarried
        ]
        # Each of these passes a value of another type, and so the None of an absent field.
        if (
            own
            and plain
            and field.shape.scalars <= _JSON_SCALARS
            and all(k in _OF_SCALARS for _, k in own)
        ):
            fields[field.name] = {"allOf": [{key: part[key]} for part, key in own]}
            covered |= {(id(part), key) for part, key in own}
    return fields if covered == uncarried else {}


class _Proof:
    def __init__(self) -> None:
        self.constrained = self.open_ended = self.has_times = self.has_floats = False
        #: The `format` clauses behind a `date`, which carries them, and behind other types.
        self.dates: set[_Clause] = set()
        self.strings: set[_Clause] = set()
        self._depths: dict[tuple[Site, Record], int] = {}

    def value(self, site: Site, shape: Shape, depth: int) -> None:
        if shape.anything:
            _require(all(part.keys() <= ANNOTATIONS for part in site.parts))
            self.open_ended = True
            return
        self.constrained |= not site.types or site.values == []
        self.has_floats |= "float" in shape.scalars
        self.has_times |= "datetime" in shape.scalars
        formats = self.dates if "date" in shape.scalars else self.strings
        for leaf in site.alternatives("string"):
            formats |= {
                (id(p), "format") for p in leaf.parts if p.get("format") == "date"
            }
        for kind in site.types:
            leaves = site.alternatives(kind)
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

    def _array(self, site: Site, shape: Shape, depth: int) -> None:
        _require(not site.prefix and not site.has("unevaluatedItems"))
        self.open_ended |= depth > MAX_DEPTH
        self.value(site.items, shape.items or Shape(), depth + 1)

    def _object(self, site: Site, shape: Shape, depth: int) -> None:
        _require(not site.patterns and not site.has("unevaluatedProperties"))
        self.open_ended |= depth > MAX_DEPTH
        if shape.values is not None:
            _require(not site.properties)
            self.value(site.others, shape.values, depth + 1)
            return
        (record,) = shape.records
        # The class refuses the extra keys that the schema allows, which is a doubt.
        _require(record.extras is None)
        _require(all(fits_msgspec(field.key) for field in record.fields))
        self.constrained |= not all(site.properties[key].types for key in site.required)
        if (site, record) in self._depths:
            self.open_ended |= depth > self._depths[site, record]
            return
        self._depths[site, record] = depth
        for field in record.fields:
            self.value(site.properties[field.key], field.shape, depth + 1)


def _require(shown: bool) -> None:
    if not shown:
        raise _DoubtError
