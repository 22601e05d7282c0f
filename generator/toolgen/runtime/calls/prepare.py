"""The first step of a call: all that can reject it. Nothing has an effect here."""

from time import monotonic, perf_counter
from typing import Any

from msgspec import Struct, structs

from ..core.contract import Precondition, ToolError
from ..core.rejection import Rejection, Repair
from ..core.wording import names
from ..validation.catalog import unknown_tool
from ..validation.values import to_data
from . import endings
from .binding import Binding
from .call import Call, CheckedCall
from .claims import claim, settle
from .endings import Failure
from .memory import StoreError
from .outcome import Outcome
from .running import DeadlineError, Invoke, is_interruption
from .scope import Scope


class Unfit(Struct, frozen=True):
    """A call that was rejected, and has not been ended yet."""

    call: Call
    failure: Failure
    repairs: tuple[Repair, ...] = ()


async def prepare(scope: Scope, invoke: Invoke, call: Call) -> Outcome | CheckedCall:
    started = perf_counter()
    return await confirm(scope, invoke, screen(scope, call), started)


def screen(scope: Scope, call: Call) -> CheckedCall | Unfit:
    """The checks that never wait: the name, the sunset, the schema and the `check`s."""
    binding = scope.toolbox.binding(call.tool)
    if binding is None:
        offered = scope.toolbox.offered()
        return Unfit(call, endings.rejected(unknown_tool(call.tool, offered)))
    if binding.notice and (failure := retirement(scope, binding)):
        return Unfit(call, failure)
    tool, read = binding.tool, binding.read_unrepaired
    args = read(call.arguments)
    repairs: tuple[Repair, ...] = ()
    if args is None or tool.checks or call.provider:
        args, repairs = _examined(scope, call, binding, args)
        if isinstance(args, Rejection):
            return Unfit(call, _rejected(call, binding, args), repairs)
    needs_approval = binding.may_ask and tool.needs_approval(args)
    checked = CheckedCall(call, binding, args, repairs, needs_approval)
    return routed(scope, checked, call.provider) if binding.route else checked


def routed(
    scope: Scope, checked: CheckedCall, provider: str | None
) -> CheckedCall | Unfit:
    """With what its backend will get. The arguments came in the form of `provider`."""
    call, binding = checked.call, checked.binding
    if binding.route is None:
        return checked

    def unfilled() -> Any:
        translator = binding.translator(provider)
        restore = translator.to_contract if translator else None
        return binding.tool.unfilled(call.arguments, scope.toolbox.ignore_keys, restore)

    outgoing = binding.route.outgoing(checked.args, unfilled)
    if isinstance(outgoing, Rejection):
        return Unfit(call, _rejected(call, binding, outgoing), checked.repairs)
    return structs.replace(checked, outgoing=outgoing)


async def confirm(
    scope: Scope, invoke: Invoke, screened: CheckedCall | Unfit, started: float
) -> Outcome | CheckedCall:
    """The checks that may wait for a store or a guard. It ends a call that failed any."""
    call = screened.call
    if isinstance(screened, Unfit):
        failure = screened.failure
    elif screened.binding.has_conditions and (
        unmet := await unmet_condition(
            scope, invoke, call, screened.binding, screened.args
        )
    ):
        failure = unmet
    else:
        return structs.replace(screened, seconds=perf_counter() - started)
    seconds = perf_counter() - started
    # A repeat may fail a guard only because the first delivery has had its effect.
    claimed = _is_claimed_unrun(scope.toolbox.binding(call.tool), call)
    return await end_unrun(
        scope, invoke, call, failure, screened.repairs, seconds, claimed
    )


async def end_unrun(
    scope: Scope,
    invoke: Invoke,
    call: Call,
    failure: Failure,
    repairs: tuple[Repair, ...],
    seconds: float,
    claimed: bool,
) -> Outcome:
    """End a call that will not run. If it is `claimed`, no later delivery runs it either."""
    claimed &= failure is not endings.STORE_UNAVAILABLE
    if claimed and (instead := await claim(scope, invoke, call)):
        return instead
    outcome = scope.fail(call, failure, repairs, seconds)
    if claimed:
        await settle(scope, invoke, call, outcome, claimed=True)
    return outcome


async def withhold(
    scope: Scope, invoke: Invoke, checked: CheckedCall, why: Failure
) -> Outcome:
    call = checked.call
    claimed = _is_claimed_unrun(checked.binding, call)
    return await end_unrun(
        scope, invoke, call, why, checked.repairs, checked.seconds, claimed
    )


