"""Writing one value as text, in each of OpenAPI's styles."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import quote

from ...runtime.core.jsontext import compact
from ...runtime.core.via import Encoding, is_json

Escape: TypeAlias = Callable[[str], str]
Pair: TypeAlias = tuple[str, str]

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

escaped: Escape = partial(quote, safe="")
#: Of the reserved characters, `&`, `=`, `;`, `+` and `#` would change the query's meaning.
_lightly_escaped: Escape = partial(quote, safe=":/?@!$'()*,")


class Unsendable(Exception):
    """A valid value that the request cannot carry as it is meant."""

    def __init__(self, hint: str, code: str = "bad_format") -> None:
        super().__init__(hint)
        self.hint, self.code = hint, code
        #: The argument at fault, once that is known.
        self.argument: str | None = None


def escape_for(encoding: Encoding) -> Escape:
    return _lightly_escaped if encoding.allow_reserved else escaped


def text_of(value: Any) -> str:
    """A string as it is, a number without an exponent, and anything else as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        value = Decimal(repr(value).removesuffix(".0"))
    return format(value, "f") if isinstance(value, Decimal) else compact(value)


def as_media_type(value: Any, media_type: str) -> str:
    return compact(value) if is_json(media_type) else text_of(value)


def texts_in(value: Any) -> list[str]:
    """A list's items, an object's keys and values in turn, or the value alone."""
    if isinstance(value, dict):
        return [text for pair in _members(value) for text in pair]
    items = value if isinstance(value, list) else [value]
    return [text_of(item) for item in items if item is not None]


def _members(value: dict[str, Any]) -> list[Pair]:
    return [(key, text_of(held)) for key, held in value.items() if held is not None]


def joined(name: str, value: Any, encoding: Encoding, escape: Escape) -> str:
    """The value in a path or a header."""
    if encoding.media_type:
        return escape(as_media_type(value, encoding.media_type))
    style = encoding.style
    if style == "matrix":
        found = _spread(name, value, "form", bool(encoding.explode), escape)
        return "".join(f";{escape(key)}={text}" for key, text in found)
    prefix = "." if style == "label" else ""
    separator = "." if style == "label" and encoding.explode else ","
    if encoding.explode and isinstance(value, dict):
        members = _members(value)
        texts = [f"{escape(key)}={escape(text)}" for key, text in members]
    elif style in _DELIMITERS:
        return _delimited(value, _DELIMITERS[style], escape)
    else:
        texts = [*map(escape, texts_in(value))]
    if isinstance(value, list | dict):
        _check_apart(texts, ",")
    return prefix + separator.join(texts)


def pairs(name: str, value: Any, encoding: Encoding, escape: Escape) -> list[Pair]:
    """The value in a query, a cookie or a form. The names are not escaped yet."""
    if encoding.media_type:
        return [(name, escape(as_media_type(value, encoding.media_type)))]
    if encoding.style == "deepObject":
        return [(key, escape(text)) for key, text in _nested(name, value)]
    return _spread(name, value, encoding.style or "form", explodes(encoding), escape)


def explodes(encoding: Encoding) -> bool:
    """Whether `pairs` gives each member of an object a name of its own."""
    if encoding.media_type or encoding.style == "deepObject":
        return False
    is_form = encoding.style in (None, "form")
    return is_form if encoding.explode is None else encoding.explode


def _spread(
    name: str, value: Any, style: str, explode: bool, escape: Escape
) -> list[Pair]:
    if explode and isinstance(value, dict):
        return [(key, escape(text)) for key, text in _members(value)]
    texts = texts_in(value)
    if explode or not texts:
        return [(name, escape(text)) for text in texts]
    if style in _DELIMITERS:
        return [(name, _delimited(value, _DELIMITERS[style], escape))]
    texts = [*map(escape, texts)]
    if isinstance(value, list | dict):
        _check_apart(texts, ",")
    return [(name, ",".join(texts))]


def _delimited(value: Any, delimiter: str, escape: Escape) -> str:
    """These delimiters are escaped too, so an item that held one could not be told apart."""
    texts = texts_in(value)
    if isinstance(value, list | dict):
        _check_apart(texts, delimiter)
    return escape(delimiter.join(texts))


def _check_apart(texts: list[str], delimiter: str) -> None:
    if any(delimiter in text for text in texts):
        raise Unsendable(
            f"No item may hold {compact(delimiter)}, which separates them."
        )


def _nested(name: str, value: Any) -> Iterator[Pair]:
    if isinstance(value, dict):
        for key, member in value.items():
            if not key or "[" in key or "]" in key:
                raise Unsendable("No key may be empty or hold `[` or `]`.")
            yield from _nested(f"{name}[{key}]", member)
    elif value == []:
        yield name, ""  # which clears a list in Stripe, where nothing would leave it
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _nested(f"{name}[{index}]", item)
    elif value is not None:
        yield name, text_of(value)


def query_text(found: list[Pair]) -> str:
    """Of what `pairs` gave."""
    return "&".join([f"{escaped(name)}={text}" for name, text in found])
