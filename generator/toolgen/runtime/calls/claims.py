"""Running a call at most once: claim it first, and keep its answer for a repeat."""

from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from ..core.jsontext import number_of, read_numbers
from ..validation.values import to_json_text
from . import endings
from .binding import Binding
from .call import Call
from .endings import MAY_HAVE_HAPPENED, Failure
from .matchable import matchable
from .memory import StoreError
from .outcome import Outcome, Status
from .running import Invoke
from .scope import Scope
from .store import Claim
from .threads import Job


class _Answer(msgspec.Struct):
    """How a call ended, as a store keeps it. A new field needs a default."""

    conversation: str
    status: Status
    code: str | None
    text: str
    #: As JSON text.
    result: str
    truncated: bool = False
    #: The data, media type and name of each.
    attachments: list[tuple[bytes, str, str | None]] = []


async def claim(
    scope: Scope, invoke: Invoke, call: Call, args: Any = None
) -> Outcome | None:
    """None if this delivery now holds the claim. Otherwise, the answer to give it."""
    jobs: list[Job] = []
    try:
        before = await scope.memory.ask(invoke, partial(scope.memory.claim, call), jobs)
    except StoreError:
        return scope.fail(call, endings.STORE_UNAVAILABLE)
    except BaseException:
        outcome = scope.fail(call, endings.NOT_STARTED)
        for job in jobs:
            job.add_done_callback(partial(_give_up, scope, call, outcome))
        raise
    if before.state == "free":
        return None
    outcome = answer_to_repeat(scope, call, before)
    if outcome.status == "ok":  # this copy of the conversation has not seen the result
        outcome = msgspec.structs.replace(outcome, args=args)
        await settle(scope, invoke, call, outcome, claimed=False)
    return outcome


def _give_up(scope: Scope, call: Call, outcome: Outcome, claiming: Job) -> None:
    """The caller was cancelled while the store was taking the claim."""
    if not claiming.exception() and claiming.result().state == "free":
        scope.memory.tell(partial(keep, scope, call, outcome, claimed=True))


async def settle(
    scope: Scope, invoke: Invoke, call: Call, outcome: Outcome, *, claimed: bool
) -> None:
    """The outcome stands even if the store is down. A repeat is then told "may have happened"."""
    with suppress(StoreError):
        await scope.memory.ask(
            invoke, partial(keep, scope, call, outcome, claimed=claimed)
        )


def keep(scope: Scope, call: Call, outcome: Outcome, *, claimed: bool) -> None:
    """Store what a repeat of the call needs, and what `after` does."""
    binding = scope.toolbox.binding(call.tool)
    if claimed:
        scope.memory.finish(call, _written(outcome) if call.on_repeat else "")
    if outcome.status == "ok" and binding and binding.remembered is not None:
        family, success = binding.contract.name, matchable(scope, binding, outcome)
        scope.memory.remember(family, binding.remembered, success)


def _written(outcome: Outcome) -> str:
    answer = _Answer(
        outcome.conversation,
        outcome.status,
        outcome.code,
        outcome.text,
        to_json_text(outcome.value).decode(),
        outcome.truncated,
        [(each.data, each.media_type, each.name) for each in outcome.attachments],
    )
    return msgspec.json.encode(answer).decode()


def answer_to_repeat(scope: Scope, call: Call, before: Claim) -> Outcome:
    """A repeat is no new call of the model's, so it is neither counted nor observed."""
    answer = msgspec.json.decode(before.answer, type=_Answer) if before.answer else None
    if answer and call.on_repeat == "replay":
        return _replayed(scope, call, answer)
    if answer and answer.conversation == scope.id:
        hint = f"Do not send it again. The answer was: {answer.text}"
        return _not_again(scope, call, "was already answered", hint)
    if answer or before.state == "free":
        return scope.failure(call, endings.APPROVAL_SPENT)
    if before.state == "running":
        reason = "was started before, and is still running or was interrupted"
    else:
        reason = "is too old for its record to be kept"
    outcome = _not_again(scope, call, reason, MAY_HAVE_HAPPENED)
    return msgspec.structs.replace(outcome, started_before=True)


def _not_again(scope: Scope, call: Call, reason: str, hint: str) -> Outcome:
    message = f"The call {reason}, so it did not run now."
    return scope.failure(call, Failure("denied", "not_run", message, hint))


def _replayed(scope: Scope, call: Call, answer: _Answer) -> Outcome:
    """The first answer stands, even if the toolbox no longer holds the tool."""
    from ..core.attachments import Attachment

    return msgspec.structs.replace(
        scope.failure(call, endings.APPROVAL_SPENT),  # for what it says of the call
        status=answer.status,
        code=answer.code,
        text=answer.text,
        value=_result(scope.toolbox.binding(call.tool), answer),
        truncated=answer.truncated,
        attachments=tuple(Attachment(*fields) for fields in answer.attachments),
    )


def _result(binding: Binding | None, answer: _Answer) -> Any:
    """The generated class, or plain data if the contract has changed since."""
    data = read_numbers(answer.result, number_of)
    if binding and answer.status == "ok":
        with suppress(ValueError):
            return binding.tool.results.read(read_numbers(answer.result, Decimal))[0]
    return data
