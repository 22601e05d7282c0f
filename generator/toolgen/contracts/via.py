"""Checking that a `via` gives every argument one place in the request."""

from collections.abc import Iterator
from typing import NamedTuple

from toolgen.contracts.load import Spec
from toolgen.runtime.core.via import (
    PLACEHOLDER,
    Body,
    Encoding,
    Location,
    Operation,
    essence,
    is_token,
)
from toolgen.runtime.core.wording import names, suggestion
from toolgen.runtime.schema.view import SchemaView
from toolgen.sources.documents import Reporter

_DELIMITED = ("spaceDelimited", "pipeDelimited", "tabDelimited")
_STYLES: dict[Location, tuple[str, ...]] = {
    "path": ("simple", "label", "matrix", *_DELIMITED),
    "query": ("form", "deepObject", *_DELIMITED),
    "header": ("simple", *_DELIMITED),
    "cookie": ("form",),
}
#: They hold credentials, or decide where a request goes and where it ends.
RESERVED_HEADERS = frozenset(
    {"authorization", "proxy-authorization", "cookie", "host", "connection", "upgrade"}
    | {"content-length", "transfer-encoding", "accept-encoding"}
)


class _Fault(NamedTuple):
    #: From `via.http`.
    steps: tuple[str, ...]
    message: str
    hint: str


def check_via(spec: Spec, report: Reporter) -> None:
    via, root = spec.contract.via, spec.input.schema.root
    if via is None or via.http is None:
        return
    for check in (_argument_faults, _path_faults, _name_faults, _body_faults):
        for steps, message, hint in check(via.http, root):
            report.add(spec.at("via", "http", *steps), "bad-via", message, hint)


def _argument_faults(http: Operation, root: SchemaView) -> Iterator[_Fault]:
    for argument, place in http.arguments.items():
        steps = ("arguments", argument)
        if argument not in root.declared_keys:
            yield _no_argument(steps, argument, root)
        elif place.location == "body":
            if _encodes(place):
                message = f"`{argument}` is in the body, which encodes it"
                yield _Fault(steps, message, "Give its encoding in `body.fields`.")
        elif place.style and place.style not in _STYLES[place.location]:
            message = f"`{place.style}` is not a style of the {place.location}"
            hint = f"Use one of {names(_STYLES[place.location])}."
            yield _Fault((*steps, "style"), message, hint)
        elif place.style and place.media_type:
            message = f"`{argument}` has both a style and a media type"
            yield _Fault(steps, message, "Keep one of them.")


def _path_faults(http: Operation, root: SchemaView) -> Iterator[_Fault]:
    if {"{", "}"} & {*PLACEHOLDER.sub("", http.path)}:
        hint = "Write each argument as `{name}`, and a literal brace as `%7B` or `%7D`."
        yield _Fault(("path",), "the path has a stray brace", hint)
    if {".", ".."} & {*http.path.partition("?")[0].split("/")}:
        hint = "Write the path from the service's base URL down."
        yield _Fault(("path",), "the path has a `.` or `..` segment", hint)
    in_path = {
        place.name or argument: argument
        for argument in root.declared_keys
        if (place := http.place_of(argument)).location == "path"
    }
    for name in http.placeholders:
        if name not in in_path:
            message = f"no argument fills `{{{name}}}`"
            hint = suggestion(name, [*root.declared_keys])
            if name in root.declared_keys:
                hint = f"`{name}` goes elsewhere. Give one argument `in: path`."
            yield _Fault(("path",), message, hint)
    for name, argument in in_path.items():
        if name not in http.placeholders:
            message = f"the path has no `{{{name}}}` for `{argument}`"
            hint = "Add it to the path, or send the argument elsewhere."
            yield _Fault(("arguments", argument), message, hint)
        elif argument not in root.required and argument not in root.defaults:
            message = f"`{argument}` is in the path, but a call may leave it out"
            yield _Fault(("path",), message, "List it in `required`.")


