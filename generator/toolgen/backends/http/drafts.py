"""From a call's arguments to the parts of a request, with each argument kept in its place."""

import re
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qsl, unquote

from msgspec import Struct

from ...runtime.core.contract import Contract
from ...runtime.core.paths import pointer
from ...runtime.core.rejection import Problem
from ...runtime.core.via import PLACEHOLDER, Body, Operation, Place
from ...runtime.core.wording import bounded
from ...runtime.schema.jsontypes import ALL_TYPES
from ...runtime.schema.view import arguments_schema
from .bodies import Payload, payload_of
from .styles import (
    Pair,
    Unsendable,
    escape_for,
    escaped,
    explodes,
    joined,
    pairs,
    texts_in,
)

#: Of the path and the query. httpx takes 65,536 with the base URL, and most servers less.
MAX_TARGET = 60_000
_DOT_PART = re.compile(r"(?:^|[/\\])\.\.?(?:[/\\]|\Z)")
_NO_DOTS = "No part of it between slashes may be `.` or `..`."


class Draft(Struct):
    """What the contract and the model decide of a request. It holds no credential."""

    #: With the fixed query, if there is one.
    path: str = ""
    query: list[Pair] = []
    #: By their names in lower case.
    headers: dict[str, str] = {}
    cookies: list[Pair] = []
    payload: Payload | None = None


class Drafter:
    """Drafts the requests of one tool."""

    def __init__(self, contract: Contract, http: Operation) -> None:
        self._http, self._body = http, http.body or Body()
        root = arguments_schema(contract).root
        self._views, self._required = root.declared_keys, root.required
        self._places: dict[str, tuple[str, Place]] = {}
        #: By location, the argument that each name on the wire belongs to.
        self._owners: dict[str, dict[str, str]] = defaultdict(dict)
        for name, _ in parse_qsl(http.path.partition("?")[2], keep_blank_values=True):
            self._owners["query"][name] = ""
        for argument in self._views:
            place = http.place_of(argument)
            self._places[argument] = (place.name or argument, place)
            self._owners[place.location][place.name or argument] = argument
        self._path_pieces = PLACEHOLDER.split(http.path)

    def problems(self, arguments: dict[str, Any]) -> list[Problem]:
        try:
            draft = self.draft(arguments)
        except Unsendable as error:
            path = "" if error.argument is None else pointer([error.argument])
            return [Problem(path, error.code, error.hint)]
        query = sum([len(escaped(name)) + len(text) + 2 for name, text in draft.query])
        if len(draft.path) + query > MAX_TARGET:
            hint = f"Send less: the URL may take {MAX_TARGET:,} characters."
            return [Problem("", "too_large", hint)]
        return []

    def draft(self, arguments: dict[str, Any]) -> Draft:
        draft, fields, segments = Draft(), {}, {}
        for argument, value in arguments.items():
            try:
                name, place = self._places.get(argument) or self._undeclared(argument)
                if place.location == "body":
                    fields[name] = value
                elif place.location == "path":
                    segments[name] = _segment(name, value, place)
                elif place.location == "query":
                    draft.query += self._pairs(argument, value)
                elif place.location == "cookie":
                    draft.cookies += self._pairs(argument, value)
                elif value is not None:
                    draft.headers[name.lower()] = _header(name, value, place)
            except Unsendable as error:
                error.argument = argument
                raise
        draft.path = self._path(segments)
        if fields or self._body.required:
            draft.payload = self._payload(fields)
        return draft

    def _undeclared(self, key: str) -> tuple[str, Place]:
        """A key that an open schema lets through can be a field, but never a parameter."""
        if not self._http.has_body_fields or key in self._owners["body"]:
            raise Unsendable("Leave it out.", "unknown_argument")
        return key, Place(location="body")

    def _pairs(self, argument: str, value: Any) -> list[Pair]:
        name, place = self._places[argument]
        if isinstance(value, dict) and explodes(place):
            view, owners = self._views[argument], self._owners[place.location]
            has_a_type = view.named_types != ALL_TYPES
            for key in value:
                is_allowed = has_a_type or key in view.declared_keys
                if not is_allowed or owners.get(key, argument) != argument:
                    hint = (
                        f"Leave out `{bounded(key)}`, which would be another parameter."
                    )
                    raise Unsendable(hint, "unknown_argument")
        escape = escape_for(place) if place.location == "query" else escaped
        found = pairs(name, value, place, escape)
        # An empty list has no pairs, but a required parameter has to be there.
        return [(name, "")] if not found and argument in self._required else found

    def _path(self, segments: dict[str, str]) -> str:
        pieces = self._path_pieces.copy()
        pieces[1::2] = [segments[name] for name in pieces[1::2]]
        path = "".join(pieces)
        # A value can also make such a part together with its neighbours.
        if "." in path and _DOT_PART.search(unquote(path.partition("?")[0])):
            raise Unsendable(f"Change the values that make up the path. {_NO_DOTS}")
        return path

    def _payload(self, fields: dict[str, Any]) -> Payload:
        body = self._body
        value: Any = fields
        if body.argument is not None:
            nothing = "" if body.base64 or body.format == "raw" else {}
            value = next(iter(fields.values()), nothing)
        try:
            return payload_of(body, value)
        except Unsendable as error:
            field = error.argument or ""
            error.argument = body.argument or self._owners["body"].get(field, field)
            raise


def _segment(name: str, value: Any, place: Place) -> str:
    if type(value) is str and not (place.style or place.media_type) and value.isalnum():
        return escaped(value)  # most are, and need no other check
    texts = texts_in(value)
    if not (all(texts) and texts):
        raise Unsendable("Send a value that is not empty: it is part of a URL's path.")
    if any(map(_DOT_PART.search, texts)):
        raise Unsendable(_NO_DOTS)
    return joined(name, value, place, escaped)


def _header(name: str, value: Any, place: Place) -> str:
    text = joined(name, value, place, str)
    if not is_header_value(text):
        raise Unsendable("Send one line of ASCII, with no space at either end.")
    return text


def is_header_value(text: str) -> bool:
    is_printable = text.isascii() and text.replace("\t", " ").isprintable()
    return is_printable and text == text.strip()
