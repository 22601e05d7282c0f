"""The second step of a call: spend its approval, run the handler, check the result."""

from time import perf_counter
from typing import Any

from ..core.contract import ToolError
from ..core.jsontext import compact
from ..validation.tool import InvalidResultError
from ..validation.values import to_json, to_json_text
from . import endings
from .binding import Binding
from .call import CheckedCall
from .endings import BrokenPromiseError, Failure
from .outcome import Outcome
from .prepare import retirement, unmet_condition
from .running import Invoke
from .scope import Scope


async def execute(
    scope: Scope, invoke: Invoke, checked: CheckedCall, *, approved: bool = False
) -> Outcome:
    """`approved` is the answer that a call which needs approval was given."""
    call, binding, args = checked.call, checked.binding, checked.args
    started = perf_counter() - checked.seconds
    failure: Failure | None = None
    if checked.needs_approval:
        if not scope.memory.spend(call.key):
            # No new call of the model's, so it is neither counted nor observed.
            return scope.unrecorded(call, endings.APPROVAL_SPENT)
        failure = None if approved else endings.APPROVAL_REFUSED
        # The world may have changed while a person was deciding.
        failure = failure or retirement(scope, binding)
        failure = failure or await unmet_condition(scope, invoke, call, binding, args)
    if failure:
        return scope.fail(call, failure, checked.repairs, perf_counter() - started)

    context = scope.context_for(call, binding)
    # The handler could change a list in its arguments before they are checked.
    given = binding.tool.copy(args) if binding.tool.postconditions else args
    try:
        returned = await invoke(binding.handler, context.deadline, given, context)
        value, text = _checked_result(binding, args, returned)
    except Exception as error:  # noqa: BLE001
        if isinstance(error, ToolError) and error.code in binding.errors:
            failure = endings.declared(call, binding, error)
        else:
            failure = endings.fault(call, binding, error, ran=True)
        return scope.fail(call, failure, checked.repairs, perf_counter() - started)
    scope.memory.successes.add((call.call_id, call.tool))
    if binding.remembered is not None:
        scope.memory.remember(binding.contract.name, binding.remembered, to_json(value))
    return scope.succeed(checked, value, text, perf_counter() - started)


def _checked_result(binding: Binding, args: Any, returned: object) -> tuple[Any, str]:
    """The result as its type, and as the text that the model reads."""
    if returned is None or (isinstance(returned, str) and not returned.strip()):
        raise BrokenPromiseError("empty_result", f"the handler returned {returned!r}")
    try:
        value = binding.tool.read_result(returned)
    except InvalidResultError as error:
        raise BrokenPromiseError("invalid_result", str(error)) from error
    for rule, check in binding.tool.postconditions:
        broken = BrokenPromiseError("postcondition_failed", rule.description)
        try:
            holds = check(args, value)
        except Exception as error:
            raise broken from error
        if not holds:
            raise broken
    notice = binding.notice
    if isinstance(value, str):
        return value, f"{value}\n\nNotice: {notice}" if notice else value
    text = to_json_text(value).decode()
    return value, f'{{"result":{text},"notice":{compact(notice)}}}' if notice else text
