"""Each way in which a call can fail, and what the model is told of it."""

import logging

from ..core.contract import ToolError, fill
from ..core.rejection import MESSAGES, Problem, Rejection, error_text, reject
from .binding import Binding
from .outcome import Outcome, Status
from .running import DeadlineError

LOGGER = logging.getLogger("toolgen")

_DENIALS = {
    "approval_required": (
        "This call needs approval, and there is nobody to ask. It did not run.",
        "Tell the user that it has to be approved.",
    ),
    "approval_refused": (
        "The call was not approved. It did not run.",
        "Do not send it again. Ask the user what they want instead.",
    ),
}
_FAULTS = {
    "internal_error": "The tool failed unexpectedly.",
    "timeout": "The tool took too long.",
    "empty_result": "The tool returned nothing.",
    "invalid_result": "The tool returned a result that breaks its contract.",
    "postcondition_failed": "The tool's result breaks one of its guarantees.",
}


class BrokenPromiseError(Exception):
    """The implementation returned, but not what its contract promises."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


def _fail(
    outcome: Outcome,
    status: Status,
    code: str,
    message: str,
    hint: str,
    retryable: bool,
) -> None:
    outcome.status, outcome.code = status, code
    outcome.text = error_text(
        code, message, hint, retryable, outcome.problems, outcome.notice
    )


def rejected(outcome: Outcome, rejection: Rejection) -> None:
    outcome.problems = rejection.problems
    _fail(
        outcome,
        "rejected",
        rejection.code,
        rejection.message,
        rejection.hint,
        rejection.retryable,
    )


def truncated() -> Rejection:
    hint = "Send the call again, in a shorter reply or with smaller arguments."
    return reject([Problem("", "truncated_call", hint)])


def retired(binding: Binding) -> Rejection:
    successor = binding.contract.deprecated and binding.contract.deprecated.use
    hint = (
        f"Call `{successor}` instead."
        if successor
        else "It has no successor. Tell the user."
    )
    return reject(
        [Problem("", "tool_retired", hint)], MESSAGES["tool_retired"], retryable=False
    )


def denied(outcome: Outcome, code: str) -> None:
    _fail(outcome, "denied", code, *_DENIALS[code], retryable=False)


def not_run(outcome: Outcome, reason: str, hint: str, *, retryable: bool) -> None:
    _fail(
        outcome,
        "denied",
        "not_run",
        f"The call did not run: {reason}.",
        hint,
        retryable,
    )


def interrupted(outcome: Outcome) -> None:
    message = "The application was interrupted before this call had finished."
    hint = "Its effect may have happened. Check the state before you send it again."
    _fail(outcome, "fault", "internal_error", message, hint, retryable=False)


def declared(outcome: Outcome, binding: Binding, raised: ToolError) -> None:
    error = binding.errors[raised.code]
    message, hint = error.message, error.hint
    if outcome.provider and (spelling := binding.spelling(outcome.provider)):
        message, hint = spelling.text_for_model(message), spelling.text_for_model(hint)
    message, hint = fill(message, raised.values), fill(hint, raised.values)
    outcome.exception = raised
    _fail(outcome, "error", error.code, message, hint, error.retryable)


def fault(
    outcome: Outcome, binding: Binding, raised: Exception, *, ran: bool = True
) -> None:
    """The exception goes to the log. Its text may hold secrets, so not to the model."""
    code = "timeout" if isinstance(raised, DeadlineError) else "internal_error"
    code = raised.code if isinstance(raised, BrokenPromiseError) else code
    LOGGER.error(
        "%s in %s (call %r)", code, outcome.tool, outcome.call_id, exc_info=raised
    )
    outcome.exception, outcome.value = raised, None
    harmless = binding.contract.effect == "read"
    hint = "The arguments are not at fault. Try once more, or tell the user."
    if not harmless:
        effect = "Its effect may have happened" if ran else "It did not run"
        hint = f"{effect}. Do not retry; check the state or tell the user."
    _fail(outcome, "fault", code, _FAULTS[code], hint, harmless)
