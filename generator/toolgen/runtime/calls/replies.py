"""Answering every call in a model's reply, in order."""

import asyncio
import copy
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..providers import provider_named
from ..providers.provider import Answer, Message, Provider, Reply
from . import endings
from .approval import run
from .call import Call
from .outcome import Outcome
from .running import Invoke, nonblocking
from .scope import Scope


async def respond(scope: Scope, invoke: Invoke, name: str, sent: Any) -> list[Any]:
    provider = provider_named(name)
    calls = ReplyCalls(scope, provider, provider.read_reply(sent))
    await calls.run(invoke)
    return calls.messages()


class ReplyCalls:
    """The calls of one reply, and the outcomes that they have so far."""

    def __init__(self, scope: Scope, provider: Provider, reply: Reply) -> None:
        self._scope, self._provider, self._reply = copy.copy(scope), provider, reply
        self._scope.on_end = self._note
        self._calls = [
            scope.new_call(sent.name, sent.arguments, sent.id, provider.name)
            for sent in reply.calls
        ]
        self._ended: dict[str, Outcome] = {}

    async def run(self, invoke: Invoke) -> None:
        failure = endings.TRUNCATED if self._reply.cut_off else None

        async def end(call: Call) -> None:
            nonlocal failure
            acts = not self._only_reads(call)
            if failure and (acts or self._reply.cut_off):
                self._scope.fail(call, failure)
                return
            outcome = self._ended[call.key] = await run(self._scope, invoke, call)
            if acts and outcome.code == "timeout":
                failure = endings.AFTER_A_TIMEOUT

        for group in self._groups():
            if invoke is nonblocking and len(group) > 1:
                await asyncio.gather(*map(end, group))
            else:
                for call in group:
                    await end(call)

    def outcomes(self) -> list[Outcome]:
        """One for each call, also if `run` was interrupted."""
        return [
            self._ended.get(call.key) or self._scope.failure(call, endings.NOT_STARTED)
            for call in self._calls
        ]

    def messages(self) -> list[Message]:
        structured = self._scope.toolbox.structured
        answers = [
            Answer(sent, outcome.text, outcome.is_error, partial(structured, outcome))
            for sent, outcome in zip(self._reply.calls, self.outcomes(), strict=True)
        ]
        return self._provider.write_answers(answers) if answers else []

    def _note(self, call: Call, outcome: Outcome) -> None:
        self._ended[call.key] = outcome

    def _only_reads(self, call: Call) -> bool:
        binding = self._scope.toolbox.binding(call.tool)
        return binding is None or binding.contract.effect == "read"

    def _groups(self) -> Iterator[list[Call]]:
        """Runs of neighbouring reads, none of which is another's prerequisite."""
        group: list[Call] = []
        families: set[str] = set()
        needed: set[str] = set()
        for call in self._calls:
            entry = self._scope.toolbox.catalog.entries.get(call.tool)
            family, needs = (entry.family, entry.after) if entry else ("", {})
            independent = family not in needed and families.isdisjoint(needs)
            if group and not (
                independent and all(map(self._only_reads, (group[0], call)))
            ):
                yield group
                group, families, needed = [], set(), set()
            group.append(call)
            families.add(family)
            needed.update(needs)
        yield group
