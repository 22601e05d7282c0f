"""`approval` and `only` decide, and not the effect, behind every framework and over MCP."""

import asyncio
import json

import agents
import pytest
from mcp import Client

from tests.files import IMAGE, SOUND, attaching
from tests.integrations.agents_at_work import (
    FRAMEWORKS,
    OpenAiAgents,
    PydanticAi,
    ToolNodeGraph,
)
from tests.integrations.bank import CONTRACTS, call
from tests.integrations.conftest import SETTINGS
from tests.integrations.runners import adapter, fastmcp_server
from tests.integrations.servers import REVISIONS, YES
from tests.support import Project

UNASKED = [
    call("book", 1, 0.03),
    call("send", 100, 0.03),
    call("wipe", 2),
    call("book", 3),
]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_calls_that_need_no_approval_run_in_order(framework, new_box, bank):
    assert framework(UNASKED).start(new_box()).stored is None
    assert bank.ran == [1, 100, 2, 3]


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("tool", ["send", "audit"])
def test_a_write_past_its_threshold_and_a_guarded_read_wait(
    framework, tool, new_box, bank
):
    agent = framework([call(tool, 101)])
    paused = agent.start(new_box())
    assert bank.ran == []
    assert agent.resume(new_box(), paused.stored).stored is None
    assert bank.ran == [101]


@pytest.mark.parametrize("framework", [PydanticAi, OpenAiAgents, ToolNodeGraph])
@pytest.mark.parametrize(("file", "ran"), [(IMAGE, [1]), (SOUND, [])])
def test_a_file_counts_as_read_only_if_it_was_sent(framework, file, ran, new_box, bank):
    bank.fetch = attaching(file)
    framework([call("fetch", 1)], [call("amend", 1, id="next")]).start(new_box())
    assert bank.ran == ran


def test_a_history_keeps_only_what_after_matches(new_box, bank):
    bank.fetch = lambda args, ctx: "word " * 100_000 + "unseen"
    agent = PydanticAi([call("fetch", 1), call("pay", 2)])
    history, _ = agent.start(new_box()).stored
    assert b"unseen" not in history


def own_server(box, supply):
    return adapter(box, "mcp").create_server(box, conversation=supply)


def through_fastmcp(box, supply):
    return fastmcp_server(box, conversation=supply)._mcp_server


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("serve", [own_server, through_fastmcp])
def test_an_mcp_client_is_asked_by_the_rule(serve, revision, new_box, bank):
    box, questions = new_box(), []

    async def answer(context, question):
        questions.append(question.message.splitlines()[0])
        return YES

    async def session():
        server = serve(box, lambda request: box.conversation())
        mode = "legacy" if revision == "2025-11-25" else revision
        async with Client(server, mode=mode, elicitation_callback=answer) as client:
            for _, tool, arguments in [*UNASKED, call("send", 101), call("audit", 4)]:
                await client.call_tool(tool, arguments)
            return {t.name: t.title for t in (await client.list_tools()).tools}

    assert asyncio.run(session())["send"] == "Send money"
    assert bank.ran == [1, 100, 2, 3, 101, 4]
    assert questions == [
        'Allow "Send money" (send) to run with these arguments?',
        "Allow audit to run with these arguments?",
    ]


def test_an_mcp_client_is_listed_the_tools_of_its_conversation(new_box, bank):
    box, role = new_box(), ["look"]

    async def session():
        server = own_server(box, lambda request: box.conversation(only=role))
        async with Client(server) as client:
            listed = [[tool.name for tool in (await client.list_tools()).tools]]
            refused = await client.call_tool("book", {"cents": 1})
            role.append("book*")
            listed.append([tool.name for tool in (await client.list_tools()).tools])
            return listed, refused.content[0].text

    listed, refused = asyncio.run(session())
    assert listed == [["look"], ["book", "book_async", "look"]]
    assert "unknown_tool" in refused and not bank.ran


def test_an_openai_agent_is_offered_the_tools_of_its_conversation(new_box):
    box = new_box()
    tools = adapter(box, "openai_agents").tools(
        box, conversation=lambda role: box.conversation(only=role)
    )
    agent = OpenAiAgents().agent(box).clone(tools=tools)
    offered = asyncio.run(agent.get_all_tools(agents.RunContextWrapper(["look"])))
    assert [tool.name for tool in offered] == ["look"]


@pytest.fixture(scope="module")
def redeployed(tmp_path_factory):
    """The bank's package, after `send` has been reworded and `audit` has gained a default."""
    project = Project(tmp_path_factory.mktemp("redeployed"))
    (project.root / "pyproject.toml").write_text(SETTINGS)
    changed = {each["name"]: json.loads(json.dumps(each)) for each in CONTRACTS}
    changed["send"]["description"] = "Sends money."
    changed["audit"]["input_schema"]["properties"]["seconds"]["default"] = 0
    return project.build(*changed.values())


@pytest.mark.full
@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize(("tool", "ran"), [("send", [101]), ("audit", [])])
def test_an_approval_outlasts_new_words_but_not_a_new_meaning(
    framework, tool, ran, new_worker, redeployed, bank
):
    agent, before = framework([call(tool, 101)]), new_worker()
    paused = agent.start(before)
    answers, _ = agent.resume(
        redeployed.Toolbox(bank, store=before.store), paused.stored
    )
    assert bank.ran == ran
    assert ("the tool changed" in answers[0]) != bool(ran)
