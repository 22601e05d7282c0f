"""An MCP approval: what counts as yes, whose it is, and what a repeat of it gets."""

import asyncio

import pytest
from mcp import Client, types

from tests.integrations.bank import FlakyStore
from tests.integrations.runners import fastmcp_server
from tests.integrations.servers import REVISIONS, YES, send
from toolgen.integrations.mcp import create_server

FIVE = {"cents": 5}


def server_of(box, id=None):
    """Each request has a conversation of its own, unless there is an `id`."""
    return create_server(box, conversation=lambda request: box.conversation(id=id))


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize(
    "serve", [server_of, lambda box: fastmcp_server(box)._mcp_server]
)
def test_only_an_explicit_yes_approves(serve, revision, new_box, bank):
    contents = [None, {}, {"approve": False}, {"approve": "true"}, {"approve": 1}]
    answers = [types.ElicitResult(action="accept", content=c) for c in contents]
    answers += [types.ElicitResult(action="decline", content=YES.content), YES]
    remaining = iter(answers)

    async def fill_in(context, question):
        assert question.requested_schema["required"] == ["approve"]
        return next(remaining)

    async def session():
        options = {"mode": REVISIONS[revision], "elicitation_callback": fill_in}
        async with Client(serve(new_box()), **options) as client:
            return [await client.call_tool("pay", FIVE) for _ in answers]

    *refused, paid = asyncio.run(session())
    assert all("approval_refused" in result.content[0].text for result in refused)
    assert not paid.is_error
    assert bank.ran == [5]


def test_an_answer_may_reach_another_worker_and_counts_once(new_worker, bank):
    async def session():
        asked = await send(server_of(new_worker()), "pay", FIVE)
        return [await send(server_of(new_worker()), "pay", FIVE, asked) for _ in "12"]

    paid, repeated = asyncio.run(session())
    assert not paid.is_error
    assert repeated.result_type == "input_required"
    assert bank.ran == [5]


def test_a_repeat_of_a_running_call_is_told_that_it_may_have_happened(new_worker, bank):
    slow = FIVE | {"seconds": 0.5}

    async def session():
        one, other = server_of(new_worker()), server_of(new_worker())
        asked = await send(one, "settle", slow)
        first = asyncio.create_task(send(one, "settle", slow, asked))
        await asyncio.to_thread(bank.started.wait, 30)
        repeats = [await send(other, "settle", slow, asked) for _ in "12"]
        return repeats, await first

    repeats, first = asyncio.run(session())
    assert all("may have happened" in repeat.content[0].text for repeat in repeats)
    assert not first.is_error
    assert bank.ran == [5]


def test_an_answer_is_for_the_named_conversation_that_was_asked(new_worker, bank):
    async def session():
        asked = await send(server_of(new_worker(), "ann"), "pay", FIVE)
        return [
            await send(server_of(new_worker(), user), "pay", FIVE, asked)
            for user in ("bob", "ann")
        ]

    bobs, anns = asyncio.run(session())
    assert bobs.result_type == "input_required"
    assert not anns.is_error
    assert bank.ran == [5]


def test_a_store_that_is_down_loses_no_answer(new_box, bank):
    store = FlakyStore()
    server = server_of(new_box(store=store))

    async def session():
        asked = await send(server, "pay", FIVE)
        store.is_down = True
        denied = [await send(server, "pay", FIVE, state) for state in (None, asked)]
        store.is_down = False
        await send(server, "pay", FIVE, asked)
        return denied

    for result in asyncio.run(session()):
        assert "store_unavailable" in result.content[0].text
    assert bank.ran == [5]
    assert not store.blocked_a_loop


def test_local_fastmcp_servers_that_share_a_store_share_no_conversation(new_worker):
    async def session():
        one, other = (fastmcp_server(new_worker())._mcp_server for _ in "12")
        await send(one, "look", {})
        return await send(one, "close", FIVE), await send(other, "close", FIVE)

    own, others = asyncio.run(session())
    assert own.result_type == "input_required"
    assert "look_first" in others.content[0].text
