"""Writing the body of a request: JSON, a form, multipart, or text or bytes as given."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from ...runtime.core.jsontext import compact
from ...runtime.core.via import Body, BodyField, is_json
from .styles import Pair, Unsendable, escape_for, pairs, query_text, text_of, texts_in

#: As httpx takes it: the field, and then its file's name, its content and its type.
Part: TypeAlias = tuple[str, tuple[str | None, bytes, str | None]]

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+( *;[ -~]*)?", re.ASCII)


class Payload(Struct, frozen=True):
    media_type: str
    #: Bytes, or the parts of a multipart body.
    content: bytes | list[Part]


def payload_of(body: Body, value: Any) -> Payload:
    """`value` is the argument that is the whole body, or else the fields by their names."""
    return Payload(body.media_type, _content(body, value))


def _content(body: Body, value: Any) -> bytes | list[Part]:
    if body.base64:
        return _decoded(value)
    format = body.format
    if format == "json":
        return compact(value).encode()
    if format == "raw":
        return text_of(value).encode()
    if not isinstance(value, dict):
        raise Unsendable("Send an object.", "wrong_type")
    other = BodyField(style=body.style)
    form: list[Pair] = []
    parts: list[Part] = []
    for name, member in value.items():
        field = body.fields.get(name, other)
        try:
            if format == "form":
                form += _form_pairs(name, member, field)
            else:
                parts += _parts(name, member, field)
        except Unsendable as error:
            error.argument = name
            raise
    return query_text(form).encode() if format == "form" else parts


def _has_style(field: BodyField) -> bool:
    return bool(field.style or field.allow_reserved) or field.explode is not None


def _form_pairs(name: str, value: Any, field: BodyField) -> list[Pair]:
    if isinstance(value, dict) and not (_has_style(field) or field.media_type):
        value = compact(value)
    return pairs(name, value, field, escape_for(field))


def _parts(name: str, value: Any, field: BodyField) -> Iterator[Part]:
    items = value if isinstance(value, list) else [value]
    if value is None:
        return
    if field.file:
        yield from ((name, _file(name, item, field)) for item in items)
    elif field.base64:
        yield from ((name, (None, _decoded(i), field.media_type)) for i in items)
    elif field.media_type and is_json(field.media_type):
        yield name, (None, compact(value).encode(), field.media_type)
    elif _has_style(field) and not field.media_type:
        for key, text in pairs(name, value, field, str):
            yield key, (None, text.encode(), None)
    else:
        for item in items:
            natural = "application/json" if isinstance(item, dict | list) else None
            for text in texts_in([item]):
                yield name, (None, text.encode(), field.media_type or natural)


def _file(name: str, value: Any, field: BodyField) -> tuple[str, bytes, str | None]:
    file = value if isinstance(value, dict) else {"content": value}
    content, media_type = file.get("content"), file.get("media_type")
    if not isinstance(content, str):
        raise Unsendable("Send the file's content as a string.", "wrong_type")
    if media_type and not _MEDIA_TYPE.fullmatch(text_of(media_type)):
        raise Unsendable("Send a `media_type` such as `image/png`.")
    data = _decoded(content) if field.base64 else content.encode()
    return text_of(file.get("filename") or name), data, media_type or field.media_type


def _decoded(value: Any) -> bytes:
    try:
        return b64decode(value, validate=True)
    except (ValueError, TypeError):
        raise Unsendable("Send base64, with padding and no line breaks.") from None
