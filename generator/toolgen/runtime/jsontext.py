"""Strict JSON: the one door through which arguments and results come in."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeAlias

import jiter

from .verdicts import compile_schema

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 64
#: A key is cut to this length in a path, which may be written once for each item below.
_LONGEST_STEP = 1000
#: Up to this many bytes, writing a value again is the cheapest way to check it.
_SMALL = 1024

CONTAINERS = (dict, list)
_TEXT = (str, bytes, bytearray)

Path: TypeAlias = tuple[str | int, ...]


class UnreadableError(ValueError):
    """The input is not strict JSON within the limits."""

    def __init__(self, code: str, hint: str) -> None:
        super().__init__(hint)
        self.code = code
        self.hint = hint


class Unreadable:
    """Stands in parsed data for a flaw in its text, which comes out on encoding."""

    def __init__(self, code: str, hint: str) -> None:
        self.error = UnreadableError(code, hint)


def _refuse(value: object) -> None:
    raise (
        value.error
        if isinstance(value, Unreadable)
        else TypeError(type(value).__name__)
    )


def too_deep() -> UnreadableError:
    return UnreadableError("too_large", f"Nest at most {MAX_DEPTH} levels deep.")


def _too_long() -> UnreadableError:
    return UnreadableError("too_large", "Send at most 8 MiB of JSON.")


def _malformed(cause: str) -> UnreadableError:
    return UnreadableError("malformed_json", cause)


_NOT_FINITE = "Send only finite numbers: JSON has no NaN or infinity."
_NOT_UNICODE = "Send valid Unicode: a string holds half of a surrogate pair."
REPEATED_KEY = "Send each key once."
TOO_MANY_DIGITS = "Send a number with fewer digits."


def encode(value: object, fallback: Callable[[Any], Any] = _refuse) -> bytes:
    """Write Python data as JSON, refusing what JSON cannot hold."""
    try:
        return jiter.to_json(value, allow_inf_nan=False, fallback=fallback)
    except UnreadableError:
        raise
    except RecursionError:
        raise too_deep() from None
    except UnicodeError:
        raise _malformed(_NOT_UNICODE) from None
    except ValueError as error:
        if "digits" in str(error):
            raise UnreadableError("too_large", TOO_MANY_DIGITS) from None
        raise _malformed(_NOT_FINITE) from None
    except TypeError as error:
        raise _malformed("Send only JSON values.") from error


def as_bytes(source: object) -> bytes:
    """The JSON text of `source`, which is either that text or the data itself."""
    if not isinstance(source, _TEXT):
        return encode(source)
    if len(source) > MAX_BYTES:
        raise _too_long()
    try:
        return source.encode() if isinstance(source, str) else bytes(source)
    except UnicodeError:
        raise _malformed(_NOT_UNICODE) from None


def parse(text: bytes) -> Any:
    """Read JSON text that has exactly one meaning and is within the limits."""
    if len(text) > MAX_BYTES:
        raise _too_long()
    try:
        value = jiter.from_json(text, allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        raise _explain(str(error)) from None
    # Encoding refuses 1e999, which parses as infinity.
    if len(text) <= _SMALL and not may_be_too_deep(text):
        encode(value)
    elif not _limits_validator()(value):
        encode(value)
        raise too_deep()
    return value


def may_be_too_deep(text: bytes) -> bool:
    return (
        len(text) > 2 * MAX_DEPTH
        and len(text) - len(text.translate(None, b"[{")) > MAX_DEPTH
    )


def _explain(error: str) -> UnreadableError:
    cause, _, position = error.rpartition(" at line ")
    if cause.startswith("recursion limit"):
        return too_deep()
    if cause.startswith("number out of range"):
        return UnreadableError("too_large", TOO_MANY_DIGITS)
    if cause.startswith("EOF"):
        return _malformed("The JSON was cut off. Send the whole call again.")
    if cause.startswith("Detected duplicate key"):
        return _malformed(f"{REPEATED_KEY} One repeats at line {position}.")
    if cause.startswith("trailing characters"):
        return _malformed("Send one JSON object per call, with nothing after it.")
    return _malformed(
        "Send one JSON object, with double quotes, escaped line breaks and no code "
        f"fence ({cause} at line {position})."
    )


@cache
def _limits_validator() -> Callable[[Any], bool]:
    """Checks depth and finiteness in native code, as a chain of schemas."""
    scalars = ["string", "number", "boolean", "null"]
    levels: dict[str, Any] = {str(MAX_DEPTH): {"type": scalars}}
    for depth in range(MAX_DEPTH):
        below = {"$ref": f"#/$defs/{depth + 1}"}
        levels[str(depth)] = {
            "type": [*scalars, "array", "object"],
            "items": below,
            "additionalProperties": below,
        }
    return compile_schema({"$ref": "#/$defs/0", "$defs": levels})


def compact(value: object) -> str:
    return jiter.to_json(value).decode()


def fresh_copy(value: Any) -> Any:
    if isinstance(value, CONTAINERS):
        return jiter.from_json(jiter.to_json(value))
    return value


def identity(value: object) -> str:
    """A key under which equal JSON scalars meet: 1 and 1.0 do, 1 and true do not."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return compact(value)


def pointer(path: Iterable[str | int]) -> str:
    """The JSON Pointer of a path."""
    text = ""
    for step in path:
        step = f"{step}"
        if "~" in step or "/" in step or len(step) > _LONGEST_STEP:
            step = step[:_LONGEST_STEP].replace("~", "~0").replace("/", "~1")
        text = f"{text}/{step}"
    return text


def split_pointer(text: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]
