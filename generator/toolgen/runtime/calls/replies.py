"""Answering every call in a model's reply, in order."""

from __future__ import annotations

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ..providers import provider_named
from ..providers.provider import Answer, Message, Provider, Reply, Request
from ..validation.values import to_json
from . import endings
from .outcome import Outcome
from .running import Invoke, nonblocking

if TYPE_CHECKING:
    from .conversation import Conversation


async def respond(
    chat: Conversation, invoke: Invoke, name: str, sent: Any
) -> list[Any]:
    provider = provider_named(name)
    reply = provider.read_reply(sent)
    outcomes = begin_calls(chat, provider, reply)
    await run_calls(chat, invoke, reply, outcomes)
    return answer_messages(chat, provider, reply, outcomes)


def begin_calls(chat: Conversation, provider: Provider, reply: Reply) -> list[Outcome]:
    return [chat.begin(c.name, c.arguments, c.id, provider.name) for c in reply.calls]


async def run_calls(
    chat: Conversation, invoke: Invoke, reply: Reply, outcomes: list[Outcome]
) -> None:
    box = chat.toolbox
    in_doubt = False  # a write timed out, and may still be running
    for group in _groups(
        chat, outcomes, concurrent=invoke is nonblocking and not reply.cut_off
    ):
        first = group[0]
        if reply.cut_off:
            binding = box.bind(first)
            endings.rejected(first, endings.truncated())
            box.record(first, binding)
        elif in_doubt and not _only_reads(chat, first):
            binding = box.bind(first)
            reason = "an earlier call in this reply timed out and may still take effect"
            hint = "Find out what that call did before you send this one again."
            endings.not_run(first, reason, hint, retryable=True)
            box.record(first, binding)
        elif len(group) == 1:
            await chat.run(invoke, first)
            in_doubt |= first.code == "timeout" and not _only_reads(chat, first)
        else:
            await asyncio.gather(*(chat.run(invoke, outcome) for outcome in group))


def answer_messages(
    chat: Conversation, provider: Provider, reply: Reply, outcomes: list[Outcome]
) -> list[Message]:
    answers = [
        as_answer(chat, *pair) for pair in zip(reply.calls, outcomes, strict=True)
    ]
    return provider.write_answers(answers) if answers else []


def as_answer(chat: Conversation, call: Request, outcome: Outcome) -> Answer:
    return Answer(
        call, outcome.text, outcome.is_error, partial(_structured, chat, outcome)
    )


def _structured(
    chat: Conversation, outcome: Outcome
) -> tuple[dict[str, Any], Any] | None:
    binding = chat.toolbox.binding(outcome.tool)
    if binding is None or binding.writer.output_schema is None:
        return None
    return binding.writer.output_schema, to_json(outcome.value)


def _only_reads(chat: Conversation, outcome: Outcome) -> bool:
    binding = chat.toolbox.binding(outcome.tool)
    return binding is None or binding.contract.effect == "read"


def _groups(
    chat: Conversation, outcomes: list[Outcome], *, concurrent: bool
) -> Iterator[list[Outcome]]:
    """Runs of neighbouring reads, none of which is another's prerequisite."""
    group: list[Outcome] = []
    families: set[str] = set()
    needed: set[str] = set()
    for outcome in outcomes:
        entry = chat.toolbox.catalog.entries.get(outcome.tool)
        family, needs = (entry.family, entry.after) if entry else ("", {})
        joins = (
            concurrent
            and _only_reads(chat, outcome)
            and all(_only_reads(chat, other) for other in group[:1])
            and family not in needed
            and families.isdisjoint(needs)
        )
        if group and not joins:
            yield group
            group, families, needed = [], set(), set()
        group.append(outcome)
        families.add(family)
        needed.update(needs)
    if group:
        yield group
