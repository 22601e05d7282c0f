"""An operation's body: its fields as arguments, or else one argument that is all of it."""

from dataclasses import dataclass, field
from typing import Any

from toolgen.importing.openapi import media
from toolgen.importing.openapi.elements import Element, InexpressibleError
from toolgen.importing.openapi.families import (
    branches_of,
    declarations,
    parts_of,
    read_only_keys,
)
from toolgen.importing.openapi.fields import Fields, NotFieldsError, Spreader
from toolgen.importing.openapi.keywords import types_of
from toolgen.importing.openapi.library import Library
from toolgen.importing.openapi.parameters import Argument, encoding_of, is_scalar
from toolgen.importing.openapi.prose import joined
from toolgen.importing.openapi.schemas import RequestSchemas
from toolgen.runtime.core.via import FORM, Body, essence, is_json
from toolgen.runtime.schema.keywords import Node, Subschema

_DEEP = {"style": "deepObject"}
_BASE64: Node = {"type": "string", "contentEncoding": "base64"}
_FILE: Node = {
    "description": "A file's content in base64, alone or with its name.",
    "anyOf": [
        _BASE64,
        {
            "type": "object",
            "required": ["content"],
            "properties": {"content": _BASE64, "filename": {"type": "string"}},
        },
    ],
}
#: A body of plain text is a string, even if the document says what it spells.
_SPELLINGS: dict[str, Node] = {
    "boolean": {"enum": ["true", "false"]},
    "integer": {"pattern": r"^-?\d+$"},
    "number": {"pattern": r"^-?\d+(\.\d+)?$"},
}


@dataclass
class RequestBody:
    #: The keys of `via.http.body`, other than `argument`.
    via: dict[str, Any]
    fields: Fields = field(default_factory=Fields)
    #: The whole body, if it is not a set of fields.
    whole: Argument | None = None

    @property
    def arguments(self) -> list[Argument]:
        properties, required = self.fields.properties, self.fields.required
        return [
            Argument("body", key, properties.get(key, {}), key in required)
            for key in dict.fromkeys([*properties, *required])
        ] + [*filter(None, [self.whole])]

    @property
    def is_form(self) -> bool:
        return Body(media_type=self.via["media_type"]).format in ("form", "multipart")

    def drop(self, name: str) -> None:
        self.fields.properties.pop(name, None)
        self.fields.required = [key for key in self.fields.required if key != name]
        self.via.get("fields", {}).pop(name, None)


