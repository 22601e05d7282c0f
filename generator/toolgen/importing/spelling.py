"""The ways in which sources spell keys, types and nested JSON."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from toolgen.findings import FindingError
from toolgen.runtime.schema.keywords import Node
from toolgen.sources.documents import Document

_TYPES = {
    word: name
    for name, words in {
        "string": "string str text char",
        "integer": "integer int long int32 int64",
        "number": "number float double",
        "boolean": "boolean bool",
        "array": "array list tuple set sequence arraylist",
        "object": "object dict dictionary map mapping hashmap",
        "null": "null none nonetype",
    }.items()
    for word in words.split()
}
_LONGEST_TYPE = 200


@lru_cache(maxsize=4096)
def bare(key: str | int) -> str:
    """The same word for `inputSchema`, `input_schema` and `InputSchema`."""
    return re.sub(r"[-_ ]", "", str(key)).lower()


def keys_among(held: Node, words: Iterable[str]) -> list[str]:
    """The keys that have a value and spell one of the bare `words`, in their order."""
    spelt = {bare(key): key for key, value in held.items() if value is not None}
    return [spelt[word] for word in words if word in spelt]


def first_of(held: Node, *words: str) -> Any:
    return next((held[key] for key in keys_among(held, words)), None)


def unpacked(value: Any) -> Any:
    """The object or list that a text holds as JSON. Any other value stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("{", "["))):
        return value
    try:
        return Document("text.json", value).value
    except FindingError:
        return value


def schema_of_type(written: object) -> Node | None:
    """What a type such as `int`, `List[str]` or `string[]` means. None if it is unknown."""
    if not isinstance(written, str) or len(written) > _LONGEST_TYPE:
        return None
    text = written.strip().lower()
    if text in ("", "any"):
        return {}
    if text in _TYPES:
        return {"type": _TYPES[text]}
    if found := re.fullmatch(r"optional\[(.+)\]|(.+)\| *(?:none|null)", text):
        inner = schema_of_type(found[1] or found[2])
        if not inner:
            return inner
        kinds = inner["type"] if isinstance(inner["type"], list) else [inner["type"]]
        return inner | {"type": [*dict.fromkeys([*kinds, "null"])]}
    if found := re.fullmatch(
        r"(?:list|array|sequence)[\[<](.+)[\]>]|([^|]+)\[\]", text
    ):
        items = schema_of_type(found[1] or found[2])
        return None if items is None else {"type": "array", "items": items}
    if found := re.fullmatch(r"(?:dict|map|record)[\[<]str(?:ing)?,(.+)[\]>]", text):
        values = schema_of_type(found[1])
        if values is not None:
            return {"type": "object", "additionalProperties": values or True}
    options = [_TYPES.get(option.strip()) for option in text.split("|")]
    return None if None in options else {"type": [*dict.fromkeys(options)]}
