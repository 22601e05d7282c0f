"""What a call runs within, and the one place where an `Outcome` is made."""

from collections.abc import Callable, Mapping
from functools import partial
from time import monotonic
from typing import Any

from msgspec import structs

from ..core.rejection import MAX_PROBLEMS, Repair, error_text
from .binding import Binding
from .bound_tools import BoundTools, tell
from .call import Call, CheckedCall
from .context import Context
from .endings import Failure
from .error_lines import error_lines
from .keys import QUICK_KEYS
from .memory import Memory
from .outcome import Outcome
from .redaction import redacted
from .successes import Successes

#: Where the default is not JSON.
_ERROR_FORMATS: dict[str | None, str] = {"ollama": "lines"}


class Scope:
    """All of a conversation that the steps of a call use."""

    def __init__(
        self,
        toolbox: BoundTools,
        context: Any,
        id: str | None,
        state: Mapping[str, Any] | None,
    ) -> None:
        self.toolbox = toolbox
        self.context = context
        self.approver = toolbox.approver
        self.memory = Memory(toolbox.store, id, state)
        self.id = self.memory.id
        #: Whether the application chose the id, and so can come back to the conversation.
        self.is_named = id is not None
        self.successes = Successes(from_the_start=id is None and state is None)
        #: Told of each outcome as it is made, even one that an exception then overtakes.
        self.on_end: Callable[[Call, Outcome], None] | None = None
        #: Told of each `ctx.progress`, on the handler's thread.
        self.on_progress: (
            Callable[[Call, float, float | None, str | None], None] | None
        ) = None
        #: The attachments that the model is sent, where a framework decides that.
        self.file_limits: Callable[[], Mapping[str, int]] | None = None
        #: For finding out how a call would fare. Nobody is shown its outcome.
        self.is_rehearsal = False

    def new_call(
        self,
        name: object,
        arguments: Any,
        call_id: str | None,
        provider: str | None,
        key: str | None = None,
    ) -> Call:
        """With a `key`, the call runs at most once however often it is delivered."""
        tool = name if isinstance(name, str) else ""
        quick = f"{QUICK_KEYS.prefix}{next(QUICK_KEYS.numbers)}"
        if key:
            return Call(tool, arguments, call_id or quick, provider, key, "replay")
        return Call(tool, arguments, call_id or quick, provider, quick, None)

    def context_for(self, call: Call, binding: Binding) -> Context[Any]:
        """The contract's time limit starts now."""
        timeout = binding.contract.timeout_seconds
        deadline = timeout and monotonic() + timeout
        on_progress = self.on_progress and partial(self.on_progress, call)
        return Context(
            self.context, call.tool, call.call_id, deadline, call.key, on_progress
        )

    def success(
        self, checked: CheckedCall, value: Any, text: str, seconds: float
    ) -> Outcome:
        call, binding, repairs = checked.call, checked.binding, checked.repairs
        self.successes.calls.append((call.call_id, call.tool))
        outcome = Outcome(
            call.tool, call.call_id, self.id, call.arguments, call.provider,
            binding.contract.fingerprint, binding.notice, seconds, repairs, "ok", text, value,
            checked.args,
        )  # fmt: skip
        return _with_fields(outcome, binding) if repairs else outcome

    def failure(
        self,
        call: Call,
        failure: Failure,
        repairs: tuple[Repair, ...] = (),
        seconds: float = 0.0,
    ) -> Outcome:
        binding = self.toolbox.binding(call.tool)
        notice = binding.notice if binding else None
        status, code, message, hint, retryable, problems, exception = structs.astuple(
            failure
        )
        if (self.toolbox.error_format or _ERROR_FORMATS.get(call.provider)) == "lines":
            text = error_lines(call, failure, notice)
        else:
            text = error_text(code, message, hint, retryable, problems, notice)
        outcome = Outcome(
            call.tool, call.call_id, self.id, call.arguments, call.provider,
            binding.contract.fingerprint if binding else None, notice, seconds, repairs,
            status, text, None, None, code, problems, exception,
        )  # fmt: skip
        return _with_fields(outcome, binding)

    def end(self, call: Call, outcome: Outcome) -> Outcome:
        """Show the outcome to statistics and observers."""
        if self.is_rehearsal:
            return outcome
        if self.on_end and not outcome.late:
            self.on_end(call, outcome)
        box = self.toolbox
        (box.tallies.get(call.tool) or box.unknown_tally).add(outcome)
        if box.observers:
            tell(box.observers, outcome)
        return outcome

    def fail(
        self,
        call: Call,
        failure: Failure,
        repairs: tuple[Repair, ...] = (),
        seconds: float = 0.0,
    ) -> Outcome:
        return self.end(call, self.failure(call, failure, repairs, seconds))


def _with_fields(outcome: Outcome, binding: Binding | None) -> Outcome:
    problems = ((problem.path, problem.code) for problem in outcome.problems)
    repairs = ((repair.path, repair.kind) for repair in outcome.repairs[:MAX_PROBLEMS])
    return structs.replace(
        outcome,
        problem_fields=redacted(binding, outcome.provider, problems),
        # Unlike a problem's, a repair's path is in the contract's own names.
        repaired_fields=redacted(binding, None, repairs),
    )
