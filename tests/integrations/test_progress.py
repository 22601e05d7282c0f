"""`ctx.progress`, as MCP clients and the frameworks' streams get it."""

import asyncio
import threading
from decimal import Decimal
from types import SimpleNamespace

import pydantic_ai
import pytest
from langchain_core.messages import AIMessage
from mcp import Client
from pydantic_ai.models.test import TestModel

from tests.integrations.runners import adapter, fastmcp_server, graph_of
from tests.integrations.servers import REVISIONS

REPORTS = [(1, 2, "Half."), (2, None, None)]


@pytest.fixture
def box_of(bank_packages):
    return lambda look: bank_packages[0].Toolbox(
        SimpleNamespace(look=look), only=["look"]
    )


def reporting(*reports):
    def handler(args, ctx):
        for report in reports:
            ctx.progress(*report)
        return "Fine."

    return handler


def own_server(box):
    chat = box.conversation()
    return adapter(box, "mcp").create_server(box, conversation=lambda request: chat)


servers = pytest.mark.parametrize(
    "server_of",
    [own_server, lambda box: fastmcp_server(box)._mcp_server],
    ids=["mcp", "fastmcp"],
)


def progress_of(server, *calls, revision="2025-11-25", on_report=lambda: None):
    """What each of the concurrent calls reported."""

    async def call(client, arguments):
        heard = []

        async def hear(*report):
            heard.append(report)
            on_report()

        result = await client.call_tool("look", arguments, progress_callback=hear)
        assert result.content[0].text == "Fine."
        return heard

    async def session():
        async with Client(server, mode=REVISIONS[revision]) as client:
            return await asyncio.gather(*(call(client, each) for each in calls))

    return asyncio.run(session())


@servers
@pytest.mark.parametrize("revision", REVISIONS)
def test_an_mcp_client_gets_only_reports_that_grow(
    box_of, flavour, server_of, revision
):
    nan, inf = float("nan"), float("inf")
    handler = reporting(
        (0,), (0,), (nan,), (inf,), (Decimal("1.5"), inf, "\ud800"), (1,)
    )
    server = server_of(box_of(flavour(handler)))
    assert progress_of(server, {}, revision=revision) == [
        [(0, None, None), (1.5, None, "\\ud800")]
    ]


@servers
def test_requests_of_one_conversation_get_their_own_as_they_come(box_of, server_of):
    both_started, heard = threading.Barrier(2, timeout=30), threading.Event()

    def handler(args, ctx):
        both_started.wait()
        ctx.progress(args.cents)
        return heard.wait(30) and "Fine."

    server = server_of(box_of(handler))
    assert progress_of(server, {"cents": 1}, {"cents": 2}, on_report=heard.set) == [
        [(1, None, None)],
        [(2, None, None)],
    ]


def test_a_flood_of_reports_is_thinned_and_keeps_the_last(box_of):
    async def handler(args, ctx):
        return reporting(*zip(range(5000)))(args, ctx)

    (heard,) = progress_of(own_server(box_of(handler)), {})
    assert (len(heard), heard[-1][0]) == (100, 4999)


def test_a_report_that_cannot_be_sent_does_not_fail_the_call(box_of, caplog):
    server = own_server(box_of(reporting(("half",), (1,))))
    assert progress_of(server, {}) == [[(1, None, None)]]
    assert "progress could not be sent" in caplog.text


def test_pydantic_ai_streams_it_as_events(box_of, flavour):
    box = box_of(flavour(reporting(*REPORTS)))
    module = adapter(box, "pydantic_ai")
    agent = pydantic_ai.Agent(TestModel(), toolsets=[module.toolset(box)])

    async def run():
        async with agent.run_stream_events("Help.") as events:
            return [e async for e in events if isinstance(e, module.ProgressEvent)]

    assert [(e.tool_name, e.done, e.total, e.message) for e in asyncio.run(run())] == [
        ("look", *report) for report in REPORTS
    ]


@pytest.mark.parametrize("is_async", [False, True])
def test_langgraph_streams_it_from_any_thread(box_of, flavour, is_async):
    def handler(args, ctx):
        thread = threading.Thread(target=ctx.progress, args=REPORTS[0])
        thread.start()
        thread.join()
        return reporting(REPORTS[1])(args, ctx)

    box = box_of(flavour(handler))
    replies = [
        AIMessage("", tool_calls=[{"id": "c", "name": "look", "args": {}}]),
        "Done.",
    ]
    graph = graph_of(adapter(box, "langchain").tools(box), replies)
    options = {"input": {"messages": ["Help."]}, "stream_mode": "custom"}

    async def run():
        return [chunk async for chunk in graph.astream(**options)]

    chunks = asyncio.run(run()) if is_async else [*graph.stream(**options)]
    assert [tuple(chunk.values()) for chunk in chunks] == [
        ("progress", "look", "c", *report) for report in REPORTS
    ]
