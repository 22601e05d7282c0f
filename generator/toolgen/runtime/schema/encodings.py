"""The values of `contentEncoding` that are enforced: those of RFC 4648. Others are notes."""

from typing import NamedTuple

from ..core.jsontext import exact_copy
from .keywords import Node, walk


class Encoding(NamedTuple):
    pattern: str
    example: str


_64, _URL, _32 = "[A-Za-z0-9+/]", "[A-Za-z0-9_-]", "[A-Z2-7]"
_ENCODINGS = {
    "base64": Encoding(f"^(?:{_64}{{4}})*(?:{_64}{{2}}==|{_64}{{3}}=)?$", "aGVsbG8="),
    # Its padding is commonly left out.
    "base64url": Encoding(
        f"^(?:{_URL}{{4}})*(?:{_URL}{{2}}(?:==)?|{_URL}{{3}}=?)?$", "aGVsbG8"
    ),
    "base32": Encoding(
        f"^(?:{_32}{{8}})*(?:{_32}{{2}}={{6}}|{_32}{{4}}={{4}}|{_32}{{5}}={{3}}|{_32}{{7}}=)?$",
        "NBSWY3DP",
    ),
    "base16": Encoding("^(?:[0-9A-Fa-f]{2})*$", "68656C6C6F"),
}


def encoding_named(name: str) -> Encoding | None:
    return _ENCODINGS.get(name.lower())


def with_encodings_as_patterns(schema: Node) -> Node:
    """jsonschema-rs takes an encoding for a note, so it is given a pattern instead."""
    if not any("contentEncoding" in node for _, node in walk(schema)):
        return schema
    copy: Node = exact_copy(schema)
    for _, node in [*walk(copy)]:
        if encoding := encoding_named(node.pop("contentEncoding", "")):
            node.setdefault("allOf", []).append({"pattern": encoding.pattern})
    return copy
