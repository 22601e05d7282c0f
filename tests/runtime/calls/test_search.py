"""Finding tools: by `box.search`, and as an MCP client does."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from types import SimpleNamespace

import pytest
from mcp import Client

from tests.integrations.servers import REVISIONS, YES
from tests.support import Project, contract
from tests.toolboxes import STRING, rule
from toolgen.integrations.mcp import create_server

CONTRACTS = [
    contract("logIn", description="Start a session."),
    contract(
        "get_invoice",
        description="Look up a bill.",
        preconditions=[rule("out", after="logIn")],
    ),
    contract(
        "void_invoice",
        {"id": STRING},
        ["id"],
        description="Cancel a bill.",
        effect="destructive",
        tags=["billing"],
        preconditions=[rule("unseen", after="get_invoice")],
    ),
    contract(
        "forecast",
        {"unit": {"enum": ["celsius"]}},
        description="The weather at a café.",
    ),
    contract("translate", description="翻译文本。"),
    contract("fax", description="Send a fax.", deprecated={"sunset": "2030-01-01"}),
    contract("search_tools", description="Look for hammers and saws."),
]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("search")).build(*CONTRACTS)


@pytest.fixture
def new_box(package):
    modules = (entry.module for entry in package.CATALOG.entries.values())
    handlers = dict.fromkeys(modules, lambda args, ctx: f"ran {ctx.tool}")
    return lambda **options: package.Toolbox(SimpleNamespace(**handlers), **options)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("Please stop cancelling my invoices", "void_invoice"),
        ("log in", "logIn"),
        ("billing", "void_invoice"),
        ("degrees Celsius", "forecast"),
        ("CAFE", "forecast"),
        ("请翻译这个", "translate"),
        ("get_invoice", "get_invoice"),
        ('weather" OR (name: NEAR* -\0\ud800', "forecast"),
    ],
)
def test_the_best_match_comes_first(new_box, query, first):
    assert new_box().search(query, limit=1) == [first]


@pytest.mark.parametrize(
    "query", ["", " ?! ", "—", "zebra", "zebra " * 100_000], ids=len
)
def test_a_query_may_match_nothing(new_box, query):
    assert new_box().search(query) == []


def test_only_what_is_on_offer_is_found(new_box):
    today = [date(2030, 1, 1)]
    box = new_box(clock=lambda: today[0])
    assert box.search("fax") == ["fax"]
    today[0] = date(2030, 1, 2)
    assert box.search("fax") == []
    assert box.narrowed(["logIn", "get_*"]).search("cancel a bill", 1) == [
        "get_invoice"
    ]


def test_threads_can_search_at_once(new_box):
    with ThreadPoolExecutor(4) as pool:
        found = [*pool.map(new_box().search, ["weather"] * 200)]
    assert found == [["forecast"]] * 200


@pytest.mark.parametrize("revision", REVISIONS)
def test_an_mcp_client_finds_a_tool_and_calls_it_like_any_other(new_box, revision):
    box, questions = new_box(), []
    chat = box.conversation(only=["*_invoice", "logIn", "search_tools"])
    server = create_server(box, conversation=lambda request: chat, search=True)

    async def answer(context, question):
        questions.append(question.message)
        return YES

    async def session():
        mode = "legacy" if revision == "2025-11-25" else revision
        async with Client(server, mode=mode, elicitation_callback=answer) as client:

            async def send(tool, /, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            listed = [tool.name for tool in (await client.list_tools()).tools]
            assert listed == ["search_tools_2", "call_tool"]
            found = json.loads(await send(listed[0], query="cancel weather"))["tools"]
            assert [t["name"] for t in found] == [
                "void_invoice",
                "get_invoice",
                "logIn",
            ]
            assert found[0]["inputSchema"]["required"] == ["id"]
            void = {"name": "void_invoice", "arguments": {"id": "7"}}
            assert "unknown_tool" in await send("call_tool", name="forecast")
            assert "unknown_argument" in await send("call_tool", name="logIn", id="7")
            assert "missing_argument" in await send("call_tool", name="void_invoice")
            assert "unseen" in await send("call_tool", **void)
            assert await send("logIn") == "ran logIn"
            await send("call_tool", name="get_invoice", arguments="{}")
            assert not questions
            assert await send("call_tool", **void) == "ran void_invoice"

    asyncio.run(session())
    assert len(questions) == 1 and "void_invoice" in questions[0]
    assert box.stats()["search_tools_2"].calls == 1
