"""The first step of a call: all that can reject it. Nothing has an effect here."""

from time import perf_counter
from typing import Any

from ..core.rejection import Rejection, Repair
from ..validation.catalog import unknown_tool
from ..validation.tool import unmet
from ..validation.values import to_json
from . import endings
from .binding import Binding
from .call import Call, CheckedCall
from .endings import Failure
from .outcome import Outcome
from .running import Invoke
from .scope import Scope


async def prepare(scope: Scope, invoke: Invoke, call: Call) -> Outcome | CheckedCall:
    """Checks the name and the sunset, the arguments, then the preconditions."""
    started, box = perf_counter(), scope.toolbox
    binding = box.binding(call.tool)
    if binding is None:
        return scope.fail(
            call, endings.rejected(unknown_tool(call.tool, box.offered()))
        )
    if binding.notice and (failure := retirement(scope, binding)):
        return scope.fail(call, failure)
    args, repairs = _read_arguments(scope, call, binding)
    if isinstance(args, Rejection):
        failure = _rejected(call, binding, args)
    elif binding.has_conditions:
        failure = await unmet_condition(scope, invoke, call, binding, args)
    else:
        failure = None
    seconds = perf_counter() - started
    if failure:
        return scope.fail(call, failure, repairs, seconds)
    return CheckedCall(call, binding, args, repairs, binding.needs_approval, seconds)


def retirement(scope: Scope, binding: Binding) -> Failure | None:
    deprecated = binding.contract.deprecated
    is_past = deprecated and deprecated.is_past(scope.toolbox.today())
    return endings.retired(binding.contract) if is_past else None


def _read_arguments(
    scope: Scope, call: Call, binding: Binding
) -> tuple[Any, tuple[Repair, ...]]:
    """The normalized arguments, if they keep the schema and the `check`s; else a rejection."""
    tool, translator = binding.tool, binding.translator(call.provider)
    repairs: list[Repair] = []
    args = tool.read_unrepaired(call.arguments)
    if args is None:
        restore = translator.to_contract if translator else None
        args, repairs = tool.examine(call.arguments, scope.toolbox.ignore_keys, restore)
    if tool.checks and not isinstance(args, Rejection):
        args = tool.failed_checks(args) or args
    return args, tuple(repairs)


async def unmet_condition(
    scope: Scope, invoke: Invoke, call: Call, binding: Binding, args: Any
) -> Failure | None:
    """`after`, then the guards, each of which may rely on those before it."""
    arguments = to_json(args) if binding.afters else {}
    if early := [r for r in binding.afters if not scope.memory.satisfies(r, arguments)]:
        return _rejected(call, binding, unmet(early))
    context = scope.context_for(call, binding)
    for rule, guard in binding.guards:
        try:
            # A copy, so that no guard can change what will run.
            holds = await invoke(
                guard, context.deadline, binding.tool.copy(args), context
            )
            if not holds:
                return _rejected(call, binding, unmet([rule]))
            if holds is not True:
                raise TypeError(
                    f"the guard {rule.guard} returned {type(holds)}, not a bool"
                )
        except Exception as error:  # noqa: BLE001
            return endings.fault(call, binding, error, ran=False)
    return None


def _rejected(call: Call, binding: Binding, why: Rejection) -> Failure:
    translator = binding.translator(call.provider)
    return endings.rejected(translator.rejection_for_model(why) if translator else why)
