"""A whole run through the real OpenAI client, against a scripted model in this process."""

import asyncio
import json
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import agents
import httpx2
import openai

from benchmarks.calls import ARGUMENTS, SCHEMA, forecast, handler
from benchmarks.harness import Row, fastest
from benchmarks.packages import built


def _model(calls: int, request: httpx2.Request) -> httpx2.Response:
    """Makes `calls` calls in its first reply, and answers in its second."""
    asked = json.loads(request.content)
    message: dict[str, Any] = {"role": "assistant", "content": "Sunny."}
    if is_first := asked["messages"][-1]["role"] == "user":
        function = {"name": "forecast", "arguments": json.dumps(ARGUMENTS)}
        message["tool_calls"] = [
            {"index": n, "id": f"call_{n}", "type": "function", "function": function}
            for n in range(calls)
        ]
    choice = {"index": 0, "finish_reason": "tool_calls" if is_first else "stop"}
    reply = {"id": "reply", "created": 1, "model": "scripted"}
    if not asked.get("stream"):
        choices = [choice | {"message": message}]
        return httpx2.Response(200, json=reply | {"choices": choices})
    chunk = json.dumps(reply | {"choices": [choice | {"delta": message}]})
    return httpx2.Response(200, text=f"data: {chunk}\n\ndata: [DONE]\n\n")


def measure(folder: Path) -> Iterator[Row]:
    package = built(folder, {"forecast": SCHEMA})
    box = package.Toolbox(SimpleNamespace(forecast=handler))
    agents.set_tracing_disabled(True)
    logging.disable(logging.INFO)  # the MCP SDK turns on a line for each request

    async def ours(client: openai.AsyncOpenAI, streams: bool) -> None:
        given = (box.conversation(), "openai-chat", client, "Weather?")
        if streams:
            events = [e async for e in package.astream_agent(*given, model="scripted")]
            run = events[-1].result
        else:
            run = await package.arun_agent(*given, model="scripted")
        assert run.answer == "Sunny."
        assert {outcome.status for outcome in run.outcomes} == {"ok"}

    async def theirs(agent: agents.Agent[None], streams: bool) -> None:
        if streams:
            run: Any = agents.Runner.run_streamed(agent, "Weather?")
            async for _ in run.stream_events():
                pass
        else:
            run = await agents.Runner.run(agent, "Weather?")
        assert run.final_output == "Sunny."

    for calls, size in ((1, "one call"), (100, "100 calls")):
        transport = httpx2.MockTransport(partial(_model, calls))
        client = openai.AsyncOpenAI(
            api_key="unused",
            base_url="http://localhost/v1",
            http_client=httpx2.AsyncClient(transport=transport),
        )
        model = agents.OpenAIChatCompletionsModel("scripted", client)
        agent = agents.Agent(
            "peer", model=model, tools=[agents.function_tool(forecast)]
        )
        for name, streams in (("arun_agent", False), ("astream_agent", True)):
            with asyncio.Runner() as runner:
                runs = (partial(ours, client, streams), partial(theirs, agent, streams))
                jobs = [lambda run=run: runner.run(run()) for run in runs]
                our_time, their_time = fastest(*jobs, rounds=20)
            yield Row(
                f"`{name}`, {size}", our_time, "openai-agents `Runner`", their_time
            )
