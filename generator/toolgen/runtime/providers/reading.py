"""A reply as JSON data, with each call's arguments left exactly as they came."""

import base64
import json
from contextlib import suppress
from enum import Enum
from math import isinf
from typing import Any

from ..core.jsontext import (
    REPEATED_KEY,
    TOO_MANY_DIGITS,
    RoundedFloat,
    Unreadable,
    UnreadableError,
    number_of,
    read_numbers,
)
from ..core.wording import bounded
from ..validation.parsing import as_bytes, parse
from ..validation.rounding import TOO_NEAR_ZERO, unrounded
from .reply import ReplyError

A_CHUNK = (
    "This is one chunk of a stream, and a call in it may be unfinished. Pass the whole "
    "reply, or let `stream_agent` read the stream."
)


def wire_form(reply: Any, *keys: str) -> dict[str, Any]:
    """Takes an SDK object, JSON text or data, which has to have one of `keys`."""
    if isinstance(reply, str | bytes):
        # Not jiter: a flaw in one call must not make the others unreadable.
        reply = json.loads(
            reply, object_pairs_hook=_object, parse_int=_integer, parse_float=_float
        )
    data = plain(reply)
    body = data if isinstance(data, dict) else {}
    if body.get("error") and not any(map(body.get, keys)):
        raise ReplyError(error_in(body))
    if not any(key in body for key in keys):
        if isinstance(body.get("message"), str):  # as Bedrock and vLLM write an error
            raise ReplyError(error_in({"error": body}))
        raise ReplyError(
            f"Expected the provider's whole reply, which has {keys[0]!r}. Without it a "
            "cut-off reply cannot be told from a finished one. To read a stream, use "
            "`stream_agent`."
        )
    return body


def error_in(body: dict[str, Any]) -> str | None:
    if not (error := body.get("error")):
        return None
    message = error.get("message") or error if isinstance(error, dict) else error
    return f"The provider answered with an error: {bounded(message, 2000)}"


def object_or_text(text: str | bytes | bytearray) -> Any:
    """Streamed arguments. Text that is no JSON object stays text, and is rejected as that."""
    try:
        parse(as_bytes(text))
        unrounded(as_bytes(text))
        parsed = read_numbers(as_bytes(text), _float)
    except UnreadableError:
        return text
    return parsed if isinstance(parsed, dict) else text


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        members[key] = (
            Unreadable("malformed_json", REPEATED_KEY) if key in members else value
        )
    return members


def _integer(digits: str) -> object:
    try:
        return int(digits)
    except ValueError:
        return Unreadable("too_large", TOO_MANY_DIGITS)


def _float(literal: str) -> object:
    with suppress(UnreadableError):  # which comes out again when the call is read
        if isinstance(number := number_of(literal), float):
            return number
    if isinf(float(literal)):
        return float(literal)  # which keeps it out of the history too
    if float(literal) == 0:
        return Unreadable("too_large", TOO_NEAR_ZERO)
    rounded = RoundedFloat(literal)
    rounded.literal = literal
    return rounded


def plain(value: Any) -> Any:
    """Not `model_dump`, which turns a NaN in the arguments into null."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Enum):
        return value.value
    if not hasattr(value, "model_fields_set"):
        return value
    fields, local = type(value).model_fields, getattr(value, "__api_exclude__", ())
    if isinstance(local, dict):  # it speaks of nested objects, which name their own
        local = ()
    return {
        (name in fields and fields[name].alias) or name: plain(member)
        for name, member in value
        if (name in value.model_fields_set or name not in fields) and name not in local
    }
