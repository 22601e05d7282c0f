"""One operation as a contract."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from toolgen.importing.imported import Imported, Note
from toolgen.importing.openapi import media, results
from toolgen.importing.openapi.bodies import Bodies, RequestBody
from toolgen.importing.openapi.credentials import Credentials
from toolgen.importing.openapi.elements import Element, InexpressibleError
from toolgen.importing.openapi.library import Library
from toolgen.importing.openapi.operations import Endpoint
from toolgen.importing.openapi.parameters import (
    LOCATIONS,
    Argument,
    argument_of,
    parameters_of,
    query_keys,
    request_path,
)
from toolgen.importing.openapi.prose import plain_text
from toolgen.importing.openapi.schemas import RequestSchemas
from toolgen.runtime.core.via import PLACEHOLDER, Operation, Place
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.keywords import Node

MAX_DEFINITION_CHARS = 16_000
_EFFECTS = {"GET": "read", "HEAD": "read", "DELETE": "destructive"}
_REVIEW = {"approval": "remove this if a call is safe without, or make it a rule."}
#: Where two arguments have one name, the earlier of these keeps it.
_PRECEDENCE = ("path", "query", "body", "header", "cookie")
_LONGEST_TITLE = 100


class ContractReader:
    def __init__(self, root: Element, with_output: Callable[[str], bool]) -> None:
        self.library = Library()
        self._root, self._with_output = root, with_output
        self._schemas = RequestSchemas(root, self.library)
        self._bodies = Bodies(self._schemas, self.library)
        self._credentials = Credentials(root)

    def read(self, endpoint: Endpoint) -> Imported:
        """Raises `InexpressibleError`."""
        self.library.take_notes()  # of an operation that was skipped
        operation, notes = endpoint.operation, [*self._server_notes(endpoint)]
        parameters = parameters_of(endpoint.item, operation)
        in_path = {p.text("name") for p in parameters if p.text("in") == "path"}
        path = request_path(endpoint.path, in_path)
        body = self._bodies.body_of(operation, parameters)
        arguments = _named(self._arguments(endpoint, path, parameters, body, notes))
        contract = _heading(endpoint)
        contract["via"] = {"http": _request(endpoint, path, arguments, body)}
        contract["input_schema"] = _input_schema(arguments, body)
        self.library.complete(contract["input_schema"])
        try:
            contract |= self._output(endpoint)
        except InexpressibleError as error:
            message = f"{error.reason}; the result is left unchecked"
            notes.append(Note(("responses",), "output", message))
        return Imported(
            endpoint.place,
            contract,
            {},
            (*notes, *self.library.take_notes()),
            _REVIEW if "approval" in contract else {},
            MAX_DEFINITION_CHARS,
        )

    def _output(self, endpoint: Endpoint) -> Node:
        if not self._with_output(endpoint.name):
            return {}
        if not (schema := results.output_schema(endpoint.operation, self.library)):
            return {}
        self.library.complete(schema)
        return {"output_schema": schema}

    def _arguments(
        self,
        endpoint: Endpoint,
        path: str,
        parameters: list[Element],
        body: RequestBody | None,
        notes: list[Note],
    ) -> list[Argument]:
        in_query, declared = query_keys(endpoint.path), []
        for parameter in parameters:
            location, name = parameter.text("in"), parameter.text("name")
            if location == "path" and name in in_query and f"{{{name}}}" not in path:
                location, name = "query", in_query[name]
            words = parameter.text("description")
            if location in LOCATIONS and not self._is_withheld(
                location, name, words, notes
            ):
                declared.append(argument_of(parameter, location, name, self._schemas))
        for field in body.arguments if body and body.is_form else ():
            schema = field.schema if isinstance(field.schema, dict) else {}
            words = schema.get("description", "")
            if body and self._is_withheld("form", field.name, words, notes):
                body.drop(field.name)
        others = [argument for argument in declared if argument.location != "path"]
        in_path = _path_arguments(path, declared, notes)
        return [*in_path, *others, *(body.arguments if body else ())]

    def _is_withheld(
        self, location: str, name: str, description: str, notes: list[Note]
    ) -> bool:
        if self._credentials.is_declared(location, name):
            return True
        if is_apparent := self._credentials.is_apparent(location, name, description):
            message = (
                f"`{name}` in the {location} looks like a credential, and is left out"
            )
            hint = "Give it to the backend. If it is no secret, add it to the contract."
            notes.append(Note((), "credential", message, hint, "credential"))
        return is_apparent

    def _server_notes(self, endpoint: Endpoint) -> Iterator[Note]:
        own = _servers(endpoint.operation) or _servers(endpoint.item)
        if own and (usual := _servers(self._root)) and not {*own} & {*usual}:
            message = f"the document sends it to another server, {own[0] or '/'}"
            hint = "Give its `via` a service of its own, with that base URL."
            yield Note((), "server", message, hint, "other-server")


def _servers(holder: Element) -> list[str]:
    return [s.text("url").rstrip("/") for s in holder.written("servers").items()]


def _heading(endpoint: Endpoint) -> dict[str, Any]:
    operation, item = endpoint.operation, endpoint.item
    holder = (
        operation if operation.text("summary") + operation.text("description") else item
    )
    summary, details = (plain_text(holder.text(k)) for k in ("summary", "description"))
    is_title = "\n" not in summary and len(summary) <= _LONGEST_TITLE
    is_repeated = details.lower().startswith(summary.lower().rstrip("."))
    effect = _EFFECTS.get(endpoint.method, "write")
    optional = {
        "title": is_title and summary.rstrip("."),
        "description": details if is_repeated else f"{summary}\n\n{details}".strip(),
        "tags": endpoint.tags,
        "effect": effect,
        "approval": effect == "write" and "always",
    }
    heading: dict[str, Any] = {"name": endpoint.name}
    heading |= {k: v or None for k, v in optional.items() if v or k == "description"}
    return heading | ({"deprecated": {}} if operation.flag("deprecated") else {})


def _path_arguments(
    path: str, declared: list[Argument], notes: list[Note]
) -> list[Argument]:
    """Those that the path has a place for, whatever the document declares."""
    by_name = {a.name: a for a in declared if a.location == "path"}
    arguments = []
    for name in dict.fromkeys(PLACEHOLDER.findall(path)):
        if name not in by_name:
            message = f"`{{{name}}}` in the path is not declared; it became a string"
            notes.append(Note((), "undeclared-path", message))
        stand_in = Argument("path", name, {"type": "string"}, True)
        arguments.append(by_name.pop(name, stand_in))
    for name in by_name:
        message = f"the path has no place for its parameter `{name}`; it was left out"
        notes.append(Note((), "unplaced-path", message))
    return arguments


def _named(arguments: list[Argument]) -> dict[str, Argument]:
    """By the name that the model uses. One that is taken gets its place in front."""
    owners: dict[str, int] = {}
    ranked = sorted(
        enumerate(arguments), key=lambda a: _PRECEDENCE.index(a[1].location)
    )
    for index, argument in ranked:
        owners.setdefault(argument.name, index)
    named = {}
    for index, argument in enumerate(arguments):
        name = argument.name
        if owners[name] != index:
            name = unique(f"{argument.location}_{name}", owners.__contains__, "_")
            owners[name] = index
        named[name] = argument
    return named


def _input_schema(arguments: dict[str, Argument], body: RequestBody | None) -> Node:
    schema: Node = {"type": "object"}
    if required := [name for name, each in arguments.items() if each.is_required]:
        schema["required"] = required
    schema["properties"] = {name: each.schema for name, each in arguments.items()}
    if body is None:
        return schema
    fields = body.fields
    fields.rename(
        {a.name: name for name, a in arguments.items() if a.location == "body"}
    )
    for rule in fields.rules:
        if schema.keys().isdisjoint(rule):
            schema |= rule
        else:
            schema.setdefault("allOf", []).append(rule)
    return schema | ({"additionalProperties": fields.others} if fields.others else {})


def _request(
    endpoint: Endpoint,
    path: str,
    arguments: dict[str, Argument],
    body: RequestBody | None,
) -> dict[str, Any]:
    """`via.http`, without what goes without saying."""
    request: dict[str, Any] = {"method": endpoint.method, "path": path}
    written: dict[str, Any] = {}
    if body and (body.arguments or body.via.get("required")):
        written = {k: v for k, v in body.via.items() if v and v != media.JSON}
        if body.whole:
            written["argument"] = next(
                n for n in arguments if arguments[n] is body.whole
            )
        if written or not Operation(**request).has_body_fields:
            request["body"] = written or {"media_type": media.JSON}
    unplaced = msgspec.convert(request, Operation)
    places: dict[str, Any] = {}
    for name, argument in arguments.items():
        place = {"in": argument.location}
        if name != argument.name and name != written.get("argument"):
            place["name"] = argument.name
        place |= argument.encoding
        if msgspec.convert(place, Place) != unplaced.place_of(name):
            places[name] = place if len(place) > 1 else argument.location
    return request | ({"arguments": places} if places else {}) | _accept(endpoint)


def _accept(endpoint: Endpoint) -> dict[str, str]:
    """Only where the service has a choice."""
    offered: list[str] = []
    with suppress(InexpressibleError):
        for response in results.successes(endpoint.operation):
            offered += results.offered_types(endpoint.operation, response)
    best = media.preferred(offered)
    return {"accept": best} if len({*offered}) > 1 and media.is_exact(best) else {}
