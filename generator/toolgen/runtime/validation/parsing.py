"""Reading JSON text strictly: it has exactly one meaning, and is within the limits."""

import marshal
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import jiter
import msgspec

from ..core.jsontext import (
    MAX_BYTES,
    MAX_DEPTH,
    NOT_UNICODE,
    REPEATED_KEY,
    TOO_MANY_DIGITS,
    UnreadableError,
    compact,
    encode,
    malformed,
    number_as_written,
    read_numbers,
    too_deep,
)
from ..schema.verdicts import compile_schema

if TYPE_CHECKING:
    from ..schema.view import SchemaView

_TEXT = (str, bytes, bytearray)


def _too_long() -> UnreadableError:
    return UnreadableError("too_large", "Send at most 8 MiB of JSON.")


def as_bytes(source: object) -> bytes:
    """The JSON text of `source`, which is either that text or the data itself."""
    if not isinstance(source, _TEXT):
        return encode(source)
    if len(source) > MAX_BYTES:
        raise _too_long()
    try:
        return source.encode() if isinstance(source, str) else bytes(source)
    except UnicodeError:
        raise malformed(NOT_UNICODE) from None


def read(source: object) -> tuple[Any, bytes]:
    """The data and the text of a call. The data is None if the text is blank."""
    if type(source) is dict and (copy := plain_copy(source)):
        return copy
    text = as_bytes(source)
    return (parse(text) if text and not text.isspace() else None), text


def plain_copy(source: object) -> tuple[Any, bytes] | None:
    """None leaves `source` to the slow way, which converts what it can and names the cause."""
    try:
        return faithful_copy(source)
    except (ValueError, TypeError, RecursionError):
        return None


def faithful_copy(source: object) -> tuple[Any, bytes]:
    """Like `native_copy`, but it also answers for the order of keys and for the depth."""
    data, text = native_copy(source)
    # Refuses any subclass. msgspec would write an `OrderedDict` as if no key had moved.
    marshal.dumps(source, 0)  # type: ignore[arg-type]
    check_depth(data, text)
    return data, text


def native_copy(source: object) -> tuple[Any, bytes]:
    """A copy and its text. Raises unless `source` is plain JSON data within the size limit."""
    text = msgspec.json.encode(source)
    # A value that JSON cannot hold does not come back equal.
    if len(text) > MAX_BYTES or (data := jiter.from_json(text)) != source:
        raise ValueError
    return data, text


def parse(text: bytes, max_bytes: int | None = MAX_BYTES) -> Any:
    """Read JSON text that has exactly one meaning and is within the limits."""
    if max_bytes and len(text) > max_bytes:
        raise _too_long()
    try:
        value = jiter.from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        raise _explain(str(error)) from None
    check_limits(value, text)
    return value


def parse_for(view: "SchemaView", text: bytes) -> Any:
    """Like `parse`, but where the schema has decimals, each number is as it was written."""
    value = parse(text)
    return read_numbers(text, number_as_written) if view.schema.has_decimals else value


def check_limits(value: Any, text: bytes) -> None:
    """Refuse nesting past the limit, and 1e999, which parses as infinity."""
    if "null" in compact(value):  # which is also how infinity is written
        encode(value)
    check_depth(value, text)


def check_depth(value: Any, text: bytes) -> None:
    if (
        len(text) > 2 * MAX_DEPTH
        and len(text) - len(text.translate(None, b"[{")) > MAX_DEPTH
        and not _depth_validator()(value)
    ):
        raise too_deep()


def _explain(error: str) -> UnreadableError:
    cause, _, position = error.rpartition(" at line ")
    if cause.startswith("recursion limit"):
        return too_deep()
    if cause.startswith("number out of range"):
        return UnreadableError("too_large", TOO_MANY_DIGITS)
    if cause.startswith("EOF"):
        return malformed("The JSON was cut off. Send the whole call again.")
    if cause.startswith("Detected duplicate key"):
        return malformed(f"{REPEATED_KEY} One repeats at line {position}.")
    if cause.startswith("trailing characters"):
        return malformed("Send one JSON object per call, with nothing after it.")
    return malformed(
        "Send one JSON object, with double quotes, escaped line breaks and no code "
        f"fence ({cause} at line {position})."
    )


@cache
def _depth_validator() -> Callable[[Any], bool]:
    """Checks the depth in native code, as a chain of schemas."""
    scalars = ["string", "number", "boolean", "null"]
    levels: dict[str, Any] = {str(MAX_DEPTH): {"type": scalars}}
    for depth in range(MAX_DEPTH):
        below = {"$ref": f"#/$defs/{depth + 1}"}
        levels[str(depth)] = {"items": below, "additionalProperties": below}
    return compile_schema({"$ref": "#/$defs/0", "$defs": levels})
