"""The one lossless reading, if there is one, of a string that is invalid as sent."""

from typing import Any

from ..core.jsontext import CONTAINERS, UnreadableError, portable
from ..schema.decimals import decimal_in
from ..schema.jsontypes import type_name
from ..schema.view import SchemaView
from .parsing import parse_for
from .rounding import unrounded

_JSON_STARTS = frozenset("{[-0123456789n")


def reread(view: SchemaView, text: str) -> tuple[str, Any] | None:
    """The kind of repair and the value that `text` stands for."""
    spellings = _spellings(view).get(text.lower(), ())
    parsed = (
        () if len(view.types) == 1 and "string" in view.types else _as_json(view, text)
    )
    if parsed and type_name(parsed[0]) in view.types:
        return None if spellings else ("parsed_string", parsed[0])
    return ("enum_case", spellings[0]) if len(spellings) == 1 else None


def is_portable_decimal(view: SchemaView, text: str) -> bool:
    """Whether `to_json` had to write this string for a number, as no float is equal."""
    number = decimal_in(text) if view.may_be_decimal else None
    return number is not None and portable(number) == text


def _spellings(view: SchemaView) -> dict[str, list[str]]:
    """The view's listed strings, by their lower-case spelling."""
    spellings: dict[str, list[str]] | None = view.memo.get(_spellings)
    if spellings is None:
        listed = (v for leaf in view.alternatives("string") for v in leaf.values or ())
        spellings = {}
        for value in dict.fromkeys(v for v in listed if isinstance(v, str)):
            spellings.setdefault(value.lower(), []).append(value)
        view.memo[_spellings] = spellings
    return spellings


def _as_json(view: SchemaView, text: str) -> list[Any]:
    if len(text) <= len("false") and text.lower() in ("true", "false"):
        return [text.lower() == "true"]
    if text.lstrip()[:1] not in _JSON_STARTS:
        return []
    try:
        value = parse_for(view, text.encode())
        may_hold_decimals = view.schema.has_decimals and isinstance(value, CONTAINERS)
        keeps_digits = view.may_be_decimal or may_hold_decimals
        if not keeps_digits and unrounded(text.encode()) is not None:
            return []
    except UnreadableError:
        return []
    return [value] if isinstance(value, CONTAINERS) or text == text.strip() else []
