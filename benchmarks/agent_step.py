"""One step of the agent loop with 20 corpus tools, against a model that answers at once."""

import asyncio
import json
import logging
import random
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import agents
import httpx2
import openai
import pydantic_ai
from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.calls import handler
from benchmarks.harness import Row, fastest
from benchmarks.packages import built
from benchmarks.peers import peer_classes
from tests.corpus.data import calls

_TOOLS = 20
#: Each but the last calls one tool.
_STEPS = 10
_PROMPT, _ANSWER = "Go on.", "Done."

#: Makes a whole run, and gives the answer and the results that the model was sent.
_Loop = Callable[[], Awaitable[tuple[str, list[Any]]]]


def _replies(cases: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def reply(reason: str, **message: Any) -> dict[str, Any]:
        choice = {"finish_reason": reason, "message": {"role": "assistant", **message}}
        whole = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
        return whole | {"choices": [{"index": 0, **choice}]}

    def calling(number: int, case: dict[str, Any]) -> dict[str, Any]:
        function = {"name": case["tool"], "arguments": json.dumps(case["arguments"])}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        return reply("tool_calls", tool_calls=[call])

    steps = (calling(*each) for each in enumerate(cases[: _STEPS - 1]))
    return [*steps, reply("stop", content=_ANSWER)]


def _sdk_client(replies: list[dict[str, Any]]) -> openai.AsyncOpenAI:
    """The real client, which writes each request and parses each reply."""

    def answer(request: httpx2.Request) -> httpx2.Response:
        step = len(json.loads(request.content)["messages"]) // 2
        return httpx2.Response(200, json=replies[step])

    http = httpx2.AsyncClient(transport=httpx2.MockTransport(answer))
    return openai.AsyncOpenAI(
        api_key="unused", base_url="http://localhost/v1", http_client=http
    )


def _instant_client(replies: list[dict[str, Any]]) -> openai.AsyncOpenAI:
    """A client that takes no time of its own."""
    parsed = [*map(ChatCompletion.model_validate, replies)]

    async def create(messages: list[Any], **options: Any) -> ChatCompletion:
        return parsed[len(messages) // 2]

    client = _sdk_client(replies)
    client.chat.completions.create = create  # type: ignore[assignment]
    return client


def _ours(package: ModuleType, client: openai.AsyncOpenAI) -> _Loop:
    box = package.Toolbox(
        SimpleNamespace(**dict.fromkeys(package.CATALOG.entries, handler))
    )

    async def loop() -> tuple[str, list[Any]]:
        chat = box.conversation()
        run = await package.arun_agent(chat, "openai-chat", client, _PROMPT, model="m")
        return run.answer, [outcome.value for outcome in run.outcomes]

    return loop


def _pydantic_ai(classes: dict[str, Any], client: openai.AsyncOpenAI) -> _Loop:
    def tool(name: str) -> pydantic_ai.Tool[None]:
        async def function(arguments: Any) -> str:
            return "done"

        function.__annotations__["arguments"] = classes[name]
        return pydantic_ai.Tool(function, name=name, description="A tool.")

    model = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=client))
    agent = pydantic_ai.Agent(model, tools=[*map(tool, classes)])

    async def loop() -> tuple[str, list[Any]]:
        run = await agent.run(_PROMPT)
        return run.output, [each.parts[0].content for each in run.all_messages()[2::2]]

    return loop


def _openai_agents(classes: dict[str, Any], client: openai.AsyncOpenAI) -> _Loop:
    def tool(name: str) -> agents.FunctionTool:
        async def invoke(context: Any, text: str) -> str:
            classes[name].model_validate_json(text)
            return "done"

        schema = classes[name].model_json_schema()
        return agents.FunctionTool(
            name, "A tool.", schema, invoke, strict_json_schema=False
        )

    model = agents.OpenAIChatCompletionsModel("m", client)
    agent = agents.Agent("peer", model=model, tools=[*map(tool, classes)])

    async def loop() -> tuple[str, list[Any]]:
        run = await agents.Runner.run(agent, _PROMPT, max_turns=_STEPS)
        return run.final_output, [item.output for item in run.new_items[1::2]]

    return loop


def measure(folder: Path) -> Iterator[Row]:
    agents.set_tracing_disabled(True)
    logging.disable(logging.INFO)  # the MCP SDK turns on a line for each request
    valid = {case["tool"]: case for case in calls() if case["valid"]}
    cases = random.Random(0).sample([*valid.values()], _TOOLS)
    schemas = {case["tool"]: case["schema"] for case in cases}
    package = built(folder, schemas)
    classes = peer_classes(schemas, "PydanticV2BaseModel")
    accepted = [
        case
        for case in cases
        if not isinstance(
            package.validate(case["tool"], case["arguments"]), package.Rejection
        )
    ]

    def run(runner: asyncio.Runner, loop: _Loop) -> None:
        ended = runner.run(loop())
        assert ended == (_ANSWER, ["done"] * (_STEPS - 1)), ended

    for new_client, note in (
        (_instant_client, "a client that answers at once"),
        (_sdk_client, "with the OpenAI client's own work"),
    ):
        client = new_client(_replies(accepted))
        peers = {
            "pydantic-ai": _pydantic_ai(classes, client),
            "openai-agents": _openai_agents(classes, client),
        }
        with asyncio.Runner() as runner:
            loops = (_ours(package, client), *peers.values())
            jobs = (partial(run, runner, loop) for loop in loops)
            ours, *others = (best / _STEPS for best in fastest(*jobs, rounds=15))
        for peer, theirs in zip(peers, others, strict=True):
            yield Row(
                f"A step of `arun_agent`, {_TOOLS} tools", ours, peer, theirs, note
            )
