"""What a contract promises of a result, and the text in which the model reads it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.jsontext import compact
from ..core.wording import bounded
from ..validation.results import InvalidResultError
from .binding import Binding
from .endings import LOGGER, BrokenPromiseError

if TYPE_CHECKING:
    from ..validation.trimming import Dropped

# Providers refuse an empty tool result, and models take it for a failure.
_NOTHING = "The call succeeded. It returned no value."
_BLANK = "The call succeeded. The text that it returned is empty."
_ONLY_SPACE = "The call succeeded. The text that it returned is only white space: "

#: By tool, the paths that have been logged. A toolbox may last for only one request.
_LOGGED: dict[object, set[Dropped]] = {}
_MAX_LOGGED = 1000


def checked_result(
    binding: Binding, args: Any, returned: object
) -> tuple[Any, str, tuple[str, ...]]:
    """The result as its type, its text, and the undeclared keys that were dropped."""
    is_empty = returned is None or (isinstance(returned, str) and not returned.strip())
    try:
        if is_empty and binding.contract.output_schema is None:
            raise InvalidResultError(f"the handler returned {returned!r}")
        value, dropped = binding.tool.results.read(returned)
    except InvalidResultError as error:
        code = "empty_result" if is_empty else "invalid_result"
        raise BrokenPromiseError(code, str(error)) from error
    undeclared = _report(binding, dropped) if dropped else ()
    for rule, check in binding.tool.postconditions:
        broken = BrokenPromiseError("postcondition_failed", rule.description)
        try:
            holds = check(args, value)
        except Exception as error:
            raise broken from error
        if not holds:
            raise broken
    return value, text_of(binding, value, binding.notice), undeclared


def text_of(binding: Binding, value: Any, notice: str | None) -> str:
    results = binding.tool.results
    value = results.quoted(value)
    if value is None:
        text = _NOTHING
    elif not isinstance(value, str):
        is_parsed = binding.contract.output_schema is None  # so it is JSON data already
        text = compact(value) if is_parsed else results.write(value).decode()
        return f'{{"result":{text},"notice":{compact(notice)}}}' if notice else text
    elif value.isspace():
        text = _ONLY_SPACE + compact(value)
    else:
        text = value or _BLANK
    return f"{text}\n\nNotice: {notice}" if notice else text


def _report(binding: Binding, dropped: tuple[Dropped, ...]) -> tuple[str, ...]:
    logged = _LOGGED.setdefault(binding.tool, set())
    for each in dropped:
        if each not in logged and len(logged) < _MAX_LOGGED:
            logged.add(each)
            LOGGER.warning(
                "dropped %r from the result of %s: its output_schema %s",
                bounded(each.path),
                binding.tool.name,
                "does not declare it" if each.is_undeclared else "does not allow null",
            )
    return tuple(each.path for each in dropped if each.is_undeclared)
