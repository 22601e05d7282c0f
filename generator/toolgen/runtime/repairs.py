"""The one lossless reading, if there is one, of a string that is invalid as sent."""

from decimal import Decimal
from typing import Any

from .jsontext import CONTAINERS, UnreadableError, parse
from .jsontypes import type_name
from .sites import Site

_JSON_STARTS = frozenset("{[-0123456789n")


def reread(site: Site, text: str) -> tuple[str, Any] | None:
    """The kind of repair and the value that `text` stands for."""
    spellings = _spellings(site).get(text.lower(), ())
    parsed = () if len(site.types) == 1 and "string" in site.types else _as_json(text)
    if parsed and type_name(parsed[0]) in site.types:
        return None if spellings else ("parsed_string", parsed[0])
    return ("enum_case", spellings[0]) if len(spellings) == 1 else None


def _spellings(site: Site) -> dict[str, list[str]]:
    """The site's listed strings, by their lower-case spelling."""
    spellings: dict[str, list[str]] | None = site.memo.get(_spellings)
    if spellings is None:
        listed = (v for leaf in site.alternatives("string") for v in leaf.values or ())
        spellings = {}
        for value in dict.fromkeys(v for v in listed if isinstance(v, str)):
            spellings.setdefault(value.lower(), []).append(value)
        site.memo[_spellings] = spellings
    return spellings


def _as_json(text: str) -> list[Any]:
    if len(text) <= len("false") and text.lower() in ("true", "false"):
        return [text.lower() == "true"]
    if text.lstrip()[:1] not in _JSON_STARTS:
        return []
    try:
        value = parse(text.encode())
    except UnreadableError:
        return []
    if isinstance(value, CONTAINERS):
        return [value]
    if text != text.strip() or (isinstance(value, float) and _rounded(text, value)):
        return []
    return [value]


def _rounded(text: str, number: float) -> bool:
    try:
        return Decimal(text) != Decimal(repr(number))
    except ArithmeticError:  # an exponent too large even for Decimal
        return True
