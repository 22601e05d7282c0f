"""One step of an agent: the calls of a reply, run in order, and their answers."""

from __future__ import annotations

import asyncio
import copy
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from msgspec import structs

from ..core.jsontext import UnreadableError, encode
from ..providers import provider_named
from ..providers.history import acceptable, answered_ids
from ..providers.provider import Answer, Provider
from ..providers.reply import Ending, Message, Reply
from . import endings
from .approval import answer, decide
from .binding import Binding
from .call import Call, CheckedCall
from .endings import Failure
from .keys import new_key
from .outcome import Outcome
from .pending import Pending, as_pending
from .prepare import prepare
from .running import Invoke, blocking, complete, nonblocking
from .scope import Scope
from .slots import Slot, is_storable, restored_slot, slots_of, tell_apart
from .stored import PausedStep, dump

#: True approves. False refuses, and so does a text, which tells the model why.
Decision: TypeAlias = bool | str

#: Providers refuse a result that is blank.
_BLANK_RESULT = "The result is empty."


class ForeignCall(NamedTuple):
    """A call to a tool that is not the toolbox's, for the application to answer."""

    tool: str
    arguments: Any
    call_id: str


class Step:
    """Made by `chat.step`. With `pause`, a call that needs approval waits for a decision."""

    def __init__(
        self,
        scope: Scope,
        provider: Provider,
        turn: list[Message],
        slots: list[Slot],
        ending: Ending,
        pause: bool,
    ) -> None:
        self.scope = copy.copy(scope)
        self.scope.on_end = self._note
        self.provider, self.slots, self.pause = provider, slots, pause
        #: How the reply ended.
        self.ending = ending
        self._turn = turn
        self._by_key = {slot.call.key: slot for slot in slots}
        #: As the calls are gone through in order: an earlier one waits for a decision.
        self._is_behind = False
        self._under_way: list[Slot] = []

    @classmethod
    def of_reply(
        cls,
        scope: Scope,
        provider: Provider,
        reply: Reply,
        history: Collection[Any] | None,
        *,
        pause: bool = False,
        foreign: Collection[str] = (),
    ) -> Step:
        """Given the `history` that it will join, the turn is made fit to be sent back."""
        shown = reply
        if history is not None and provider.api:
            shown = acceptable(reply, provider.api.call_rules, history)
        slots = slots_of(scope, provider, reply, shown, foreign)
        step = cls(scope, provider, shown.turn, slots, reply.ending, pause)
        if pause and (may_wait := [*filter(step._may_ask, slots)]):
            tell_apart(may_wait, answered_ids(history or ()))
        return step

    @classmethod
    def restored(cls, scope: Scope, stored: PausedStep) -> Step:
        if stored.conversation != scope.id:
            raise ValueError(
                "This state belongs to another conversation. Open its own, with "
                "`box.conversation(id=...)` or `box.conversation(state=...)`."
            )
        slots = [restored_slot(call, stored.provider) for call in stored.calls]
        provider = provider_named(stored.provider)
        return cls(scope, provider, stored.turn, slots, "finished", pause=True)

    def run(
        self,
        decisions: Mapping[str, Decision] | None = None,
        results: Mapping[str, Any] | None = None,
    ) -> Step:
        """Run every call that can be run. Both mappings are by `call_id`."""
        self.take(decisions or {}, results or {})
        return complete(self._run(blocking))

    async def arun(
        self,
        decisions: Mapping[str, Decision] | None = None,
        results: Mapping[str, Any] | None = None,
    ) -> Step:
        """Like `run`, with neighbouring `read` calls run concurrently."""
        self.take(decisions or {}, results or {})
        return await self._run(nonblocking)

    @property
    def pending(self) -> list[Pending]:
        """The calls that wait for a decision. They are copies: editing one changes no call."""
        undecided = (slot for slot in self._open() if slot.decision is None)
        return [as_pending(slot.asked) for slot in undecided if slot.asked]

    @property
    def foreign_calls(self) -> list[ForeignCall]:
        """The calls that wait for a result from the application."""
        calls = (slot.call for slot in self._open() if slot.request.is_foreign)
        return [ForeignCall(call.tool, call.arguments, call.call_id) for call in calls]

    @property
    def outcomes(self) -> list[Outcome]:
        """Of the calls that have ended since the step was read or resumed."""
        return [slot.outcome for slot in self.slots if slot.outcome]

    @property
    def messages(self) -> list[Message]:
        """The model's turn and the answers so far, to append to the history."""
        return self._turn + self.answers

    @property
    def answers(self) -> list[Message]:
        answers, items = [], []
        for slot in self.slots:
            source = slot if slot.twin is None else self.slots[slot.twin]
            if isinstance(source.text, dict):
                items.append(source.text)
            elif source.text is not None:
                structured = partial(self._structured, source)
                is_error, files = bool(source.code), source.attachments
                answers.append(
                    Answer(slot.request, source.text, is_error, structured, files)
                )
        return (self.provider.write_answers(answers) if answers else []) + items

    @property
    def state(self) -> dict[str, Any]:
        """JSON data for `chat.resume_step`. It vouches for approvals: keep it on the server."""
        if any(
            s.failure or not (s.is_durable or s.request.is_foreign)
            for s in self._open()
        ):
            raise ValueError("A step has a `state` only once it has been run.")
        return dump(self.stored())

    # What the agent loop also uses, to tell of each call as it goes.

    def stored(self) -> PausedStep:
        calls = [slot.stored() for slot in self.slots]
        return PausedStep(1, self.scope.id, self.provider.name, self._turn, calls)

    def take(
        self, decisions: Mapping[str, Decision], results: Mapping[str, Any]
    ) -> None:
        asked = {slot.call.call_id: slot for slot in self._open() if slot.asked}
        foreign = {s.call.call_id: s for s in self._open() if s.request.is_foreign}
        _check_answers("decisions", decisions, asked, (bool, str))
        _check_answers("results", results, foreign, (str, dict))
        texts = {id: _text_or_item(foreign[id], given) for id, given in results.items()}
        for call_id, decision in decisions.items():
            asked[call_id].decision = decision
        for call_id, text in texts.items():
            foreign[call_id].text = text

    def groups(self, invoke: Invoke) -> Iterator[list[Slot]]:
        """The calls to go through. Neighbouring reads share a group, unless one needs another or approval."""
        self._is_behind = False
        group: list[Slot] = []
        families: set[str] = set()
        needed: set[str] = set()
        for slot in self._open():
            if slot.request.is_foreign and not slot.failure:
                continue
            entry = self.scope.toolbox.catalog.entries.get(slot.call.tool)
            family, needs = (entry.family, entry.after) if entry else ("", {})
            if group and not (
                invoke is nonblocking
                and not self._takes_turns(group[0])
                and not self._takes_turns(slot)
                and family not in needed
                and families.isdisjoint(needs)
            ):
                yield group
                group, families, needed = [], set(), set()
            group.append(slot)
            families.add(family)
            needed.update(needs)
        if group:
            yield group

    async def run_group(self, invoke: Invoke, group: list[Slot]) -> None:
        self._under_way = group
        try:
            if len(group) == 1:
                await self._advance(invoke, group[0])
            else:
                await asyncio.gather(*(self._advance(invoke, slot) for slot in group))
        finally:
            self._under_way = []

    def abandon(self) -> None:
        """After an interruption: answer the calls that are still open."""
        for slot in self._open():
            binding = self._binding(slot)
            if binding and slot in self._under_way:  # in a task or thread that goes on
                failure = endings.interrupted(binding, asyncio.CancelledError())
            else:
                failure = endings.NOT_STARTED
            if slot.request.takes_text:
                slot.end(self.scope.failure(slot.call, failure))

    def rekey(self, slot: Slot, key: str) -> None:
        """Under this key the call runs at most once, however often it is delivered."""
        slot.call = structs.replace(slot.call, key=key, on_repeat="replay")
        self._by_key[key] = slot

    def only_reads(self, slot: Slot) -> bool:
        binding = self._binding(slot)
        return binding is None or binding.contract.effect == "read"

    async def _run(self, invoke: Invoke) -> Step:
        for group in self.groups(invoke):
            await self.run_group(invoke, group)
        return self

    async def _advance(self, invoke: Invoke, slot: Slot) -> None:
        """End the call, unless it has to wait for a decision or behind a call that does."""
        if slot.failure and slot.request.is_foreign:  # not for our statistics
            slot.end(self.scope.failure(slot.call, slot.failure))
        elif slot.failure:
            self.scope.fail(slot.call, slot.failure)
        elif slot.asked:
            # A refusal has no effect, and so need not wait its turn.
            is_early = slot.decision is True and self._is_behind
            if slot.decision is not None and not is_early:
                decided = answer(
                    self.scope, invoke, slot.asked, "replay", slot.decision
                )
                slot.end(await decided)
        elif self._is_behind and is_storable(slot.call.arguments):
            await self._defer(invoke, slot)
        else:
            checked = await prepare(self.scope, invoke, slot.call)
            if isinstance(checked, Outcome):
                slot.end(checked)
            elif not self._asks(slot, checked):
                slot.end(await decide(self.scope, invoke, checked))
        self._is_behind |= slot.is_open
        if slot.was_started_before:
            self._hold_back_writes(endings.AFTER_A_REPEAT)
        elif slot.code == "timeout" and not self.only_reads(slot):
            self._hold_back_writes(endings.AFTER_A_TIMEOUT)

    def _hold_back_writes(self, failure: Failure) -> None:
        """They would overtake a call that may still be running."""
        for slot in self._open():
            if not self.only_reads(slot):
                slot.failure = slot.failure or failure

    async def _defer(self, invoke: Invoke, slot: Slot) -> None:
        """Keep the call for later. If it needs approval too, that is asked for now."""
        self._make_durable(slot)
        if self._may_ask(slot):
            rehearsal = copy.copy(self.scope)
            rehearsal.is_rehearsal = True
            unclaimed = structs.replace(slot.call, on_repeat=None)
            checked = await prepare(rehearsal, invoke, unclaimed)
            # A rejection is not final: the calls before it may yet meet its preconditions.
            if isinstance(checked, CheckedCall):
                self._asks(slot, checked)

    def _asks(self, slot: Slot, checked: CheckedCall) -> bool:
        """Put the call up for a decision, if it needs one that the conversation cannot give."""
        if self.pause and checked.needs_approval and not self.scope.approver:
            self._make_durable(slot)
            slot.asked = checked.with_key(slot.call.key).as_pending()
        return slot.asked is not None

    def _make_durable(self, slot: Slot) -> None:
        if not slot.is_durable:
            self.rekey(slot, new_key())

    def _binding(self, slot: Slot) -> Binding | None:
        is_foreign = slot.request.is_foreign
        return None if is_foreign else self.scope.toolbox.binding(slot.call.tool)

    def _may_ask(self, slot: Slot) -> bool:
        binding = self._binding(slot)
        return binding is not None and binding.may_ask

    def _takes_turns(self, slot: Slot) -> bool:
        binding = self._binding(slot)
        return binding is not None and binding.takes_turns

    def _note(self, call: Call, outcome: Outcome) -> None:
        self._by_key[call.key].end(outcome)

    def _open(self) -> list[Slot]:
        return [slot for slot in self.slots if slot.is_open]

    def _structured(self, slot: Slot) -> tuple[dict[str, Any], Any] | None:
        return self.scope.toolbox.structured(slot.outcome) if slot.outcome else None


def _text_or_item(slot: Slot, result: str | dict[str, Any]) -> str | dict[str, Any]:
    if slot.request.takes_text:
        return _text_of(slot, result)
    if isinstance(result, str):
        raise TypeError(
            f"A text cannot answer a `{slot.request.kind}`. Give the provider's own item."
        )
    return result


def _text_of(slot: Slot, result: str | dict[str, Any]) -> str:
    if isinstance(result, str):
        return result if result.strip() else _BLANK_RESULT
    try:
        return encode(result).decode()
    except UnreadableError as error:
        message = f"The result for {slot.call.call_id!r} is not JSON. {error.hint}"
        raise TypeError(message) from error


def _check_answers(
    what: str,
    given: Mapping[str, Any],
    waiting: Collection[str],
    kinds: tuple[type, ...],
) -> None:
    for call_id, value in given.items():
        if call_id not in waiting:
            known = ", ".join(map(repr, waiting)) or "none"
            raise ValueError(
                f"`{what}` names the call {call_id!r}, which is not waiting. Those that are: {known}."
            )
        if not isinstance(value, kinds):
            expected = " or a ".join(kind.__name__ for kind in kinds)
            raise TypeError(
                f"`{what}` takes a {expected} for each call, not {value!r}."
            )
