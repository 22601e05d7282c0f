"""Each way in which a call can end without a result, and what the model is told of it."""

import logging
from asyncio import CancelledError

from msgspec import Struct

from ..core.contract import Contract, ToolError, fill
from ..core.rejection import Problem, Rejection, reject
from ..core.wording import bounded
from .backend_errors import BackendError, ServiceFault
from .binding import Binding
from .call import Call
from .outcome import Status
from .running import DeadlineError

LOGGER = logging.getLogger("toolgen")
MAY_HAVE_HAPPENED = (
    "Its effect may have happened. Check the state before you send it again."
)
_TRY_AGAIN = "The arguments are not at fault. Try once more, or tell the user."


class Failure(Struct, frozen=True):
    status: Status
    code: str
    message: str
    hint: str
    retryable: bool = False
    problems: tuple[Problem, ...] = ()
    exception: BaseException | None = None


class BrokenPromiseError(Exception):
    """The implementation returned, but not what its contract promises."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


def rejected(why: Rejection) -> Failure:
    return Failure(
        "rejected", why.code, why.message, why.next_step, why.retryable, why.problems
    )


def retired(contract: Contract) -> Failure:
    successor = contract.deprecated and contract.deprecated.use
    hint = "It has no successor here. Tell the user."
    hint = f"Call `{successor}` instead." if successor else hint
    return rejected(reject([Problem("", "tool_retired", hint)], retryable=False))


def not_run(reason: str, hint: str, *, retryable: bool = True) -> Failure:
    message = f"The call did not run: {reason}."
    return Failure("denied", "not_run", message, hint, retryable)


def declared(call: Call, binding: Binding, raised: ToolError) -> Failure:
    error = binding.errors[raised.code]
    texts = [error.message, error.hint]
    if translator := binding.translator(call.provider):
        texts = [*map(translator.text_for_model, texts)]
    message, hint = (fill(text, raised.values) for text in texts)
    return Failure("error", error.code, message, hint, error.retryable, (), raised)


def fault(call: Call, binding: Binding, raised: BaseException, *, ran: bool) -> Failure:
    """The exception goes to the log. Its text may hold secrets, so not to the model."""
    code = "timeout" if isinstance(raised, DeadlineError) else "internal_error"
    code = raised.code if isinstance(raised, BrokenPromiseError) else code
    LOGGER.error("%s in %s (call %r)", code, call.tool, call.call_id, exc_info=raised)
    harmless = binding.contract.is_idempotent
    hint = _TRY_AGAIN
    if not harmless:
        effect = "Its effect may have happened" if ran else "It did not run"
        hint = f"{effect}. Do not retry; check the state or tell the user."
    return Failure("fault", code, _FAULTS[code], hint, harmless, (), raised)


def of_backend(call: Call, binding: Binding, raised: BackendError) -> Failure:
    code, message, hint = raised.code, raised.message, raised.hint
    if not isinstance(raised, ServiceFault):
        return Failure("error", code, message, hint or "", raised.retryable, (), raised)
    logged = f"{message} {raised.cause}".rstrip()
    LOGGER.error("%s in %s (call %r): %s", code, call.tool, call.call_id, logged)
    if raised.ran and not binding.contract.is_idempotent:
        hint = " ".join(filter(None, [MAY_HAVE_HAPPENED, hint]))
        return Failure("fault", code, message, hint, False, (), raised)
    hint = hint or (_TRY_AGAIN if raised.ran else f"It did not run. {_TRY_AGAIN}")
    return Failure("fault", code, message, hint, raised.retryable, (), raised)


def interrupted(binding: Binding, raised: BaseException) -> Failure:
    code = "cancelled" if isinstance(raised, CancelledError) else "internal_error"
    message = "The application was interrupted before this call had finished."
    if binding.contract.is_idempotent:
        return Failure("fault", code, message, "Send it again.", retryable=True)
    return Failure("fault", code, message, MAY_HAVE_HAPPENED)


def refused(reason: object) -> Failure:
    """A text is the reason that was given, for the model to read."""
    message = "The call was not approved. It did not run."
    if isinstance(reason, str) and reason.strip():
        message += f" The reason: {bounded(reason.strip(), 1000)}"
    hint = "Do not send it again. Ask the user what they want instead."
    return Failure("denied", "approval_refused", message, hint)


def approval_failed(raised: BaseException) -> Failure:
    message = "The approval could not be asked for, so the call did not run."
    hint = "Nobody refused it. Try once more, or tell the user."
    return Failure("denied", "approval_failed", message, hint, True, (), raised)


_FAULTS = {
    "internal_error": "The tool failed unexpectedly.",
    "timeout": "The tool took too long.",
    "empty_result": "The tool returned nothing.",
    "invalid_result": "The tool returned a result that breaks its contract.",
    "postcondition_failed": "The tool's result breaks one of its guarantees.",
}
_SHORTER = "Send the call again, in a shorter reply or with smaller arguments."

TRUNCATED = rejected(reject([Problem("", "truncated_call", _SHORTER)]))
APPROVAL_REQUIRED = Failure(
    "denied",
    "approval_required",
    "This call needs approval, and there is nobody to ask. It did not run.",
    "Tell the user that it has to be approved.",
)
APPROVAL_SPENT = not_run(
    "its approval was already used or does not belong to it",
    "Do not send it again.",
    retryable=False,
)
CONTRACT_CHANGED = not_run(
    "the tool changed while the call awaited approval", "Send the call again."
)
TOOL_WITHDRAWN = not_run(
    "the tool is no longer available", "Tell the user.", retryable=False
)
AFTER_A_TIMEOUT = not_run(
    "an earlier call in this reply timed out and may still take effect",
    "Find out what that call did before you send this one again.",
)
AFTER_A_REPEAT = not_run(
    "an earlier call in this reply was started before and may still take effect",
    AFTER_A_TIMEOUT.hint,
)
REPEATED_WRITE = not_run(
    "the same call has just succeeded twice", "Do not send it again.", retryable=False
)
NOT_STARTED = not_run(
    "the application was interrupted before it started",
    "Send it again if it is still needed.",
)
STORE_UNAVAILABLE = Failure(
    "denied",
    "store_unavailable",
    "The application could not reach its records, so the call did not run.",
    "Try again in a moment, or tell the user.",
    retryable=True,
)
