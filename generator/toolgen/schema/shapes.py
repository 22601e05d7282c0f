"""The Python type of every valid value of a schema: never narrower, and seldom wider."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeAlias

from toolgen.names import RESERVED_CLASSES, attribute_names, class_name
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.decimals import bounds_of
from toolgen.runtime.schema.jsontypes import ALL_TYPES, type_name
from toolgen.runtime.schema.keywords import Node
from toolgen.runtime.schema.view import SchemaView, find_tag
from toolgen.runtime.validation.normalize import normalize
from toolgen.runtime.validation.walk import Rules
from toolgen.schema.flatten import Flat, name_of
from toolgen.sources.documents import Origin

#: Lists and dicts nested deeper than this hold `Any`.
_MAX_CONTAINERS = 6
_MAX_CLASS_NAME = 60
_SCALARS = {"string": "str", "integer": "int", "boolean": "bool"}
_NUMBERS = frozenset({"integer", "number"})
FORMAT_TYPES = {"date": "date", "date-time": "datetime", "uuid": "UUID"}
#: A parsed value is written back in its own spelling, which these could refuse.
_SPELLING_KEYWORDS = ("pattern", "minLength", "maxLength", "not")
_STRUCTURE = frozenset(
    {"properties", "required", "additionalProperties", "patternProperties"}
    | {"unevaluatedProperties", "propertyNames", "dependentRequired"}
)


@dataclass(frozen=True)
class Shape:
    """A union of Python types. With no members it holds nothing."""

    scalars: frozenset[str] = frozenset()
    literals: tuple[str | int | bool, ...] = ()
    #: What a list holds, if the union has a list.
    items: Shape | None = None
    #: What a dict holds, if the union has a dict.
    values: Shape | None = None
    records: tuple[Record, ...] = ()
    anything: bool = False
    #: JSON holds its `Decimal` as a string.
    quoted: bool = False


ANY = Shape(anything=True)


class Presence(Enum):
    REQUIRED = auto()
    DEFAULTED = auto()
    #: Optional and never null, so None can stand for absent.
    NONE_IF_ABSENT = auto()
    UNSET_IF_ABSENT = auto()


@dataclass(frozen=True)
class Field:
    key: str
    name: str
    shape: Shape
    presence: Presence
    description: str
    #: Normalized JSON.
    default: Any = None


@dataclass(eq=False)
class Record:
    """A generated class."""

    name: str
    description: str
    #: Defined in the module of shared classes, and imported from there.
    shared: bool = False
    fields: list[Field] = field(default_factory=list)
    #: What undeclared keys hold, if any are allowed.
    extras: Shape | None = None
    #: The key that tells this class from the others in a union.
    tags: set[str] = field(default_factory=set)


#: Where the parts of a class were written. The same parts make the same class.
RecordKey: TypeAlias = tuple[object, ...]


class Shaper:
    """Shapes the schemas of one module, and names their classes."""

    def __init__(
        self, shared_names: Mapping[RecordKey, str], reserved: tuple[str, ...] = ()
    ) -> None:
        self.records: dict[RecordKey, Record] = {}
        self._shared_names = shared_names
        self._taken = {*RESERVED_CLASSES, *reserved}
        self._shared_taken = frozenset(shared_names.values())
        self._flats: list[Flat] = []  # keeps alive the nodes whose ids are keys

    def arguments(self, flat: Flat, name: str) -> Record:
        """The root of a call is always one class of its own."""
        self._flats.append(flat)
        return self._record(flat.schema.root, name, exact_name=True, shareable=False)

    def value(self, flat: Flat, name: str) -> Shape:
        """If the value is one class of this module, that class is called `name`."""
        self._flats.append(flat)
        root = flat.schema.root
        if root.types == {"object"} and not root.is_union and _is_record(root):
            return Shape(records=(self._record(root, name, exact_name=True),))
        return self._shape(root, name)

    def definition(self, flat: Flat, view: SchemaView, name: str) -> Shape:
        """An entry of a shared file."""
        self._flats.append(flat)
        return self._shape(view, name)

    def _shape(
        self, view: SchemaView, name: str, containers: tuple[SchemaView, ...] = ()
    ) -> Shape:
        """`containers` are the lists and dicts around the view, up to the nearest class."""
        if not view.parts or view in containers or len(containers) > _MAX_CONTAINERS:
            return ANY
        scalars, literals = _scalars(view)
        items = values = None
        if "array" in view.types:
            items = self._shape(view.any_item, f"{name}Item", (*containers, view))
        objects = view.alternatives("object")
        records = self._records(objects, name)
        if objects and not records:
            held = view.schema.either(_undeclared(o) for o in objects)
            uniform = not any(o.possible_properties for o in objects)
            values = (
                self._shape(held, f"{name}Value", (*containers, view))
                if uniform
                else ANY
            )
        if (
            view.types == ALL_TYPES
            and not literals
            and items == values == ANY
            and "str" in scalars
        ):
            return ANY
        quoted = "Decimal" in scalars and not _takes_decimal_numbers(view)
        return Shape(
            frozenset(scalars), tuple(literals), items, values, records, quoted=quoted
        )

    def _records(self, objects: list[SchemaView], name: str) -> tuple[Record, ...]:
        if not all(map(_is_record, objects)):
            return ()
        if len(objects) == 1:
            return (self._record(objects[0], name),)
        if tag := find_tag(objects, _constant_fields):
            records = []
            for view in objects:
                value = (view.properties[tag.key].values or [""])[0]
                records.append(self._record(view, name + class_name(str(value))))
                records[-1].tags.add(tag.key)
            return tuple(records)
        return ()

    def _record(
        self,
        view: SchemaView,
        name: str,
        *,
        exact_name: bool = False,
        shareable: bool = True,
    ) -> Record:
        flat = self._flats[-1]
        parts = _structural_parts(view)
        key: RecordKey = (
            view.schema.closed,
            *(flat.origin(part) or id(part) for part in parts),
        )
        if not shareable and key in self._shared_names:
            key = (name,)
        if key not in self.records:
            shared = key in self._shared_names
            if shared:
                name = self._shared_names[key]
            elif not exact_name:
                name = self._free_name(_written_name(flat, parts) or name)
            own = [part["description"] for part in parts if "description" in part]
            record = self.records[key] = Record(name, own[-1] if own else "", shared)
            self._fill(record, view)
        return self.records[key]

    def _free_name(self, name: str) -> str:
        name = name[:_MAX_CLASS_NAME]
        name = f"{name}Type" if name in RESERVED_CLASSES else name
        name = unique(name, lambda n: n in self._taken or n in self._shared_taken)
        self._taken.add(name)
        return name

    def _fill(self, record: Record, view: SchemaView) -> None:
        children = {
            k: child for k, child in view.possible_properties.items() if child.types
        }
        required = _always_required(view)
        stem = record.name.removesuffix("Args")
        for key, name in attribute_names(children).items():
            child, default = children[key], None
            if key in required:
                presence = Presence.REQUIRED
            elif key in view.defaults:
                presence = Presence.DEFAULTED
                default = normalize(
                    view.properties[key], view.defaults[key], Rules(round_floats=True)
                ).value
            elif "null" in child.types:
                presence = Presence.UNSET_IF_ABSENT
            else:
                presence = Presence.NONE_IF_ABSENT
            shape = self._shape(child, stem + (class_name(key) or "Field"))
            description = child.first("description", "")
            record.fields.append(
                Field(key, name, shape, presence, description, default)
            )
        if (extras := _undeclared(view)).types:
            record.extras = self._shape(extras, f"{stem}Extra")


def _is_record(view: SchemaView) -> bool:
    return view.declares_properties and view.values is None


def _scalars(view: SchemaView) -> tuple[set[str], list[Any]]:
    scalars = {"None"} if "null" in view.types else set()
    literals: list[Any] = []
    for kind, python_type in _SCALARS.items():
        leaves = view.alternatives(kind)
        if kind == "integer":
            leaves = [leaf for leaf in leaves if not _is_decimal_number(leaf)]
        if kind == "string" and _strings_are_decimals(view):
            scalars.add("Decimal")
        elif any(leaf.values is None for leaf in leaves):
            scalars.add(_string_type(view) if kind == "string" else python_type)
        else:
            listed = (
                v for leaf in leaves for v in leaf.values or () if type_name(v) == kind
            )
            literals += dict.fromkeys(listed)
    if _takes_decimal_numbers(view):
        scalars.add("Decimal")
    if not all(map(_is_decimal_number, view.alternatives("number"))):
        scalars |= {"int", "float"}
        literals = [value for value in literals if type(value) is not int]
    booleans = [value for value in literals if type(value) is bool]
    if booleans and (len(literals) > 1 or len(view.types) > 1):
        scalars.add("bool")
        literals = [value for value in literals if type(value) is not bool]
    return scalars, literals


def _is_decimal_number(view: SchemaView) -> bool:
    """An integer is exact already, and stays an `int`."""
    if view.is_union and not view.is_decimal:
        return all(map(_is_decimal_number, _number_branches(view)))
    return view.is_decimal and "number" in view.named_types


def _number_branches(view: SchemaView) -> list[SchemaView]:
    return [branch for branch in view.branches if branch.types & _NUMBERS]


def _takes_decimal_numbers(view: SchemaView) -> bool:
    if view.is_union:
        return any(map(_takes_decimal_numbers, _number_branches(view)))
    takes_numbers = "number" in view.named_types and bool(view.types & _NUMBERS)
    return takes_numbers and view.may_be_decimal


def _strings_are_decimals(view: SchemaView) -> bool:
    strings, numbers = view.alternatives("string"), view.alternatives("number")
    if not (strings and all(leaf.is_decimal for leaf in strings)):
        return False
    # Where a number would do as well, one is written back, and so has to be valid.
    return not _takes_decimal_numbers(view) or all(
        any(
            leaf.values is None and bounds_of(leaf.parts) in ([], bounds_of(text.parts))
            for leaf in numbers
        )
        for text in strings
    )


def _string_type(view: SchemaView) -> str:
    leaves = view.alternatives("string")
    types = {FORMAT_TYPES.get(leaf.first("format"), "str") for leaf in leaves}
    spelt = any(
        leaf.forks or leaf.values or any(map(leaf.has, _SPELLING_KEYWORDS))
        for leaf in leaves
    )
    return (
        types.pop() if len(types) == 1 and (types == {"date"} or not spelt) else "str"
    )


def _constant_fields(view: SchemaView) -> dict[str, SchemaView]:
    """The fields that are always there and whose type is a `Literal`."""
    return {
        key: child
        for key, child in view.properties.items()
        if (key in view.required or key in view.defaults)
        and child.values
        and not child.types - _SCALARS.keys()
        and not _scalars(child)[0]
    }


def _always_required(view: SchemaView) -> set[str]:
    required = {*view.required}
    for fork in view.forks:
        options = [option for option in view.options(fork) if "object" in option.types]
        if fork.is_union and options:
            required |= set.intersection(*map(_always_required, options))
    return required


def _undeclared(view: SchemaView) -> SchemaView:
    """What a key may hold that is not among the view's possible properties."""
    if not view.may_have_others:
        return view.schema.view([False])
    exact = view.has("additionalProperties") and not view.patterns and not view.forks
    return view.others if exact else view.schema.view([])


def _structural_parts(view: SchemaView) -> list[Node]:
    with_open_forks = {fork.id[0] for fork in view.forks}
    return [
        p
        for p in view.parts
        if id(p) in with_open_forks or not _STRUCTURE.isdisjoint(p)
    ]


def _written_name(flat: Flat, parts: list[Node]) -> str:
    """The `$defs` key or the title of a class that was written in one piece."""
    if len(parts) != 1:
        return ""
    origin: Origin | None = flat.origin(parts[0])
    if origin and (
        not origin.path or origin.path[-2:-1] in (("$defs",), ("definitions",))
    ):
        return class_name(name_of(origin))
    return class_name(parts[0].get("title", ""))
