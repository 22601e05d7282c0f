"""The typed functions of a Python module, as a source to import from."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import docstring_parser
from docstring_parser import google
from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from toolgen.backends.function_signature import (
    InexpressibleError,
    Signature,
    first_sentence,
)
from toolgen.findings import FindingError, file_error
from toolgen.importing.function_defaults import drop_private_defaults
from toolgen.importing.imported import Imported, Listing, Note, Skipped
from toolgen.runtime.core.jsontext import portable
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.keywords import Node, walk
from toolgen.sources.documents import Document
from toolgen.sources.yaml12 import Position

_TIME = r"\d{2}:\d{2}(:\d{2}(\.\d+)?)?"
_OFFSET = r"(Z|[+-]\d{2}:\d{2})"
#: These name a Python type, which no validator knows.
_PYTHON_FORMATS = ("path", "file-path", "directory-path", "binary", "password")
#: The sections of a docstring that a model should read too.
_CAUTIONS = ("note", "notes", "warning", "warnings")
_GOOGLE = google.GoogleParser(
    [
        *google.DEFAULT_SECTIONS,
        google.Section("Keyword Args", "param", google.SectionType.MULTIPLE),
        *(
            google.Section(key.capitalize(), key, google.SectionType.SINGULAR)
            for key in _CAUTIONS
        ),
    ]
)
_HINT = (
    "Give each parameter a type that JSON can hold, or wrap the function in one that "
    "has such types. `__all__` says which functions are tools."
)


def listing_from_module(holder: object, reference: str) -> Listing:
    """`holder` is a module, or an object whose methods are the tools."""
    functions = dict(_public_functions(holder))
    entries = [_entry(name, function) for name, function in functions.items()]
    module = _Module(holder, reference, functions)
    if not entries:
        hint = "Name a module that defines public functions, or list them in `__all__`."
        raise FindingError(
            file_error(module.name, "no-tools", "found no functions", hint)
        )
    return Listing(module, entries)


class _Module(Document):
    """The path to a function is its name."""

    def __init__(
        self, holder: object, reference: str, functions: dict[str, Callable[..., Any]]
    ) -> None:
        module = holder if inspect.ismodule(holder) else inspect.getmodule(type(holder))
        self._file = getattr(module, "__file__", None)
        self.name = os.path.relpath(self._file) if self._file else reference
        self.value, self._functions = None, functions

    def position(self, path: Path) -> Position:
        function = inspect.unwrap(self._functions[str(path[0])]) if path else None
        code = getattr(function, "__code__", None)
        return code.co_firstlineno if code and code.co_filename == self._file else 1, 1


def _public_functions(holder: object) -> Iterator[tuple[str, Callable[..., Any]]]:
    """Those in `__all__`, or else those that the module did not import from elsewhere."""
    listed = getattr(holder, "__all__", None)
    for name in listed if listed is not None else dir(holder):
        # Static, so that looking runs no property.
        found = inspect.getattr_static(holder, name, None)
        found = getattr(found, "__func__", found)
        if not (callable(found) and inspect.isfunction(inspect.unwrap(found))):
            continue
        is_foreign = inspect.ismodule(holder) and not (
            f"{getattr(found, '__module__', '')}.".startswith(f"{holder.__name__}.")
        )
        if listed is not None or not (name.startswith("_") or is_foreign):
            yield name, getattr(holder, name)


def _entry(name: str, function: Callable[..., Any]) -> Imported | Skipped:
    try:
        signature = Signature(function)
        schemas = _Schemas()
        signature.arguments.model_rebuild()  # raises if a name cannot be resolved
        arguments = schemas.generate(signature.arguments.__pydantic_core_schema__)
    except Exception as error:  # noqa: BLE001 - a type may run code of its own
        reason = str(error) if isinstance(error, InexpressibleError) else None
        reason = reason or f"pydantic has no schema for it: {first_sentence(error)}"
        return Skipped((name,), name, reason, _HINT, "inexpressible")
    del arguments["title"], arguments["additionalProperties"]
    docstring = _docstring(function)
    for parameter in docstring.params:
        argument = arguments["properties"].get(parameter.arg_name)
        if argument is not None and parameter.description:
            argument.setdefault("description", parameter.description)
    contract = {
        "name": name,
        "description": _description(docstring),
        "effect": None,
        "via": {"function": name},
        "input_schema": arguments,
    }
    notes = drop_private_defaults(
        arguments, [inspect.unwrap(function), *schemas.classes]
    )
    if (result := _result_schema(signature)) is None:
        message = "its result has no type that pydantic knows, and is left unchecked"
        notes.append(Note((), "output", message, "Annotate what the function returns."))
    elif result:
        if docstring.returns and docstring.returns.description:
            result["description"] = docstring.returns.description
        contract["output_schema"] = result
    return Imported((name,), contract, {}, (*notes,))


def _docstring(function: Callable[..., Any]) -> docstring_parser.Docstring:
    text = inspect.getdoc(function) or ""
    try:
        parsed = docstring_parser.parse(text)
        is_google = parsed.style is docstring_parser.DocstringStyle.GOOGLE
        return _GOOGLE.parse(text) if is_google else parsed
    except docstring_parser.ParseError:
        whole = docstring_parser.Docstring()
        whole.short_description = text
        return whole


def _description(docstring: docstring_parser.Docstring) -> str:
    gap = "\n\n" if docstring.blank_after_short_description else "\n"
    prose = (docstring.short_description, docstring.long_description)
    cautions = (
        f"{section.args[0].capitalize()}: {section.description}"
        for section in docstring.meta
        if section.args[0].lower() in _CAUTIONS
    )
    return "\n\n".join([gap.join(filter(None, prose)), *cautions]).strip()


def _result_schema(signature: Signature) -> Node | None:
    """Empty if it allows anything, or is bytes, which become an attachment."""
    with suppress(Exception):  # a type may run code of its own
        if signature.result is not None:
            if signature.result.core_schema["type"] == "bytes":
                return {}
            return signature.result.json_schema(
                mode="serialization", schema_generator=_Schemas
            )
    return None


class _Schemas(GenerateJsonSchema):
    """Pydantic's schemas, made fit for a validator that asserts formats."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        #: The models and dataclasses that it has met, and their bases.
        self.classes: set[type] = set()

    def model_schema(self, schema: core_schema.ModelSchema) -> Node:
        self.classes |= {*schema["cls"].__mro__} - {*BaseModel.__mro__}
        return super().model_schema(schema)

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> Node:
        self.classes |= {*schema["cls"].__mro__}
        return super().dataclass_schema(schema)

    def emit_warning(self, kind: object, detail: str) -> None:
        """Such as of a default that JSON cannot hold. The function still applies it."""

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> Node:
        """`type` first, and otherwise as written."""
        return _tidied(value)

    def field_title_should_be_set(self, schema: object) -> bool:
        return False

    def encode_default(self, dft: Any) -> Any:
        is_number = isinstance(dft, Decimal) and self.mode == "validation"
        return portable(dft) if is_number else super().encode_default(dft)

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> Node:
        if self.mode == "serialization":
            return {"type": "string"}
        number: Node = super().decimal_schema(schema)["anyOf"][0]
        return number | {"format": "decimal"}

    def datetime_schema(self, schema: core_schema.DatetimeSchema) -> Node:
        """The format demands an offset, which a naive value lacks."""
        zone = schema.get("tz_constraint")
        if zone == "naive":
            return {"type": "string", "pattern": rf"^\d{{4}}-\d{{2}}-\d{{2}}T{_TIME}$"}
        if zone is None and self.mode == "serialization":
            return {"type": "string"}
        return super().datetime_schema(schema)

    def time_schema(self, schema: core_schema.TimeSchema) -> Node:
        return {"type": "string", "pattern": f"^{_TIME}{_OFFSET}?$"}

    def timedelta_schema(self, schema: core_schema.TimedeltaSchema) -> Node:
        """Pydantic writes fractions and signs, which the format does not have."""
        written = super().timedelta_schema(schema)
        return {"type": written["type"]} if self.mode == "serialization" else written


def _tidied(schema: Node) -> Node:
    for _, node in [*walk(schema)]:
        node.pop(
            "discriminator", None
        )  # OpenAPI's; the branches' constants say the same
        if node.get("format") in _PYTHON_FORMATS:
            del node["format"]
        rest = {key: node.pop(key) for key in [*node] if key not in ("type", "$ref")}
        last = {key: rest.pop(key) for key in ("$defs",) if key in rest}
        node |= rest | last
    return schema
