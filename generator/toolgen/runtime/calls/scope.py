"""What a call runs within, and the one place where an `Outcome` is made."""

import os
from collections.abc import Mapping
from itertools import count
from time import monotonic
from typing import Any

from msgspec import structs

from ..core.rejection import MAX_PROBLEMS, Repair, error_text
from .binding import Binding
from .bound_tools import BoundTools
from .call import Call, CheckedCall, new_key
from .context import Context
from .endings import Failure
from .memory import Memory
from .outcome import Outcome
from .redaction import redacted


class Scope:
    """All of a conversation that the steps of a call use."""

    def __init__(
        self, toolbox: BoundTools, context: Any, state: Mapping[str, Any] | None
    ) -> None:
        self.toolbox = toolbox
        self.context = context
        self.approver = toolbox.approver
        self.memory = Memory(state)
        self.id = self.memory.id
        # Random, so that a conversation continued elsewhere repeats no id.
        self._call_ids = map(f"call_{os.urandom(6).hex()}_%d".__mod__, count(1))

    def new_call(
        self, name: object, arguments: Any, call_id: str | None, provider: str | None
    ) -> Call:
        tool = name if isinstance(name, str) else ""
        return Call(
            tool, arguments, call_id or next(self._call_ids), provider, new_key()
        )

    def context_for(self, call: Call, binding: Binding) -> Context[Any]:
        """The contract's time limit starts now."""
        timeout = binding.contract.timeout_seconds
        deadline = timeout and monotonic() + timeout
        return Context(self.context, call.tool, call.call_id, deadline)

    def succeed(
        self, checked: CheckedCall, value: Any, text: str, seconds: float
    ) -> Outcome:
        call, binding, repairs = checked.call, checked.binding, checked.repairs
        outcome = Outcome(
            call.tool, call.call_id, self.id, call.arguments, call.provider,
            binding.contract.fingerprint, binding.notice, seconds, repairs, "ok", text, value,
        )  # fmt: skip
        return self.toolbox.record(
            _with_fields(outcome, binding) if repairs else outcome
        )

    def fail(
        self,
        call: Call,
        failure: Failure,
        repairs: tuple[Repair, ...] = (),
        seconds: float = 0.0,
    ) -> Outcome:
        return self.toolbox.record(self.unrecorded(call, failure, repairs, seconds))

    def unrecorded(
        self,
        call: Call,
        failure: Failure,
        repairs: tuple[Repair, ...] = (),
        seconds: float = 0.0,
    ) -> Outcome:
        """An outcome that statistics and observers do not see."""
        binding = self.toolbox.binding(call.tool)
        notice = binding.notice if binding else None
        status, code, message, hint, retryable, problems, exception = structs.astuple(
            failure
        )
        text = error_text(code, message, hint, retryable, problems, notice)
        outcome = Outcome(
            call.tool, call.call_id, self.id, call.arguments, call.provider,
            binding.contract.fingerprint if binding else None, notice, seconds, repairs,
            status, text, None, code, problems, exception,
        )  # fmt: skip
        return _with_fields(outcome, binding)


def _with_fields(outcome: Outcome, binding: Binding | None) -> Outcome:
    problems = ((problem.path, problem.code) for problem in outcome.problems)
    repairs = ((repair.path, repair.kind) for repair in outcome.repairs[:MAX_PROBLEMS])
    return structs.replace(
        outcome,
        problem_fields=redacted(binding, outcome.provider, problems),
        # Unlike a problem's, a repair's path is in the contract's own names.
        repaired_fields=redacted(binding, None, repairs),
    )