def _is_claimed_unrun(binding: Binding | None, call: Call) -> bool:
    """A call that does not run is claimed only if it can be delivered again."""
    return bool(binding and binding.is_claimed and call.on_repeat)


def retirement(scope: Scope, binding: Binding) -> Failure | None:
    deprecated = binding.contract.deprecated
    is_past = deprecated and deprecated.is_past(scope.toolbox.today())
    return endings.retired(binding.contract) if is_past else None


def _examined(
    scope: Scope, call: Call, binding: Binding, args: Any
) -> tuple[Any, tuple[Repair, ...]]:
    """The normalized arguments or a rejection. `args` is what the short cut gave."""
    tool = binding.tool
    translator = binding.translator(call.provider) if call.provider else None
    repairs: tuple[Repair, ...] = ()
    if args is None:
        restore = translator.to_contract if translator else None
        args, made = tool.examine(call.arguments, scope.toolbox.ignore_keys, restore)
        repairs = tuple(made)
    if tool.checks and not isinstance(args, Rejection):
        args = tool.failed_checks(args) or args
    return args, repairs


async def unmet_condition(
    scope: Scope, invoke: Invoke, call: Call, binding: Binding, args: Any
) -> Failure | None:
    """`after`, then the guards, each of which may rely on those before it."""
    try:
        why = await _unmet_afters(scope, invoke, binding, args)
        why = why or await _unmet_guard(scope, invoke, call, binding, args)
    except StoreError:
        return endings.STORE_UNAVAILABLE
    except BaseException as error:
        if is_interruption(error):
            scope.fail(call, endings.NOT_STARTED)
            raise
        if isinstance(error, ToolError):
            error.add_note(
                "Only a handler raises declared errors. A guard returns False, or "
                "`ctx.unmet(...)` to give the model figures."
            )
        return endings.fault(call, binding, error, ran=False)
    return _rejected(call, binding, why) if why else None


async def _unmet_afters(
    scope: Scope, invoke: Invoke, binding: Binding, args: Any
) -> Rejection | None:
    if not binding.afters:
        return None
    memory, family, arguments = scope.memory, binding.contract.name, to_data(args)
    rules = await memory.ask(
        invoke,
        lambda: [
            r for r in binding.afters if not memory.satisfies(r, family, arguments)
        ],
    )
    if not rules:
        return None
    hinted = [
        structs.replace(rule, hint=rule.hint or _what_to_call(scope, rule, family))
        for rule in rules
    ]
    return binding.tool.unmet(hinted, args)


def _what_to_call(scope: Scope, rule: Precondition, own_family: str) -> str:
    """The hint of an `after` that has none."""
    entries = scope.toolbox.catalog.entries
    offered = {entries[name].family: name for name in scope.toolbox.offered()}
    ways = []
    for earlier in rule.prerequisites:
        if earlier.tool not in offered:
            continue
        way, taken = f"call `{offered[earlier.tool]}`", earlier.from_result
        if same := [argument for argument in earlier.match if argument not in taken]:
            way += f" for the same {names(same)}"
        if taken and earlier.tool == own_family:
            way += f" without {names(taken)}"
        ways.append(f"{way} and take {names(taken)} from its result" if taken else way)
    return f"First {', or '.join(dict.fromkeys(ways))}." if ways else ""


async def _unmet_guard(
    scope: Scope, invoke: Invoke, call: Call, binding: Binding, args: Any
) -> Rejection | None:
    shared = scope.context_for(call, binding)
    for rule, guard in binding.guards:
        figures: dict[str, str] = {}
        context = structs.replace(shared, _figures=figures)
        # A copy, so that no guard can change what will run.
        holds = await invoke(
            guard, (binding.tool.copy(args), context), context.deadline
        )
        if context.deadline is not None and monotonic() > context.deadline:
            raise DeadlineError(f"the guard {rule.guard} finished after its deadline")
        if not holds:
            return binding.tool.unmet([rule], args, figures)
        if holds is not True:
            raise TypeError(
                f"the guard {rule.guard} returned {type(holds)}, not a bool"
            )
    return None


def _rejected(call: Call, binding: Binding, why: Rejection) -> Failure:
    translator = binding.translator(call.provider)
    return endings.rejected(translator.rejection_for_model(why) if translator else why)
