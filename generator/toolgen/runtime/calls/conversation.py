"""One conversation with a model: the only way to reach an implementation."""

from __future__ import annotations

import copy
import os
from collections.abc import Awaitable, Callable, Mapping
from itertools import count
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeAlias

from ..core.rejection import Repair
from ..validation.catalog import unknown_tool
from ..validation.tool import Arguments
from ..validation.values import to_json
from . import endings, stages
from .binding import Binding
from .endings import LOGGER
from .memory import Memory
from .outcome import Flag, Outcome, ToolCall
from .pending import Pending, as_pending
from .running import Callee, Invoke, blocking, complete, nonblocking

if TYPE_CHECKING:
    from ..definitions.translation import Translator
    from .toolbox import BaseToolbox

Approver: TypeAlias = Callable[[ToolCall], bool | Awaitable[bool]]
StoredPending: TypeAlias = Mapping[str, Any] | str | bytes

_SAME: Any = object()


class Conversation:
    """Safe under threads and tasks. No method raises on anything a model can send."""

    def __init__(
        self, toolbox: BaseToolbox, context: Any, state: Mapping[str, Any] | None
    ) -> None:
        self.toolbox = toolbox
        self.context = context
        self.approver = toolbox.approver
        self.memory = Memory(state)
        self.id = self.memory.id
        # Random, so that a conversation continued elsewhere repeats no id.
        self._call_ids = map(f"call_{os.urandom(6).hex()}_%d".__mod__, count(1))

    def state(self) -> dict[str, Any]:
        """JSON data from which `box.conversation(state=...)` continues this one."""
        return self.memory.state()

    def using(
        self, *, context: Any = _SAME, approve: Approver | None = _SAME
    ) -> Conversation:
        """The same conversation, with another context or approver."""
        view = copy.copy(self)
        if context is not _SAME:
            view.context = context
        if approve is not _SAME:
            view.approver = Callee(approve) if approve else None
        return view

    def call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: str | None = None,
    ) -> Outcome:
        """Validate a call and, if it may run, run it."""
        return complete(
            self._run(blocking, self.begin(name, arguments, call_id, provider))
        )

    async def acall(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: str | None = None,
    ) -> Outcome:
        return await self._run(
            nonblocking, self.begin(name, arguments, call_id, provider)
        )

    def check(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: str | None = None,
    ) -> Outcome | Pending:
        """Everything before approval. A `Pending` goes to `approve` or `refuse`."""
        return complete(
            self._check(blocking, self.begin(name, arguments, call_id, provider))
        )

    async def acheck(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: str | None = None,
    ) -> Outcome | Pending:
        return await self._check(
            nonblocking, self.begin(name, arguments, call_id, provider)
        )

    def approve(self, pending: StoredPending) -> Outcome:
        """Check the call again and run it, once."""
        return complete(self._settle(blocking, as_pending(pending), approved=True))

    async def aapprove(self, pending: StoredPending) -> Outcome:
        return await self._settle(nonblocking, as_pending(pending), approved=True)

    def refuse(self, pending: StoredPending) -> Outcome:
        """End the call as `approval_refused`. It can then no longer be approved."""
        return complete(self._settle(blocking, as_pending(pending), approved=False))

    def respond(self, provider: str, reply: Any) -> list[Any]:
        """Run the calls in a model's reply, and return the messages to append."""
        from .replies import respond

        return complete(respond(self, blocking, provider, reply))

    async def arespond(self, provider: str, reply: Any) -> list[Any]:
        """Like `respond`, with neighbouring `read` calls run concurrently."""
        from .replies import respond

        return await respond(self, nonblocking, provider, reply)

    def flag(self, call_id: str, reason: str) -> None:
        """Mark a call that succeeded and later proved wrong. A second mark is ignored."""
        tool = self.memory.successes.tool_of(call_id)
        if self.memory.successes.mark(call_id):
            self.toolbox.record_flag(Flag(self.id, call_id, tool, reason))

    # What the methods above, and the modules that answer replies, are made of.

    def begin(
        self, name: object, arguments: Any, call_id: str | None, provider: str | None
    ) -> Outcome:
        tool = name if isinstance(name, str) else ""
        return Outcome(
            tool, call_id or next(self._call_ids), self.id, arguments, provider
        )

    def run(self, invoke: Invoke, outcome: Outcome) -> Awaitable[Outcome]:
        return self._run(invoke, outcome)

    async def _run(
        self, invoke: Invoke, outcome: Outcome, *, approved: bool = False
    ) -> Outcome:
        started = perf_counter()
        binding, spelling, args = self._admit(outcome)
        runs = args is not None
        if binding and runs and binding.has_conditions:
            runs = await stages.conditions_hold(
                self, invoke, binding, args, outcome, spelling
            )
        if binding and runs and binding.needs_approval and not approved:
            asked = perf_counter()
            runs = await stages.approved(self, invoke, binding, args, outcome)
            started += perf_counter() - asked
            # The world may have changed while a person was deciding.
            runs = runs and stages.in_service(self, binding, outcome)
            runs = runs and await stages.conditions_hold(
                self, invoke, binding, args, outcome, spelling
            )
        if binding and runs:
            await stages.execute(self, invoke, binding, args, outcome)
        outcome.duration = perf_counter() - started
        return self.toolbox.record(outcome, binding)

    def _admit(self, outcome: Outcome) -> tuple[Binding | None, Translator | None, Any]:
        box = self.toolbox
        binding = box.bind(outcome)
        if binding is None:
            endings.rejected(
                outcome,
                unknown_tool(outcome.tool, box.catalog.offered(box.names, box.today())),
            )
            return None, None, None
        spelling = binding.spelling(outcome.provider) if outcome.provider else None
        return binding, spelling, stages.admit(self, binding, outcome, spelling)

    async def _check(self, invoke: Invoke, outcome: Outcome) -> Outcome | Pending:
        started = perf_counter()
        binding, spelling, args = self._admit(outcome)
        if (
            binding
            and args is not None
            and await stages.conditions_hold(
                self, invoke, binding, args, outcome, spelling
            )
        ):
            pending = Pending(
                tool=outcome.tool,
                arguments=to_json(args),
                call_id=outcome.call_id,
                fingerprint=outcome.fingerprint,
                provider=outcome.provider,
                repairs=[[repair.path, repair.kind] for repair in outcome.repairs],
                token=os.urandom(16).hex(),
            )
            self.memory.hold(pending.token, pending.seal)
            return pending
        outcome.duration = perf_counter() - started
        return self.toolbox.record(outcome, binding)

    async def _settle(
        self, invoke: Invoke, pending: Pending, *, approved: bool
    ) -> Outcome:
        box = self.toolbox
        outcome = self.begin(pending.tool, pending.arguments, pending.call_id, None)
        binding = box.bind(outcome)
        if not (
            self.memory.release(pending.token, pending.seal)
            and box.spent.spend(pending.token)
        ):
            # No call of the model's, so it is neither counted nor observed.
            LOGGER.warning(
                "an approval of %r was spent, altered or not this conversation's",
                pending.tool,
            )
            reason = "its approval was already used or does not belong to it"
            endings.not_run(outcome, reason, "Do not send it again.", retryable=False)
            return outcome
        outcome.provider = pending["provider"]
        outcome.repairs = tuple(Repair(*repair) for repair in pending["repairs"])
        if not approved:
            endings.denied(outcome, "approval_refused")
        elif outcome.fingerprint != pending["fingerprint"]:
            reason = "the tool changed while the call awaited approval"
            endings.not_run(outcome, reason, "Send the call again.", retryable=True)
        else:
            return await self._run(invoke, outcome, approved=True)
        return box.record(outcome, binding)
