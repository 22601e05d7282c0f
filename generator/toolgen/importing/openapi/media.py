"""Choosing among the media types that an operation offers."""

import re
from collections.abc import Iterable

from toolgen.importing.openapi.elements import Element
from toolgen.runtime.core.via import FORM, essence, is_json

JSON = "application/json"
MULTIPART = "multipart/form-data"
BYTES = "application/octet-stream"
_EXACT = re.compile(r"[\w.+-]+/[\w.+-]+( *;[ -~]*[!-~])?", re.ASCII)
_TEXT = re.compile(r"text/.*|.*[/+-](xml|json|ndjson|jsonl|yaml|sql|graphql|csv|jwt)")


def preferred(offered: Iterable[str]) -> str:
    """The one that says the most of a model's arguments."""
    return min(offered, key=_rank, default=JSON)


def _rank(media_type: str) -> int:
    kind = essence(media_type)
    tests = (
        kind == JSON,
        # A JSON Patch is a list of steps, whatever schema the document gives it.
        is_json(kind) and "json-patch" not in kind and is_exact(kind),
        is_json(kind),
        kind == FORM,
        kind.startswith("multipart/"),
        not is_exact(kind),
        is_text(kind),
        True,
    )
    return tests.index(True)


def is_exact(media_type: str) -> bool:
    """False for a range, such as `image/*`."""
    return bool(_EXACT.fullmatch(media_type))


def is_text(media_type: str) -> bool:
    return bool(_TEXT.fullmatch(essence(media_type)))


def swagger_types(operation: Element, key: str) -> list[str]:
    """What it `consumes` or `produces`, which the document can state for all."""
    listed = operation[key] or operation.files.root[key]
    return [str(item.value).strip() for item in listed.items()]


def is_binary(schema: Element) -> bool:
    """Whether it stands for the bytes of a file."""
    schema = schema.resolved()
    held = schema.text("contentMediaType")
    if held and not (is_text(held) or schema.get("contentEncoding")):
        return True
    spellings = (schema.get("format"), schema.get("contentEncoding"))
    return schema.get("type") == "file" or "binary" in spellings
