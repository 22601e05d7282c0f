"""What is particular to pydantic-ai and to the OpenAI Agents SDK."""

import asyncio
import json

import pytest
from agents import Agent, Runner, RunState, UserError
from agents.testing import ScriptedModel, function_call
from pydantic_ai import DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models.test import TestModel

from tests.integrations import runners
from tests.integrations.runners import adapter
from tests.integrations.scenario import OPEN, Case, Script, refund, refunded


def paid_refund():
    return Script([OPEN, refund("900", {"refunded_cents": 900}, True), refunded(900)])


def test_pydantic_ai_resumes_from_stored_messages_alone(new_desk):
    def new_agent():
        box = new_desk()
        return runners.pydantic_agent(adapter(box, "pydantic_ai").toolset(box))

    script = paid_refund()
    model = runners.pydantic_model(script)
    paused = asyncio.run(new_agent().run("Help.", model=model))
    shown = paused.output.metadata["call_2"]["arguments"]
    asyncio.run(
        new_agent().run(
            model=model,
            message_history=ModelMessagesTypeAdapter.validate_json(
                paused.all_messages_json()
            ),
            deferred_tool_results=DeferredToolResults(
                approvals={"call_2": script.decide()}
            ),
        )
    )

    script.verify()
    assert (shown["amount_cents"], shown["note"]) == (900, None)


@pytest.mark.parametrize(
    ("system", "provider", "key"),
    [
        ("anthropic", "anthropic", "input_schema"),
        ("ollama", "ollama", "parameters"),
        ("other", "gemini", "parametersJsonSchema"),
    ],
)
def test_pydantic_ai_is_given_the_schema_for_its_model(echo, system, provider, key):
    model = TestModel(call_tools=[])
    model._system = system
    agent = runners.pydantic_agent(adapter(echo.box, "pydantic_ai").toolset(echo.box))
    asyncio.run(agent.run("Help.", model=model))

    (tool,) = model.last_model_request_parameters.function_tools
    (definition,) = echo.box.definitions(provider)
    assert tool.parameters_json_schema == definition.get("function", definition)[key]


@pytest.mark.parametrize("strict", [False, True])
def test_openai_agents_is_given_our_definitions_unchanged(new_desk, strict):
    box = new_desk()
    tools = adapter(box, "openai_agents").tools(box, strict=strict)

    assert [(t.name, t.params_json_schema, t.strict_json_schema) for t in tools] == [
        (d["name"], d["parameters"], strict)
        for d in box.definitions("openai-responses", strict=strict)
    ]


def test_openai_agents_takes_the_nulls_of_strict_mode_for_absent(echo):
    tools = adapter(echo.box, "openai_agents").tools(echo.box, strict=True)
    script = Script([Case("echo", {"self": "a", "config": None})])
    agent = Agent(name="Echo", model=runners.openai_model(script), tools=tools)
    asyncio.run(Runner.run(agent, "Help."))

    assert script.answers == [('{"self":"a"}', None)]


def test_openai_agents_resumes_a_stored_run_with_a_stored_conversation(new_desk):
    script = paid_refund()
    model = runners.openai_model(script)

    def new_agent(chat):
        box = chat.toolbox
        tools = adapter(box, "openai_agents").tools(box, conversation=lambda _: chat)
        return Agent(name="Desk", model=model, tools=tools)

    async def pause_and_resume():
        chat = new_desk().conversation()
        paused = await Runner.run(new_agent(chat), "Help.")
        stored_run, stored_chat = paused.to_state().to_string(), json.dumps(
            chat.state()
        )

        agent = new_agent(new_desk().conversation(state=json.loads(stored_chat)))
        state = await RunState.from_string(agent, stored_run)
        assert script.decide()
        state.approve(*state.get_interruptions())
        await Runner.run(agent, state)

    asyncio.run(pause_and_resume())
    script.verify()


def desk_agent(box, script):
    tools = adapter(box, "openai_agents").tools(box)
    return Agent(name="Desk", model=runners.openai_model(script), tools=tools)


def test_openai_agents_says_when_a_stored_run_has_lost_its_conversation(new_desk):
    script = paid_refund()

    async def pause_and_resume():
        paused = await Runner.run(desk_agent(new_desk(), script), "Help.")
        agent = desk_agent(new_desk(), script)
        state = await RunState.from_string(agent, paused.to_state().to_string())
        state.approve(*state.get_interruptions())
        await Runner.run(agent, state)

    with pytest.raises(UserError, match="pass `conversation=`"):
        asyncio.run(pause_and_resume())


@pytest.mark.parametrize("streamed", [False, True])
def test_openai_agents_keeps_a_standing_approval_after_a_handoff(new_desk, streamed):
    paid = {"refunded_cents": 5}
    script = Script([OPEN, refund(5, paid, True), refund(5, paid), refunded(10)])
    desk = desk_agent(new_desk(), script)
    handoff = ScriptedModel([[function_call("transfer_to_desk", {}, call_id="h")]])
    front = Agent(name="Front", model=handoff, tools=desk.tools, handoffs=[desk])

    async def run(given):
        if not streamed:
            return await Runner.run(front, given)
        result = Runner.run_streamed(front, given)
        async for _ in result.stream_events():
            pass
        return result

    async def approve_for_good():
        state = (await run("Help.")).to_state()
        assert script.decide()
        state.approve(*state.get_interruptions(), always_approve=True)
        await run(state)

    asyncio.run(approve_for_good())
    del script.answers[0]  # the handoff's
    script.verify()


def test_openai_agents_runs_no_call_that_was_not_approved(new_desk):
    script = Script([OPEN, refund(900, "approval_required"), refunded(0)])
    agent = desk_agent(new_desk(), script)
    for tool in agent.tools:
        tool.needs_approval = False
    asyncio.run(Runner.run(agent, "Help."))

    script.verify()
