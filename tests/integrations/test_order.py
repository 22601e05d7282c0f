"""The writes of one reply take effect in the model's order, and nothing waits for ever."""

import asyncio
import gc
import time

import pytest
from agents import (
    RunConfig,
    RunHooks,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
)
from agents.run_config import ToolExecutionConfig
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool

from tests.integrations.agents_at_work import (
    CREATED_AGENTS,
    FRAMEWORKS,
    GRAPHS,
    CreateAgent,
    OpenAiAgents,
    PydanticAi,
    full,
    thread_of,
)
from tests.integrations.bank import call
from tests.integrations.runners import adapter

SLOWEST_FIRST = [call("book", 1, 0.1), call("book_async", 2, 0.03), call("book", 3)]


@pytest.fixture
def impatient(new_box, monkeypatch):
    monkeypatch.setattr(adapter(new_box(), "_graph_turns"), "START_SECONDS", 0.1)


class Gate(AgentMiddleware):
    """Holds the first call up, or with no `seconds` answers it without the tool."""

    def __init__(self, seconds=None):
        self.seconds = seconds

    def wrap_tool_call(self, request, handler):
        if request.tool_call["id"] == "call_1":
            if self.seconds is None:
                return ToolMessage("No.", tool_call_id="call_1")
            time.sleep(self.seconds)
        return handler(request)

    async def awrap_tool_call(self, request, handler):
        if request.tool_call["id"] == "call_1":
            if self.seconds is None:
                return ToolMessage("No.", tool_call_id="call_1")
            await asyncio.sleep(self.seconds)
        return await handler(request)


def gated(framework, gate, calls):
    if issubclass(framework, CreateAgent):
        return framework(calls, middleware=[gate])
    return framework(
        calls, wrap_tool_call=gate.wrap_tool_call, awrap_tool_call=gate.awrap_tool_call
    )


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_slowest_first(framework, new_box, bank):
    framework(SLOWEST_FIRST).start(new_box())
    assert bank.ran == [1, 2, 3]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_rejected_write_holds_up_nothing(framework, new_box, bank):
    framework([call("book", "many"), call("close", 1), call("book", 2)]).start(
        new_box()
    )
    assert bank.ran == [2]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_no_write_follows_one_that_timed_out(framework, new_box, bank):
    agent = framework([call("hurry", 1, 5), call("book", 2)], [call("book", 3)])
    (_, second, _), _ = agent.start(new_box())

    assert "timed out and may still take effect" in second
    assert bank.ran == [3]


@pytest.mark.parametrize("limit", [full(None), 1, full(2)])
@pytest.mark.parametrize("framework", GRAPHS)
def test_a_graph_keeps_writes_behind_an_approval(framework, limit, new_box, bank):
    calls = [call("pay", 0), *SLOWEST_FIRST]
    agent = framework(calls, config={"max_concurrency": limit})
    paused = agent.start(new_box())
    assert bank.ran == []
    assert agent.resume(new_box(), paused.stored).stored is None
    assert bank.ran == [0, 1, 2, 3]


@pytest.mark.parametrize("framework", [PydanticAi, OpenAiAgents])
def test_a_write_cannot_pass_a_call_that_awaits_approval(framework, new_box, bank):
    calls = [
        call("book", 1, 0.03),
        call("pay", 2, 0.03),
        call("book", 3),
        call("pay", 4),
    ]
    agent = framework(calls, [call("book", 5)])
    answers, _ = agent.resume(new_box(), agent.start(new_box()).stored)

    assert bank.ran == [1, 2, 4, 5]
    assert sum("had to wait for approval" in answer for answer in answers) == 1


@pytest.mark.parametrize("framework", CREATED_AGENTS)
def test_create_agent_asks_among_other_effects(framework, new_box, bank, impatient):
    @tool
    def send_mail(cents: int, seconds: int):
        """A tool from elsewhere."""
        mails.append(cents)

    mails = []
    calls = [call("send_mail", 0), call("book", 1), call("pay", 2), call("book", 3)]
    agent = framework(calls, others=[send_mail])
    paused = agent.start(new_box())
    assert bank.ran == [1]
    agent.resume(new_box(), thread_of(paused.stored))
    assert (mails, bank.ran) == ([0], [1, 2, 3])


@pytest.mark.parametrize("framework", GRAPHS)
def test_a_graph_waits_for_a_write_that_starts_late(framework, new_box, bank):
    gated(framework, Gate(0.1), [call("book", 1), call("book", 2)]).start(new_box())
    assert bank.ran == [1, 2]


@pytest.mark.parametrize("framework", GRAPHS)
@pytest.mark.parametrize(("seconds", "answer"), [(None, "No."), (0.5, "gone ahead")])
def test_a_graph_gives_up_on_a_write_that_does_not_start(
    framework, seconds, answer, new_box, bank, impatient
):
    agent = gated(framework, Gate(seconds), [call("book", 1), call("book", 2)])
    (first, _), _ = agent.start(new_box())

    assert answer in first
    assert bank.ran == [2]


@pytest.mark.full
@pytest.mark.parametrize("framework", GRAPHS)
def test_nothing_is_kept_of_a_graph_that_has_paused(framework, new_box):
    box = new_box()
    deliveries = adapter(box, "_graph_replies")._deliveries
    deliveries.clear()
    framework([call("pay", 1), call("book", 2)]).start(box)
    gc.collect()
    assert not deliveries


@pytest.mark.parametrize("limit", [None, 1, 2])
def test_openai_agents_with_slow_hooks_and_a_guardrail(limit, new_box, bank):
    class Hooks(RunHooks):
        async def on_tool_start(self, context, agent, tool):
            await asyncio.sleep(0.05 * (context.tool_call_id == "call_1"))

    def guard(tools):
        refuse = ToolGuardrailFunctionOutput.reject_content("No.")
        guardrails = tools["book_async"].tool_input_guardrails or []
        guardrails.append(ToolInputGuardrail(lambda data: refuse))
        tools["book_async"].tool_input_guardrails = guardrails

    execution = ToolExecutionConfig(max_function_tool_concurrency=limit)
    options = {"hooks": Hooks(), "run_config": RunConfig(tool_execution=execution)}
    calls = [call("book", 1), call("book_async", 2), call("book", 3)]
    OpenAiAgents(calls, prepare=guard, **options).start(new_box())
    assert bank.ran == [1, 3]


def test_openai_agents_with_approvals_given_one_at_a_time(new_box, bank):
    agent = OpenAiAgents([call("pay", 1), call("pay", 2), call("pay", 3)])
    run = agent.start(new_box())
    while run.stored:
        run = agent.resume(new_box(), run.stored, slice(1))
    assert bank.ran == [1, 2, 3]
