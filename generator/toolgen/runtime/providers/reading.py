"""A reply as JSON data, with each call's arguments left exactly as they came."""

import base64
import json
from enum import Enum
from typing import Any

from ..core.jsontext import REPEATED_KEY, TOO_MANY_DIGITS, Unreadable


def wire_form(reply: Any, *keys: str) -> dict[str, Any]:
    """Takes an SDK object, JSON text or data, which has to have one of `keys`."""
    if isinstance(reply, str | bytes):
        # Not jiter: a flaw in one call must not make the others unreadable.
        reply = json.loads(reply, object_pairs_hook=_object, parse_int=_integer)
    reply = _plain(reply)
    if not isinstance(reply, dict) or not any(key in reply for key in keys):
        raise ValueError(
            f"Expected the provider's whole reply, which has {keys[0]!r}. Without it "
            "a cut-off reply cannot be told from a finished one."
        )
    return reply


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


def _plain(value: Any) -> Any:
    """Not `model_dump`, which turns a NaN in the arguments into null."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Enum):
        return value.value
    if not hasattr(value, "model_fields_set"):
        return value
    fields, local = type(value).model_fields, getattr(value, "__api_exclude__", ())
    return {
        (name in fields and fields[name].alias) or name: _plain(member)
        for name, member in value
        if (name in value.model_fields_set or name not in fields) and name not in local
    }