def _name_faults(http: Operation, root: SchemaView) -> Iterator[_Fault]:
    owners: dict[tuple[str, str], str] = {}
    for argument in root.declared_keys:
        place, steps = http.place_of(argument), ("arguments", argument)
        where, name = place.location, place.name or argument
        name = name.lower() if where == "header" else name
        if (owner := owners.setdefault((where, name), argument)) != argument:
            message = f"`{owner}` and `{argument}` are both `{name}` in the {where}"
            yield _Fault(steps, message, "Give one of them another `name` or place.")
        elif where == "header" and name in RESERVED_HEADERS:
            hint = "Remove the argument. Credentials go in `Http(headers=...)`."
            yield _Fault(steps, f"no argument may set the header `{name}`", hint)
        elif where in ("header", "cookie") and not is_token(name):
            hint = "Give it a `name` of ASCII letters, digits and `-`."
            yield _Fault(steps, f"`{name}` cannot be the name of a {where}", hint)


def _body_faults(http: Operation, root: SchemaView) -> Iterator[_Fault]:
    body = http.body or Body()
    if body.argument is not None:
        yield from _whole_body_faults(http, body, body.argument, root)
    elif body.base64:
        hint = "Name it in `argument`. For a file among fields, use `fields`."
        yield _Fault(("body", "base64"), "no argument is the whole body", hint)
    elif body.format == "raw" and not _is_yaml(body):
        message = f"fields cannot be written as `{body.media_type}`"
        hint = "Name the string that is the whole body in `argument`."
        yield _Fault(("body", "media_type"), message, hint)
    if (body.fields or body.style) and body.format not in ("form", "multipart"):
        message = f"the fields of `{body.media_type}` have no encodings"
        hint = "Remove `fields` and `style`, or make the body a form or multipart."
        yield _Fault(("body",), message, hint)
        return
    sent = [
        place.name or argument
        for argument in root.declared_keys
        if (place := http.place_of(argument)).location == "body"
    ]
    for name, field in body.fields.items():
        steps = ("body", "fields", name)
        if body.argument is None and name not in sent and not root.may_have_others:
            yield _Fault(steps, f"the body has no `{name}`", suggestion(name, sent))
        elif (field.file or field.base64) and body.format != "multipart":
            hint = "Write `media_type: multipart/form-data` in `body`."
            yield _Fault(steps, "only a multipart body can hold a file", hint)


def _whole_body_faults(
    http: Operation, body: Body, whole: str, root: SchemaView
) -> Iterator[_Fault]:
    steps = ("body", "argument")
    if whole not in root.declared_keys:
        yield _no_argument(steps, whole, root)
        return
    for argument, place in http.arguments.items():
        if (place.location == "body") != (argument == whole):
            message = f"`{whole}` is the whole body, and nothing else"
            hint = f"Remove `{argument}` here, or send it elsewhere."
            yield _Fault(("arguments", argument), message, hint)
    is_raw = body.base64 or (body.format == "raw" and not _is_yaml(body))
    needed = "string" if is_raw else "object"
    has_any_type = not is_raw and body.format in ("json", "raw")
    if not has_any_type and needed not in root.declared_keys[whole].types:
        message = f"`{whole}` cannot be written as `{body.media_type}`"
        yield _Fault(steps, message, f"Give it `type: {needed}`.")


def _no_argument(steps: tuple[str, ...], name: str, root: SchemaView) -> _Fault:
    hint = suggestion(name, [*root.declared_keys])
    return _Fault(steps, f"there is no argument `{name}`", hint)


def _encodes(encoding: Encoding) -> bool:
    has_form = encoding.style or encoding.media_type or encoding.allow_reserved
    return bool(has_form) or encoding.explode is not None


def _is_yaml(body: Body) -> bool:
    """JSON is valid YAML, so such a body can hold any value."""
    return essence(body.media_type).endswith("yaml")
