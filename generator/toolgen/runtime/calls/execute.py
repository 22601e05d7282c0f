"""The steps of a call, in their order. Each records a failure on the outcome."""

from __future__ import annotations

from time import monotonic
from typing import TYPE_CHECKING, Any

from ..core.contract import ToolError
from ..core.jsontext import compact
from ..core.rejection import Rejection
from ..validation.tool import InvalidResultError, unmet
from ..validation.values import to_json, to_json_text
from . import endings
from .binding import Binding
from .context import Context
from .endings import LOGGER, BrokenPromiseError
from .outcome import Outcome, ToolCall
from .running import Invoke

if TYPE_CHECKING:
    from ..definitions.translation import Translator
    from .conversation import Conversation


def in_service(chat: Conversation, binding: Binding, outcome: Outcome) -> bool:
    if binding.sunset and chat.toolbox.today() > binding.sunset:
        endings.rejected(outcome, endings.retired(binding))
        return False
    return True


def admit(
    chat: Conversation, binding: Binding, outcome: Outcome, spelling: Translator | None
) -> Any:
    """Sunset, arguments and `check`s. The normalized arguments, or None."""
    box, tool = chat.toolbox, binding.tool
    if binding.sunset and not in_service(chat, binding, outcome):
        return None
    args = tool.read_unrepaired(outcome.arguments)
    if args is None:
        restore = spelling.to_contract if spelling else None
        args, repairs = tool.examine(outcome.arguments, box.ignore_keys, restore)
        outcome.repairs += tuple(repairs)
    if tool.checks and not isinstance(args, Rejection):
        args = tool.failed_checks(args) or args
    if isinstance(args, Rejection):
        endings.rejected(
            outcome, spelling.rejection_for_model(args) if spelling else args
        )
        return None
    return args


async def conditions_hold(
    chat: Conversation,
    invoke: Invoke,
    binding: Binding,
    args: Any,
    outcome: Outcome,
    spelling: Translator | None,
) -> bool:
    """`after`, then the guards, each of which may lean on those before it."""
    arguments = to_json(args) if binding.afters else {}
    failed = [
        rule for rule in binding.afters if not chat.memory.satisfies(rule, arguments)
    ]
    context = _context(chat, binding, outcome)
    try:
        for rule, guard in () if failed else binding.guards:
            # A copy, so that no guard can change what will run.
            answer = await invoke(
                guard, context.deadline, binding.tool.copy(args), context
            )
            if not answer:
                failed = [rule]
                break
            if answer is not True:
                raise TypeError(
                    f"the guard {rule.guard} returned {type(answer)}, not a bool"
                )
    except Exception as error:  # noqa: BLE001
        endings.fault(outcome, binding, error, ran=False)
        return False
    if failed:
        rejection = unmet(failed)
        endings.rejected(
            outcome, spelling.rejection_for_model(rejection) if spelling else rejection
        )
    return not failed


async def approved(
    chat: Conversation, invoke: Invoke, binding: Binding, args: Any, outcome: Outcome
) -> bool:
    if chat.approver is None:
        endings.denied(outcome, "approval_required")
        return False
    # A copy, so that what runs is what was shown, whatever the approver does to it.
    call = ToolCall(
        outcome.tool, binding.tool.copy(args), outcome.call_id, chat.context
    )
    try:
        if await invoke(chat.approver, None, call) is True:
            return True
    except Exception as error:  # noqa: BLE001
        LOGGER.exception("the approver failed on %s", outcome.tool)
        outcome.exception = error
    endings.denied(outcome, "approval_refused")
    return False


async def execute(
    chat: Conversation, invoke: Invoke, binding: Binding, args: Any, outcome: Outcome
) -> None:
    """The implementation, the output schema and the postconditions."""
    tool, context = binding.tool, _context(chat, binding, outcome)
    # The handler could change a list in its arguments before they are checked.
    given = tool.copy(args) if tool.postconditions else args
    try:
        try:
            returned = await invoke(binding.handler, context.deadline, given, context)
        except ToolError as raised:
            if raised.code not in binding.errors:
                raise
            return endings.declared(outcome, binding, raised)
        outcome.value, text = _checked_result(binding, args, returned)
    except Exception as error:  # noqa: BLE001
        return endings.fault(outcome, binding, error)
    outcome.text = _with_notice(outcome, text) if outcome.notice else text
    chat.memory.successes.add((outcome.call_id, outcome.tool))
    if binding.remembered is not None:
        chat.memory.remember(
            binding.contract.name, binding.remembered, to_json(outcome.value)
        )
    return None


def _context(chat: Conversation, binding: Binding, outcome: Outcome) -> Context[Any]:
    timeout = binding.contract.timeout_seconds
    return Context(
        chat.context, outcome.tool, outcome.call_id, timeout and monotonic() + timeout
    )


def _checked_result(binding: Binding, args: Any, returned: object) -> tuple[Any, str]:
    if returned is None or (
        isinstance(returned, str) and (not returned or returned.isspace())
    ):
        raise BrokenPromiseError("empty_result", f"the handler returned {returned!r}")
    try:
        value = binding.tool.read_result(returned)
    except InvalidResultError as error:
        raise BrokenPromiseError("invalid_result", str(error)) from error
    for rule, check in binding.tool.postconditions:
        try:
            holds = check(args, value)
        except Exception as error:
            raise BrokenPromiseError(
                "postcondition_failed", rule.description
            ) from error
        if not holds:
            raise BrokenPromiseError("postcondition_failed", rule.description)
    return value, value if isinstance(value, str) else to_json_text(value).decode()


def _with_notice(outcome: Outcome, text: str) -> str:
    if isinstance(outcome.value, str):
        return f"{text}\n\nNotice: {outcome.notice}"
    return f'{{"result":{text},"notice":{compact(outcome.notice)}}}'
