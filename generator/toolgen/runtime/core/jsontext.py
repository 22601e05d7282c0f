"""Writing JSON, and the limits that all arguments and results are held to."""

from collections.abc import Callable
from typing import Any

import jiter

MAX_BYTES = 8 * 1024 * 1024
MAX_DEPTH = 64

CONTAINERS = (dict, list)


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


def malformed(cause: str) -> UnreadableError:
    return UnreadableError("malformed_json", cause)


_NOT_FINITE = "Send only finite numbers: JSON has no NaN or infinity."
NOT_UNICODE = "Send valid Unicode: a string holds half of a surrogate pair."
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
        raise malformed(NOT_UNICODE) from None
    except ValueError as error:
        if "digits" in str(error):
            raise UnreadableError("too_large", TOO_MANY_DIGITS) from None
        raise malformed(_NOT_FINITE) from None
    except TypeError as error:
        raise malformed("Send only JSON values.") from error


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
