"""An error as plain lines, which small models act on far more often than on JSON."""

import json
from collections.abc import Sequence
from typing import Any

from ..core.jsontext import UnreadableError, compact
from ..core.paths import split_pointer
from ..core.rejection import ASK, MAX_TEXT, MESSAGES, Problem, lacks_values
from ..core.wording import bounded
from ..validation.parsing import as_bytes, parse
from .call import Call
from .endings import Failure

#: A longer call is not shown again.
_MAX_OUTLINE = 600
_GAP = "\0"
#: Rejections that other arguments would not mend.
_NOT_ABOUT_ARGUMENTS = ("unknown_tool", "tool_retired", "truncated_call")


def error_lines(call: Call, failure: Failure, notice: str | None) -> str:
    """At most `MAX_TEXT` characters, like the JSON."""
    problems = failure.problems
    if (
        problems
        and failure.code in MESSAGES
        and failure.code not in _NOT_ABOUT_ARGUMENTS
    ):
        # It opens with what to do: told first of an error, a small model apologizes and stops.
        opening = (
            f"Call {call.tool} again with corrected arguments. It has not run yet."
        )
        closing = [ASK] if lacks_values(problems) else []
        if outline := _outline(call.arguments, problems):
            closing.append(f"Corrected arguments: {outline}")
    else:
        kind = "retryable" if failure.retryable else "not retryable"
        opening = f"Error {failure.code} ({kind}): {bounded(failure.message, 500)}"
        closing = [bounded(failure.hint, 500)]
    closing += [f"Notice: {notice}"] if notice else []
    room = MAX_TEXT - len("\n".join([opening, *closing]))
    listed = [_line(problem, room // len(problems) - 2) for problem in problems]
    return "\n".join(filter(None, [opening, *listed, *closing]))


def _line(problem: Problem, width: int) -> str:
    """A key that the model has sent cannot start a line of its own."""
    place = " ".join(bounded(problem.path, 60).splitlines()) or "/"
    return bounded(f"- {place} ({problem.code}): {problem.hint}", width)


def _outline(arguments: Any, problems: Sequence[Problem]) -> str | None:
    """The call without its unknown keys, and with `...` for each value to supply."""
    try:
        text = as_bytes(arguments)
        call = parse(text) if len(text) <= _MAX_OUTLINE else None
    except UnreadableError:
        return None
    if not (isinstance(call, dict) and all(problem.path for problem in problems)):
        return None
    for problem in problems:
        try:
            *steps, last = split_pointer(problem.path)
            holder: Any = call
            for step in steps:
                holder = holder[int(step) if isinstance(holder, list) else step]
            if problem.code == "unknown_argument":
                del holder[last]
            else:
                holder[int(last) if isinstance(holder, list) else last] = _GAP
        except (LookupError, TypeError, ValueError):
            return None  # a repair has changed the call's form, and so where the path leads
    outline = json.dumps(call, ensure_ascii=False).replace(compact(_GAP), "...")
    return outline if len(outline) <= _MAX_OUTLINE else None
