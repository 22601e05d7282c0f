"""No call of a reply that was cut off runs. The frameworks use their real model clients."""

import asyncio
from contextlib import nullcontext

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.integrations import streams
from tests.integrations.agents_at_work import full
from tests.integrations.runners import adapter, graph_of
from tests.integrations.servers import in_thread
from tests.runtime.providers.server import client_for

WHOLE, PARTIAL = {"cents": 125000}, '{"cents": 125'
OPENAI = ["openai-chat", full("openai-responses")]
providers = pytest.mark.parametrize("provider", [*OPENAI, full("anthropic")])
ENDINGS = [
    (False, "whole"),
    (False, "length"),
    (True, "whole"),
    (True, "length"),
    (True, "broken"),
]
endings = pytest.mark.parametrize(("streamed", "ending"), ENDINGS)


@pytest.fixture(scope="module")
def model():
    model = streams.Model()
    with in_thread(model.app) as url:
        model.url = url.removesuffix("/mcp")
        yield model


def expected(ending):
    return [125000] if ending == "whole" else []


@pytest.mark.full
@providers
@endings
def test_langchain(model, provider, streamed, ending, new_box, bank):
    from langchain_anthropic import ChatAnthropic  # slow, and only for the full suite
    from langchain_openai import ChatOpenAI

    options = {"model": "m", "api_key": "x", "streaming": streamed, "max_retries": 0}
    if provider == "anthropic":
        chat = ChatAnthropic(base_url=model.url, **options)
    else:
        responses = provider == "openai-responses"
        url = f"{model.url}/v1"
        chat = ChatOpenAI(base_url=url, use_responses_api=responses, **options)
    model.will_send(PARTIAL if streamed and ending != "whole" else WHOLE, ending)
    box = new_box()
    agent = create_agent(chat, adapter(box, "langchain").tools(box))
    messages = agent.invoke({"messages": ["Help."]})["messages"]

    assert bank.ran == expected(ending)
    if (
        ending != "whole" and provider != "openai-responses"
    ):  # there, LangChain drops it
        assert "truncated_call" in messages[-2].content


@pytest.mark.parametrize(
    ("metadata", "runs"),
    [
        ({"finish_reason": "STOP"}, True),
        ({"finish_reason": "MAX_TOKENS"}, False),
        ({"finish_reason": "MALFORMED_FUNCTION_CALL"}, False),
        ({"finish_reason": "TOOL_CALL"}, True),
        ({"finish_reason": "tool_callstool_calls"}, True),
        ({"finish_reason": "model_length"}, False),
        ({"finish_reason": "content_filter"}, False),
        ({"stopReason": "tool_use"}, True),
        ({"stopReason": "guardrail_intervened"}, False),
        ({"stop_reason": "refusal"}, False),
        ({"done_reason": "stop"}, True),
        ({"done_reason": "length"}, False),
        ({}, True),
    ],
)
def test_langchain_with_the_reasons_of_other_providers(metadata, runs, new_box, bank):
    box, calls = new_box(), [{"id": "1", "name": "book", "args": WHOLE}]
    replies = [AIMessage("", tool_calls=calls, response_metadata=metadata), "Done."]
    graph = graph_of(adapter(box, "langchain").tools(box), replies)
    asyncio.run(graph.ainvoke({"messages": ["Help."]}))
    assert bool(bank.ran) == runs


@providers
@endings
def test_pydantic_ai(model, provider, streamed, ending, new_box, bank):
    client = client_for(provider, model.url, asynchronous=True)
    if provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        chat = AnthropicModel("m", provider=AnthropicProvider(anthropic_client=client))
    else:
        kind = OpenAIChatModel if provider == "openai-chat" else OpenAIResponsesModel
        chat = kind("m", provider=OpenAIProvider(openai_client=client))
    # There, pydantic-ai makes a finish reason up, and only the arguments show the break.
    is_hidden = (provider, ending) == ("openai-chat", "broken")
    model.will_send(PARTIAL if is_hidden else WHOLE, ending)
    box = new_box()
    agent = pydantic_ai.Agent(chat, toolsets=[adapter(box, "pydantic_ai").toolset(box)])

    async def run():
        if not streamed:
            return (await agent.run("Help.")).output
        async with agent.run_stream("Help.") as result:
            return await result.get_output()

    assert asyncio.run(run()) == "Done."
    assert bank.ran == expected(ending)


def run_agent(box, chat, streamed, **options):
    tools = adapter(box, "openai_agents").tools(box)
    agent = agents.Agent(name="Bank", model=chat, tools=tools, **options)
    config = agents.RunConfig(tracing_disabled=True)

    async def run():
        if not streamed:
            return await agents.Runner.run(agent, "Help.", run_config=config)
        result = agents.Runner.run_streamed(agent, "Help.", run_config=config)
        async for _ in result.stream_events():
            pass
        return result

    return asyncio.run(run())


@pytest.mark.parametrize("provider", OPENAI)
@endings
def test_openai_agents(model, provider, streamed, ending, new_box, bank):
    box, kind = new_box(), agents.OpenAIResponsesModel
    if provider == "openai-chat":
        kind = adapter(box, "openai_agents").ChatCompletionsModel
    chat = kind("m", client_for(provider, model.url, asynchronous=True))
    model.will_send(WHOLE, ending)
    with (
        nullcontext() if ending == "whole" else pytest.raises(agents.ModelBehaviorError)
    ):
        run_agent(box, chat, streamed)
    assert bank.ran == expected(ending)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("arguments", "limit", "code"),
    [(WHOLE, 2, "truncated_call"), (PARTIAL, None, "malformed_json")],
)
def test_openai_agents_with_the_sdks_own_chat_model(
    model, streamed, arguments, limit, code, new_box, bank
):
    client = client_for("openai-chat", model.url, asynchronous=True)
    model.will_send(arguments, "length")
    result = run_agent(
        new_box(),
        agents.OpenAIChatCompletionsModel("m", client),
        streamed,
        model_settings=agents.ModelSettings(max_tokens=limit),
    )
    (answer,) = (i for i in result.new_items if i.type == "tool_call_output_item")
    assert code in answer.output
    assert bank.ran == []
