"""The `models/` modules: a class for each record."""

import ast
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from toolgen.emit import python
from toolgen.emit.datamodel import ClassSchema, Generate
from toolgen.emit.templates import render
from toolgen.names import ALIASED
from toolgen.runtime.core.jsontext import compact, identity
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.keywords import Node
from toolgen.runtime.validation.values import EXTRAS, fits_msgspec
from toolgen.schema.shapes import ANY, Field, Presence, Record, Shape

SHARED_MODULE = "_shared"

_SCALAR_SCHEMAS: dict[str, Node] = {
    "str": {"type": "string"},
    "date": {"type": "string", "format": "date"},
    "datetime": {"type": "string", "format": "date-time"},
    "UUID": {"type": "string", "format": "uuid"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
}
_FORMAT_LITERALS = {
    "date": "date.fromisoformat({})",
    "datetime": "datetime.fromisoformat({})",
    "UUID": "UUID({})",
}
#: The module of each global name that a class can use.
_HOMES = {
    **dict.fromkeys(("Any", "Literal", "TypeAlias"), "typing"),
    **dict.fromkeys(("date", "datetime"), "datetime"),
    **dict.fromkeys(("UNSET", "UnsetType"), "msgspec"),
    "UUID": "uuid",
    "Model": ".._runtime.validation.values",
}
_DECIMAL_HOMES = {"Decimal": "decimal", "DecimalString": ".._runtime.validation.values"}


class ModelModule(NamedTuple):
    description: str
    records: Sequence[Record]
    #: Names for shapes that are not one class of this module.
    aliases: dict[str, Shape]


def render_models(modules: Sequence[ModelModule], generate: Generate) -> list[str]:
    """The text of each module. They come in batches, which is several times faster."""
    writers = [_ModuleWriter(module) for module in modules]
    generated = generate([writer.classes for writer in writers]) if writers else []
    texts = []
    for module, writer, classes in zip(modules, writers, generated, strict=True):
        tree = ast.parse(classes)
        _import_globals(tree, writer.imports)
        classes = python.formatted_classes(classes, tree)
        docstring = python.docstring(module.description, 0)
        text = render(
            "models.py", docstring=docstring, imports=writer.imports, classes=classes
        )
        texts.append(python.HEADER + text)
    return texts


def _import_globals(tree: ast.Module, imports: python.Imports) -> None:
    """Not left to datamodel-code-generator, which in a batch can drop an import."""
    imports.add("__future__", "annotations")
    for node in ast.walk(tree):
        if type(node) is ast.Name and type(node.ctx) is ast.Load:
            name = node.id.removesuffix(ALIASED)
            if name != node.id:
                imports.add(_HOMES.get(name, "builtins"), f"{name} as {node.id}")
            elif name in _HOMES:
                imports.add(_HOMES[name], name)
            elif name == "msgspec":
                imports.add(name)


class _ModuleWriter:
    def __init__(self, module: ModelModule) -> None:
        self.imports = python.Imports()
        self._imported: dict[str, None] = {}
        self._taken = {*module.aliases, *(record.name for record in module.records)}
        self.classes = [self._class(r) for r in module.records if not r.shared]
        for name, shape in module.aliases.items():
            if shape == Shape(records=shape.records[:1]) and [
                r.name for r in shape.records
            ] == [name]:
                self.imports.add(f".{SHARED_MODULE}", f"{name} as {name}")
                continue
            self.classes.append(
                ClassSchema(name, {"value": self._schema(shape)}, {"alias": True})
            )
        # An imported class is declared too, so that annotations can name it.
        self.classes += [
            ClassSchema(name, {}, {"imported": True}) for name in self._imported
        ]

    def _class(self, record: Record) -> ClassSchema:
        schemas = {
            field.name: self._schema(field.shape, with_null=False)
            for field in record.fields
        }
        lines = [
            {
                "name": field.name,
                "annotation": self._boolean_constant(field.shape),
                "tail": self._tail(field, record),
                "docstring": field.description.strip()
                and python.docstring(field.description, 4),
            }
            for field in record.fields
        ]
        if record.extras:
            schemas[EXTRAS] = self._schema(Shape(values=record.extras))
            lines.append(
                {
                    "name": EXTRAS,
                    "tail": f" = msgspec.field(default_factory={self._factory('{}', record)})",
                    "docstring": "",
                }
            )
        null_defaults = tuple(
            field.name
            for field in record.fields
            if field.presence is Presence.DEFAULTED and field.default is None
        )
        wire_names = {f.name: f.key for f in record.fields if not fits_msgspec(f.key)}
        layout = {
            "docstring": record.description.strip()
            and python.docstring(record.description, 4),
            "fields": lines,
            "null_defaults": null_defaults and repr(null_defaults),
            "wire_names": wire_names and repr(tuple(wire_names.items())),
        }
        return ClassSchema(record.name, schemas, layout)

    def _boolean_constant(self, shape: Shape) -> str:
        """The one annotation that datamodel-code-generator would widen, to `bool`."""
        if [*map(type, shape.literals)] != [bool]:
            return ""
        return f"Literal[{shape.literals[0]}]"

    def _schema(self, shape: Shape, *, with_null: bool = True) -> Node:
        """A field's own `| None` is left to `_tail`, which halves the time it takes."""
        if shape.anything:
            return {}
        members = [
            schema for name, schema in _SCALAR_SCHEMAS.items() if name in shape.scalars
        ]
        if "Decimal" in shape.scalars:
            name = self._global("DecimalString" if shape.quoted else "Decimal")
            members.append({"$ref": name})
            self._imported[name] = None
        if shape.literals:
            members.insert(0, {"enum": [*shape.literals]})
        for record in shape.records:
            members.append({"$ref": record.name})
            if record.shared:
                self.imports.add(f".{SHARED_MODULE}", record.name)
                self._imported[record.name] = None
        if shape.items:
            members.append({"type": "array", "items": self._schema(shape.items)})
        if shape.values:
            members.append(
                {"type": "object", "additionalProperties": self._schema(shape.values)}
            )
        if not members or (with_null and "None" in shape.scalars):
            members.append({"type": "null"})
        return members[0] if len(members) == 1 else {"anyOf": members}

    def _global(self, name: str) -> str:
        """Import it, under another name if the contract has a class of this one."""
        free = unique(name, self._taken.__contains__)
        self.imports.add(
            _DECIMAL_HOMES[name], name if free == name else f"{name} as {free}"
        )
        return free

    def _tail(self, field: Field, record: Record) -> str:
        """What follows the annotation of the field's non-null values."""
        shape, presence = field.shape, field.presence
        none_only = shape in (Shape(), Shape(frozenset({"None"})))
        nullable = "None" in shape.scalars or presence is Presence.NONE_IF_ABSENT
        tail = " | None" if nullable and not none_only else ""
        options = {}
        if presence is Presence.UNSET_IF_ABSENT:
            options["default"] = "UNSET"
            if not shape.anything:
                tail += " | UnsetType"
        elif presence is not Presence.REQUIRED:
            value = self._literal(field.default, shape)
            is_constant = value == repr(field.default) or "Decimal" in shape.scalars
            if is_constant and not isinstance(field.default, dict | list):
                options["default"] = value
            else:
                options["default_factory"] = self._factory(value, record)
        if field.key != field.name and fits_msgspec(field.key):
            options["name"] = repr(field.key)
        if options.keys() <= {"default"}:
            return tail + "".join(f" = {value}" for value in options.values())
        return f"{tail} = msgspec.field({', '.join(f'{k}={v}' for k, v in options.items())})"

    def _factory(self, value: str, record: Record) -> str:
        builtin = {"[]": "list", "{}": "dict"}.get(value)
        if builtin and any(field.name == builtin for field in record.fields):
            return builtin + ALIASED
        return builtin or f"lambda: {value}"

    def _literal(self, value: Any, shape: Shape) -> str:
        """Normalized JSON as an expression of the shape's type."""
        if isinstance(value, list):
            items = (self._literal(item, shape.items or ANY) for item in value)
            return f"[{', '.join(items)}]"
        if isinstance(value, dict) and shape.records:
            return self._instance(
                value, next(r for r in shape.records if _fits(value, r))
            )
        if isinstance(value, dict):
            held = shape.values or ANY
            members = (f"{k!r}: {self._literal(v, held)}" for k, v in value.items())
            return f"{{{', '.join(members)}}}"
        if isinstance(value, Decimal) or _is_decimal_string(value, shape):
            digits = str(value)
            written = digits if digits == str(int(Decimal(digits))) else repr(digits)
            return f"{self._global('Decimal')}({written})"
        for name in (
            shape.scalars & _FORMAT_LITERALS.keys() if isinstance(value, str) else ()
        ):
            return _FORMAT_LITERALS[name].format(
                repr(value.upper() if name == "datetime" else value)
            )
        return repr(value)

    def _instance(self, members: dict[str, Any], record: Record) -> str:
        if record.shared:
            self.imports.add(f".{SHARED_MODULE}", record.name)
        # The class fills in its own defaults, which written out could double at each level.
        arguments = [
            f"{field.name}={self._literal(members[field.key], field.shape)}"
            for field in record.fields
            if field.key in members and not _is_default(members[field.key], field)
        ]
        declared = {field.key for field in record.fields}
        if others := {k: v for k, v in members.items() if k not in declared}:
            arguments.append(
                f"{EXTRAS}={self._literal(others, Shape(values=record.extras))}"
            )
        return f"{record.name}({', '.join(arguments)})"


def _is_decimal_string(value: Any, shape: Shape) -> bool:
    keeps_strings = value in shape.literals or shape.scalars & {
        "str",
        *_FORMAT_LITERALS,
    }
    return isinstance(value, str) and "Decimal" in shape.scalars and not keeps_strings


def _is_default(value: Any, field: Field) -> bool:
    is_defaulted = field.presence is Presence.DEFAULTED
    return is_defaulted and compact(value) == compact(field.default)


def _fits(members: dict[str, Any], record: Record) -> bool:
    return all(
        identity(members.get(field.key)) in map(identity, field.shape.literals)
        for field in record.fields
        if field.key in record.tags
    )
