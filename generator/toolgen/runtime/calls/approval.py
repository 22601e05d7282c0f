"""The ways in which a checked call gets its answer. Each of them ends in `execute`."""

from msgspec import structs

from ..core.rejection import Rejection, Repair
from . import endings
from .call import Call, CheckedCall
from .endings import LOGGER
from .execute import execute
from .outcome import Outcome, ToolCall
from .pending import Pending
from .prepare import prepare
from .running import Invoke
from .scope import Scope


async def run(scope: Scope, invoke: Invoke, call: Call) -> Outcome:
    """Both steps, with the conversation's approver between them."""
    checked = await prepare(scope, invoke, call)
    if isinstance(checked, Outcome):
        return checked
    step = decide if checked.needs_approval else execute
    return await step(scope, invoke, checked)


async def decide(
    scope: Scope, invoke: Invoke, checked: CheckedCall, approved: bool | None = None
) -> Outcome:
    """The conversation's approver decides alone. Without one, `approved` is the answer."""
    call = checked.call
    failure = endings.APPROVAL_REQUIRED
    if checked.needs_approval and scope.approver:
        # A copy, so that what runs is what was shown, whatever the approver does to it.
        args = checked.binding.tool.copy(checked.args)
        question = ToolCall(call.tool, args, call.call_id, scope.context)
        try:
            approved = await invoke(scope.approver, None, question) is True
        except Exception as error:  # noqa: BLE001
            LOGGER.exception("the approver failed on %s", call.tool)
            approved = None
            failure = structs.replace(endings.APPROVAL_REFUSED, exception=error)
    if checked.needs_approval and approved is None:
        return scope.fail(call, failure, checked.repairs, checked.seconds)
    return await execute(scope, invoke, checked, approved=approved is True)


async def hold(scope: Scope, invoke: Invoke, call: Call) -> Outcome | Pending:
    """The first step. The conversation then awaits an answer to the `Pending`."""
    checked = await prepare(scope, invoke, call)
    if isinstance(checked, Outcome):
        return checked
    scope.memory.hold(pending := checked.as_pending())
    return pending


async def resume(
    scope: Scope, invoke: Invoke, pending: Pending, *, approved: bool
) -> Outcome:
    """The second step of a call that was held, perhaps by another process."""
    call = Call(pending.tool, pending.arguments, pending.call_id, None, pending.token)
    if not scope.memory.holds(pending):
        message = "an approval of %r was spent, altered or not this conversation's"
        LOGGER.warning(message, pending.tool)
        return scope.unrecorded(call, endings.APPROVAL_SPENT)
    call = structs.replace(call, provider=pending["provider"])
    repairs = tuple(Repair(*repair) for repair in pending["repairs"])
    binding = scope.toolbox.binding(call.tool)
    if binding and binding.contract.fingerprint == pending["fingerprint"]:
        args = binding.tool.validate(call.arguments)
        if not isinstance(args, Rejection):
            checked = CheckedCall(call, binding, args, repairs, needs_approval=True)
            return await execute(scope, invoke, checked, approved=approved)
    scope.memory.release(call.key)
    failure = endings.CONTRACT_CHANGED if approved else endings.APPROVAL_REFUSED
    return scope.fail(call, failure, repairs)
