"""One conversation with a model: the only way to reach an implementation."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeAlias

from ..core.provider_names import ProviderName
from ..validation.tool import Arguments
from .approval import decide, hold, prepare_for_framework, resume, run
from .bound_tools import Approver
from .call import Call, CheckedCall
from .endings import Failure
from .generics import Context_contra
from .memory import StoreError
from .outcome import Flag, Outcome
from .pending import Pending, as_pending
from .prepare import screen, withhold
from .running import Callee, blocking, complete, in_own_task, nonblocking
from .scope import Scope

if TYPE_CHECKING:
    from .search import Search
    from .step import Step
    from .stored import StoredState

StoredPending: TypeAlias = Mapping[str, Any] | str | bytes

_SAME: Any = object()


class Conversation(Scope, Generic[Context_contra]):
    """Safe under threads and tasks. No method raises on anything a model can send."""

    def state(self) -> dict[str, Any]:
        """JSON data from which `box.conversation(state=...)` continues this one."""
        return self.memory.state()

    async def astate(self) -> dict[str, Any]:
        """Like `state`, without blocking the loop on a store."""
        return await self.memory.ask(nonblocking, self.memory.state)

    def definitions(
        self,
        provider: ProviderName,
        *,
        strict: bool = False,
        include_deprecated: bool = False,
    ) -> list[Any]:
        """Like the toolbox's, for the tools of this conversation."""
        return self.toolbox.definitions(
            provider, strict=strict, include_deprecated=include_deprecated
        )

    def using(
        self, *, context: Context_contra = _SAME, approve: Approver | None = _SAME
    ) -> Self:
        """The same conversation, with another context or approver."""
        other = copy.copy(self)
        if context is not _SAME:
            other.context = context
        if approve is not _SAME:
            other.approver = Callee(approve, "the approver") if approve else None
        return other

    def narrowed(self, only: Iterable[str]) -> Self:
        """The same conversation, with fewer of its tools."""
        other = copy.copy(self)
        other.toolbox = self.toolbox.narrowed(only)
        return other

    def with_search(self, *, over_mcp: bool = False) -> tuple[Self, Search]:
        """The same conversation, in which the tools of that `Search` can be called too."""
        from .search import Search

        search, other = Search(self.toolbox, over_mcp=over_mcp), copy.copy(self)
        other.toolbox = search.toolbox
        return other, search

    def call(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: ProviderName | None = None,
    ) -> Outcome:
        """Validate a call and, if it may run, run it."""
        call = self.new_call(name, arguments, call_id, provider)
        return complete(run(self, blocking, call))

    async def acall(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: ProviderName | None = None,
    ) -> Outcome:
        call = self.new_call(name, arguments, call_id, provider)
        return await run(self, nonblocking, call)

    def check(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: ProviderName | None = None,
    ) -> Outcome | Pending:
        """Everything before approval. A `Pending` goes to `approve` or `refuse`."""
        call = self.new_call(name, arguments, call_id, provider)
        return complete(hold(self, blocking, call))

    async def acheck(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        call_id: str | None = None,
        provider: ProviderName | None = None,
    ) -> Outcome | Pending:
        call = self.new_call(name, arguments, call_id, provider)
        return await hold(self, nonblocking, call)

    def approve(self, pending: StoredPending) -> Outcome:
        """Check the call again and run it, once."""
        return complete(resume(self, blocking, as_pending(pending), approved=True))

    async def aapprove(self, pending: StoredPending) -> Outcome:
        return await resume(self, nonblocking, as_pending(pending), approved=True)

    def refuse(self, pending: StoredPending) -> Outcome:
        """End the call as `approval_refused`. It can then no longer be approved."""
        return complete(resume(self, blocking, as_pending(pending), approved=False))

    async def arefuse(self, pending: StoredPending) -> Outcome:
        return await resume(self, nonblocking, as_pending(pending), approved=False)

    def respond(self, provider: ProviderName, reply: Any) -> list[Any]:
        """Run the calls in a model's reply, and return the messages to append."""
        return self._step(provider, reply, None).run().answers

    async def arespond(self, provider: ProviderName, reply: Any) -> list[Any]:
        """Like `respond`, with neighbouring `read` calls run concurrently."""
        return (await self._step(provider, reply, None).arun()).answers

    def step(
        self,
        provider: ProviderName,
        reply: Any,
        history: Collection[Any] = (),
        *,
        pause: bool = False,
        foreign: Collection[str] = (),
    ) -> Step:
        """What the agent loop does with each reply, for a loop of your own. Nothing runs yet.

        `history` is what was sent, and `foreign` names the request's other tools.
        """
        return self._step(provider, reply, history, pause=pause, foreign=foreign)

    def resume_step(self, state: StoredState) -> Step:
        """The step that `state` was taken from, in this process or another."""
        from .step import Step
        from .stored import PausedStep, load

        return Step.restored(self, load(state, PausedStep))

    def _step(
        self, name: str, reply: Any, history: Collection[Any] | None, **options: Any
    ) -> Step:
        from ..providers import provider_named  # a plain call never loads these
        from .step import Step

        provider = provider_named(name)
        return Step.of_reply(
            self, provider, provider.read_reply(reply), history, **options
        )

    def flag(self, call_id: str, reason: str) -> None:
        """Mark a call that succeeded and later proved wrong. A second mark is ignored."""
        tool = self.successes.tool_of(call_id)
        if self.successes.mark(call_id):
            self.toolbox.record_flag(Flag(self.id, call_id, tool, reason))

    # For adapters: the two steps by themselves, since their framework asks for the approval.

    def prepare(self, call: Call) -> Outcome | CheckedCall:
        return complete(prepare_for_framework(self, blocking, call))

    async def aprepare(self, call: Call) -> Outcome | CheckedCall:
        return await prepare_for_framework(self, in_own_task, call)

    def is_exempt(self, call: Call) -> bool:
        """Whether the call is valid and needs no approval. Nothing waits, and nothing ends."""
        screened = screen(self, call)
        return isinstance(screened, CheckedCall) and not screened.needs_approval

    def must_ask(self, checked: CheckedCall) -> bool:
        """The application's own approver decides alone, so no client can overrule it."""
        return checked.needs_approval and not self.approver

    def execute(self, checked: CheckedCall, approved: bool | None = None) -> Outcome:
        """`approved` is the user's answer, or None if there is none."""
        return complete(decide(self, blocking, checked, approved))

    async def aexecute(
        self, checked: CheckedCall, approved: bool | None = None
    ) -> Outcome:
        return await decide(self, in_own_task, checked, approved)

    def withhold(self, checked: CheckedCall, why: Failure) -> Outcome:
        """End the call unrun, for every delivery. One that has run keeps its answer."""
        return complete(withhold(self, blocking, checked, why))

    async def awithhold(self, checked: CheckedCall, why: Failure) -> Outcome:
        return await withhold(self, nonblocking, checked, why)

    def recall(self, tool: str, call: Mapping[str, Any]) -> None:
        """Let `after` see a call from a framework's history. The store is not used."""
        binding = self.toolbox.binding(tool)
        if binding and binding.remembered is not None:
            self.memory.recall(binding.contract.name, binding.remembered, call)

    async def open_question(self, question: Pending) -> bool:
        """Note that a user is being asked. False if the store is down."""
        try:
            await self.memory.ask(nonblocking, partial(self.memory.hold, question))
        except StoreError:
            return False
        return True

    async def is_open(self, question: Pending) -> bool | None:
        """Whether it was asked here, and its call has not ended. None if the store is down."""

        def look() -> bool:
            is_held = self.memory.holds(question)
            return is_held and self.memory.find(question.token).state != "finished"

        try:
            return await self.memory.ask(nonblocking, look)
        except StoreError:
            return None

    async def close_question(self, question: Pending) -> None:
        """Drop the note, unless the call has yet to end. Its claim is what spends it."""

        def close() -> None:
            if self.memory.find(question.token).state == "finished":
                self.memory.release(question.token)

        with suppress(StoreError):
            await self.memory.ask(nonblocking, close)
