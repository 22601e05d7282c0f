"""The ways in which a checked call gets its answer. Each of them ends in `execute`."""

from collections.abc import Coroutine
from functools import partial
from time import perf_counter
from typing import Any

from msgspec import structs

from ..core.rejection import Rejection, Repair
from . import endings
from .binding import Binding
from .call import Call, CheckedCall, OnRepeat
from .claims import answer_to_repeat
from .endings import LOGGER
from .execute import execute
from .keys import new_key
from .memory import StoreError
from .outcome import Outcome, ToolCall
from .pending import Pending
from .prepare import Unfit, confirm, end_unrun, prepare, routed, screen, withhold
from .running import Invoke, is_interruption
from .scope import Scope
from .store import Claim


def run(scope: Scope, invoke: Invoke, call: Call) -> Coroutine[Any, Any, Outcome]:
    """Both steps, with the conversation's approver between them.

    Each coroutine costs time, so a call with nothing to wait for goes straight on.
    """
    started = perf_counter()
    screened = screen(scope, call)
    if isinstance(screened, CheckedCall) and not screened.binding.may_wait:
        return execute(scope, invoke, screened, started)
    return _confirm_and_decide(scope, invoke, screened, started)


async def _confirm_and_decide(
    scope: Scope, invoke: Invoke, screened: CheckedCall | Unfit, started: float
) -> Outcome:
    checked = await confirm(scope, invoke, screened, started)
    if isinstance(checked, Outcome):
        return checked
    return await decide(scope, invoke, checked)


async def decide(
    scope: Scope, invoke: Invoke, checked: CheckedCall, approved: bool | None = None
) -> Outcome:
    """The conversation's approver decides alone. Without one, `approved` is the answer."""
    call, repairs, seconds = checked.call, checked.repairs, checked.seconds
    if checked.needs_approval and scope.approver:
        # A copy, so that what runs is what was shown, whatever the approver does to it.
        args = checked.binding.tool.copy(checked.args)
        title = checked.binding.contract.title
        question = ToolCall(call.tool, args, call.call_id, scope.context, title)
        try:
            approved = await invoke(scope.approver, (question,)) is True
        except BaseException as error:
            if is_interruption(error):
                scope.fail(call, endings.NOT_STARTED, repairs, seconds)
                raise
            LOGGER.exception("the approver failed on %s", call.tool)
            return scope.fail(call, endings.approval_failed(error), repairs, seconds)
    if checked.needs_approval and approved is None:
        return scope.fail(call, endings.APPROVAL_REQUIRED, repairs, seconds)
    return await execute(scope, invoke, checked, approved=approved is True)


async def prepare_for_framework(
    scope: Scope, invoke: Invoke, call: Call
) -> Outcome | CheckedCall:
    """A framework keeps only the call. So the store binds its approval to the contract."""
    checked = await prepare(scope, invoke, call)
    if isinstance(checked, Outcome) or scope.approver:
        return checked
    if not (checked.needs_approval and call.on_repeat and scope.memory.has_store):
        return checked
    meaning = checked.binding.meaning
    try:
        first = partial(scope.memory.first_meaning, call.key, meaning)
        is_the_same = await scope.memory.ask(invoke, first) == meaning
    except StoreError:
        return scope.fail(call, endings.STORE_UNAVAILABLE, checked.repairs)
    if is_the_same:
        return checked
    return await withhold(scope, invoke, checked, endings.CONTRACT_CHANGED)


async def hold(scope: Scope, invoke: Invoke, call: Call) -> Outcome | Pending:
    """The first step. The conversation then awaits an answer to the `Pending`."""
    checked = await prepare(scope, invoke, structs.replace(call, key=new_key()))
    if isinstance(checked, Outcome):
        return checked
    pending = checked.as_pending()
    try:
        await scope.memory.ask(invoke, partial(scope.memory.hold, pending))
    except StoreError:
        return scope.fail(call, endings.STORE_UNAVAILABLE, checked.repairs)
    return pending


async def resume(
    scope: Scope, invoke: Invoke, pending: Pending, *, approved: bool
) -> Outcome:
    """The second step of a call that was held, perhaps by another process."""
    call = Call(
        pending.tool, pending.arguments, pending.call_id, None, pending.token, "refuse"
    )
    try:
        before = await scope.memory.ask(invoke, partial(_unless_open, scope, pending))
    except StoreError:
        return scope.fail(call, endings.STORE_UNAVAILABLE)
    if before:
        message = "an approval of %r was spent, altered or not this conversation's"
        LOGGER.warning(message, pending.tool)
        return answer_to_repeat(scope, call, before)
    return await answer(scope, invoke, pending, "refuse", approved)


async def answer(
    scope: Scope,
    invoke: Invoke,
    pending: Pending,
    on_repeat: OnRepeat,
    approved: bool | str,
) -> Outcome:
    """End a call that was put to someone. The caller vouches for `pending`."""
    call = Call(
        pending.tool,
        pending.exact_arguments,
        pending.call_id,
        pending["provider"],
        pending.token,
        on_repeat,
    )
    repairs = tuple(Repair(*repair) for repair in pending["repairs"])
    binding = scope.toolbox.binding(call.tool)
    if binding and _is_for(binding, pending):
        args = binding.tool.validate(call.arguments)
        if not isinstance(args, Rejection):
            checked = CheckedCall(call, binding, args, repairs, needs_approval=True)
            # A pending call's arguments are in the contract's own form.
            if isinstance(ready := routed(scope, checked, None), CheckedCall):
                return await execute(scope, invoke, ready, approved=approved)
    failure = endings.CONTRACT_CHANGED if binding else endings.TOOL_WITHDRAWN
    failure = failure if approved is True else endings.refused(approved)
    return await end_unrun(scope, invoke, call, failure, repairs, 0.0, claimed=True)


def _unless_open(scope: Scope, pending: Pending) -> Claim | None:
    """What became of an approval that the conversation does not await."""
    if scope.memory.holds(pending):
        return None
    is_a_key = pending.token.isascii() and pending.token.isprintable()
    return scope.memory.find(pending.token) if is_a_key else Claim("free")


def _is_for(binding: Binding, pending: Pending) -> bool:
    is_the_same = pending["fingerprint"] == binding.contract.fingerprint
    return is_the_same or pending.get("meaning") == binding.meaning
