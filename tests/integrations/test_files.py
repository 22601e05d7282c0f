"""Attachments in the frameworks, as far as what their real model clients send."""

import asyncio
import json
from types import SimpleNamespace

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent

from tests.files import DOCUMENT, IMAGE, PDF, PNG, SOUND, TABLE, WAV, attaching, encoded
from tests.integrations.runners import adapter
from tests.runtime.providers import wire
from tests.runtime.providers.server import client_for, serving

pytestmark = pytest.mark.full


def with_langchain(box, provider, url):
    from langchain_anthropic import ChatAnthropic
    from langchain_openai import ChatOpenAI

    options = {"model": "m", "api_key": "x", "max_retries": 0}
    if provider == "anthropic":
        model = ChatAnthropic(base_url=url, **options)
    else:
        responses = provider == "openai-responses"
        model = ChatOpenAI(base_url=f"{url}/v1", use_responses_api=responses, **options)
    agent = create_agent(model, adapter(box, "langchain").tools(box))
    agent.invoke({"messages": ["Help."]})


def with_pydantic_ai(box, provider, url):
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.anthropic import AnthropicProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    client = client_for(provider, url, asynchronous=True)
    if provider == "anthropic":
        model = AnthropicModel("m", provider=AnthropicProvider(anthropic_client=client))
    else:
        kind = OpenAIChatModel if provider == "openai-chat" else OpenAIResponsesModel
        model = kind("m", provider=OpenAIProvider(openai_client=client))
    toolset = adapter(box, "pydantic_ai").toolset(box)
    asyncio.run(pydantic_ai.Agent(model, toolsets=[toolset]).run("Help."))


def with_openai_agents(box, provider, url):
    models = agents.OpenAIProvider(
        openai_client=client_for(provider, url, asynchronous=True),
        use_responses=provider == "openai-responses",
    )
    tools = adapter(box, "openai_agents").tools(box)
    agent = agents.Agent(name="Bank", model="m", tools=tools)
    config = agents.RunConfig(model_provider=models)
    asyncio.run(agents.Runner.run(agent, "Help.", run_config=config))


class Model:
    """Calls `look`, and then ends."""

    def __init__(self, provider):
        self.provider, self.requests, self.was_left = provider, [], None
        self.on_stream = iter

    def respond(self, request):
        calls = [] if self.requests else [("look", {})]
        self.requests.append(request)
        return wire.reply(self.provider, calls, "" if calls else "Done.")


def texts_in(value, key=None):
    """Each string of a request, with its key."""
    if isinstance(value, dict):
        return [pair for k, held in value.items() for pair in texts_in(held, k)]
    if isinstance(value, list):
        return [pair for held in value for pair in texts_in(held, key)]
    return [(key, value)] if isinstance(value, str) else []


@pytest.mark.parametrize(
    ("run", "provider", "takes_files"),
    [
        (with_langchain, "anthropic", True),
        (with_langchain, "openai-responses", True),
        (with_langchain, "openai-chat", False),
        (with_pydantic_ai, "anthropic", True),
        (with_pydantic_ai, "openai-responses", True),
        (with_pydantic_ai, "openai-chat", True),
        (with_openai_agents, "openai-responses", True),
        (with_openai_agents, "openai-chat", False),
    ],
)
def test_the_model_gets_each_file_or_hears_of_it(
    bank_packages, run, provider, takes_files
):
    handlers = SimpleNamespace(look=attaching(IMAGE, DOCUMENT, TABLE, SOUND))
    model = Model(provider)

    with serving(model) as url:
        run(bank_packages[0].Toolbox(handlers, only=["look"]), provider, url)

    texts = texts_in(model.requests[1])
    (note,) = [text for _, text in texts if "Left out" in text]
    for data, name in ((PNG, "chart.png"), (PDF, "Q3 report.pdf"), (WAV, "call.wav")):
        keys = [key for key, text in texts if encoded(data) in text]
        is_sent = takes_files and data is not WAV
        assert (len(keys), f"{name} (" in note) == (is_sent, not is_sent)
        assert {*keys} <= {"data", "file_data", "image_url", "url"}
    table = [json.dumps(TABLE[0]).strip('"'), encoded(TABLE[0].encode())]
    assert any(form in json.dumps(model.requests[1]) for form in table) is takes_files
