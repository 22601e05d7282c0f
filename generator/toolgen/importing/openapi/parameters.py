"""An operation's path, query, header and cookie parameters."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from toolgen.importing.openapi import media
from toolgen.importing.openapi.elements import Element, InexpressibleError
from toolgen.importing.openapi.keywords import types_of
from toolgen.importing.openapi.schemas import RequestSchemas
from toolgen.runtime.schema.keywords import ANNOTATIONS, Node, Subschema

LOCATIONS = ("path", "query", "header", "cookie")
_COLLECTION_STYLES = {
    "ssv": "spaceDelimited",
    "tsv": "tabDelimited",
    "pipes": "pipeDelimited",
}
#: With the operators of URI templates, and the patterns of routers: `{+id}`, `{id:\d+}`.
_PLACEHOLDER = re.compile(r"\{[+*]*([^{}:*=]+)(?:[^{}]|\{[\d,]*\})*\}")
_QUERY_TEMPLATE = re.compile(r"\{[?&][^{}]*\}|[?&][^?&={}]+=\{[^{}]*\}")


class Argument(NamedTuple):
    location: str
    #: On the wire.
    name: str
    schema: Subschema
    is_required: bool
    #: The keys of its place in `via`, other than `in` and `name`.
    encoding: Mapping[str, Any] = {}


def parameters_of(item: Element, operation: Element) -> list[Element]:
    """The operation's own replace those of its path."""
    by_place = {}
    for holder in (item, operation):
        for written in holder["parameters"].items():
            parameter = written.resolved()
            location, name = parameter.text("in"), parameter.text("name")
            if location not in (*LOCATIONS, "body", "formData") or not (
                name or location == "body"
            ):
                reason = (
                    f"the parameter `{name}` has no name, or no place that is known"
                )
                hint = (
                    "Give it a `name`, and `in: path`, `query`, `header` or `cookie`."
                )
                raise InexpressibleError(reason, hint)
            key = name.lower() if location == "header" else name
            by_place[location, "" if location == "body" else key] = parameter
    return [*by_place.values()]


def request_path(template: str, declared: set[str]) -> str:
    """With only `{name}` for a parameter. A fragment merely tells operations apart."""
    path = _QUERY_TEMPLATE.sub("", template.partition("#")[0].strip())
    if "?" not in path and "?" in template:
        path = path.replace("&", "?", 1)
    path = _PLACEHOLDER.sub(
        lambda found: found[0] if found[0][1:-1] in declared else f"{{{found[1]}}}",
        path,
    )
    return path if path.startswith("/") else f"/{path}"


def query_keys(template: str) -> dict[str, str]:
    """The key of each placeholder that stands in the query, as in `?key={name}`."""
    slots = (slot.strip("{}?&*") for slot in _QUERY_TEMPLATE.findall(template))
    pairs = (part.partition("={") for slot in slots for part in slot.split(","))
    return {name or key: key for key, _, name in pairs}


def argument_of(
    parameter: Element, location: str, name: str, schemas: RequestSchemas
) -> Argument:
    encoding = dict(encoding_of(parameter, location))
    if content := parameter["content"].members():
        media_type = media.preferred(content)
        schema = schemas.convert(content[media_type].written("schema"), parameter)
        encoding = {
            "media_type": media_type if media.is_exact(media_type) else media.JSON
        }
    else:
        # In Swagger, a parameter is its own schema.
        schema = schemas.convert(parameter.written("schema") or parameter, parameter)
        schema = without_null(schema)
        if is_scalar(schema):
            encoding.pop("explode", None)
    is_required = location == "path" or bool(parameter.flag("required"))
    return Argument(location, name, schema, is_required, encoding)


def encoding_of(element: Element, location: str) -> Iterator[tuple[str, Any]]:
    """Of a parameter or a form's field: where it differs from OpenAPI 3's defaults."""
    usual = "simple" if location in ("path", "header") else "form"
    style, explode = element.text("style") or usual, element.flag("explode")
    if "array" in types_of(element) and not element.get("style"):
        collection = element.text("collectionFormat")
        style = _COLLECTION_STYLES.get(collection, usual)
        explode = collection == "multi" and usual == "form"
    if style in ("simple", "form") and style != usual:  # only one of them fits a place
        style, explode = usual, bool(explode)
    if style != usual:
        yield "style", style
    if explode not in (None, style == "form") and style != "deepObject":
        yield "explode", explode
    if element.flag("allowReserved") and location in ("query", "body"):
        yield "allow_reserved", True


def is_scalar(schema: Subschema) -> bool:
    scalars = ("string", "integer", "number", "boolean")
    return isinstance(schema, dict) and schema.get("type") in scalars


def without_null(schema: Node) -> Node:
    """A URL, a header or a form has no way to say null."""
    schema = dict(schema)
    if isinstance(kinds := schema.get("type"), list) and kinds != ["null"]:
        kinds = [kind for kind in kinds if kind != "null"]
        schema["type"] = kinds if kinds[1:] else kinds[0]
    if values := [value for value in schema.get("enum", ()) if value is not None]:
        schema["enum"] = values
    if branches := [b for b in schema.get("anyOf", ()) if b.get("type") != "null"]:
        schema["anyOf"] = branches
        if not branches[1:] and (schema.keys() & branches[0].keys()) <= ANNOTATIONS:
            del schema["anyOf"]
            return {**schema, **branches[0], **schema}
    return schema