class Bodies:
    def __init__(self, schemas: RequestSchemas, library: Library) -> None:
        self._schemas, self._library = schemas, library

    def body_of(
        self, operation: Element, parameters: list[Element]
    ) -> RequestBody | None:
        request = operation["requestBody"]
        if content := request["content"].members():
            media_type = media.preferred(content)
            offer = content[media_type].resolved()
            schema, encodings = offer.written("schema"), offer["encoding"].members()
            return self._body(request, media_type.strip(), schema, encodings)
        offered = media.swagger_types(operation, "consumes")
        if form := [p for p in parameters if p.text("in") == "formData"]:
            return self._swagger_form(form, offered)
        for parameter in (p for p in parameters if p.text("in") == "body"):
            schema = parameter.written("schema") or parameter
            if media.is_binary(schema):
                offered = [kind for kind in offered if not media.is_text(kind)]
                offered = offered or [media.BYTES]
            return self._body(parameter, media.preferred(offered), schema, {})
        return None

    def _swagger_form(
        self, parameters: list[Element], offered: list[str]
    ) -> RequestBody:
        kinds = {*map(essence, offered)}
        members = {parameter.text("name"): parameter for parameter in parameters}
        has_file = any(_holds_file(member) for member in parameters)
        is_multipart = has_file or (media.MULTIPART in kinds and FORM not in kinds)
        fields = Fields(
            {key: self._schemas.convert(member) for key, member in members.items()},
            [key for key, member in members.items() if member.flag("required")],
        )
        media_type = media.MULTIPART if is_multipart else FORM
        body = RequestBody({"media_type": media_type}, fields)
        self._encode_fields(body, members, members)
        return body

    def _body(
        self,
        holder: Element,
        media_type: str,
        written: Element,
        encodings: dict[str, Element],
    ) -> RequestBody:
        if not media.is_exact(media_type):
            is_data = written and not media.is_binary(written)
            is_any = media_type.startswith(("*", "application/")) or is_json(media_type)
            media_type = media.JSON if is_data and is_any else media.BYTES
        schema = self._schemas.convert(written, holder)
        body = RequestBody({"media_type": media_type})
        is_required = bool(holder.flag("required"))
        is_structured = body.is_form or is_json(media_type)
        if media_type.endswith("yaml") and _kind(written) not in ("string", None):
            is_structured = True
        if not is_structured or (media.is_binary(written) and not body.is_form):
            body.whole = Argument(
                "body", "body", _raw(schema, written, body), is_required
            )
            return body
        try:
            fields = Spreader(self._library.target_of).fields_of(schema)
        except NotFieldsError:
            fields = Fields()
        if fields.is_described and (fields.properties or not fields.others):
            body.fields = fields
            # One part of `allOf` may mark a field that another, shared one declares.
            for key in read_only_keys(written):
                body.drop(key)
            if holder.flag("required") is False:
                _require_only_together(fields)
            if is_required and not fields.required and not body.is_form:
                body.via["required"] = True
        else:
            if body.is_form and _kind(written) not in ("object", None):
                reason = f"its body is {media_type}, but not an object"
                raise InexpressibleError(reason, "Describe the body's fields.")
            body.whole = Argument("body", "body", schema, is_required)
        if body.is_form:
            self._encode_fields(body, _members(written), encodings)
        return body

    def _encode_fields(
        self,
        body: RequestBody,
        members: dict[str, Element],
        encodings: dict[str, Element],
    ) -> None:
        is_multipart = essence(body.via["media_type"]) != FORM
        properties = body.fields.properties
        written = {}
        for key in properties or encodings:
            is_file = is_multipart and key in members and _holds_file(members[key])
            if is_file and key in properties:
                properties[key] = self._file(properties[key], members[key])
            if entry := _field_encoding(encodings.get(key), is_file):
                written[key] = entry
        nested = [key for key, held in properties.items() if not is_scalar(held)]
        if len(nested) > 1 and all(written.get(key) == _DEEP for key in nested):
            body.via |= _DEEP  # which writes a single value as any style does
            written = {key: entry for key, entry in written.items() if entry != _DEEP}
        body.via["fields"] = written

    def _file(self, converted: Subschema, member: Element) -> Node:
        file = self._library.define("Upload", _FILE)
        if any(_kind(each) == "array" for each in _options(member)):
            file = {"type": "array", "items": file}
        description = isinstance(converted, dict) and converted.get("description")
        return ({"description": description} if description else {}) | file


def _field_encoding(encoding: Element | None, is_file: bool) -> dict[str, Any]:
    media_type = encoding.text("contentType") if encoding else ""
    typed = {"media_type": media_type} if media.is_exact(media_type) else {}
    if is_file:
        return {"file": True, "base64": True, **typed}
    return dict(encoding_of(encoding, "body") if encoding else ()) or typed


def _kind(schema: Element) -> str | None:
    kinds = (kind for part in parts_of(schema) for kind in types_of(part))
    return next((kind for kind in kinds if kind != "null"), None)


def _members(schema: Element) -> dict[str, Element]:
    branches = [b for part in parts_of(schema) for b in branches_of(part)]
    return {k: m for each in (*branches, schema) for k, m in declarations(each)}


def _options(member: Element) -> list[Element]:
    return [*parts_of(member), *branches_of(member.resolved())]


def _holds_file(member: Element) -> bool:
    return any(
        media.is_binary(option) or media.is_binary(option.written("items"))
        for option in _options(member)
    )


def _raw(schema: Node, written: Element, body: RequestBody) -> Node:
    """The one string that is a body of text or bytes."""
    media_type, kind = body.via["media_type"], _kind(written)
    if media.is_text(media_type) and not is_json(media_type):
        if kind == "string":
            return schema
        words = joined(schema.get("description"), f"The body, as {media_type}.")
        return {
            "description": words,
            "type": "string",
            **_SPELLINGS.get(kind or "", {}),
        }
    body.via["base64"] = True
    words = joined(schema.get("description"), f"The body, as {media_type}, in base64.")
    return {"description": words, **_BASE64}


def _require_only_together(fields: Fields) -> None:
    """For a body that may be left out. Most that are not marked `required` may not."""
    if fields.rules or not fields.required:
        return
    first, *others = fields.required
    needs = {key: [first] for key in fields.properties if key != first}
    needs |= {first: others} if others else {}
    fields.required = []
    fields.rules = [{"dependentRequired": needs}] if needs else []
