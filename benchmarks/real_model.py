"""How often a whole run ends in the right call, on a real model, against pydantic-ai.

`python -m benchmarks.real_model URL MODEL [REQUESTS]`, for an Ollama server. Its replies
are kept in `.toolgen-eval/`, so a second run pays only for the requests that have changed.
"""

import asyncio
import hashlib
import json
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import httpx2
import openai
import pydantic_ai
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.ollama import OllamaProvider

from benchmarks.peers import peer_classes
from benchmarks.tasks import TUNING, Task, planted, shuffled_tasks
from tests.corpus.data import import_and_build

_CACHE = Path(".toolgen-eval/benchmark")
_SETTINGS = {"temperature": 0, "max_tokens": 160}
_MAX_REQUESTS = 4
_ENDS = ("right call", "wrong call", "nothing ran")


class Session:
    """One run's way to the model. It plants the first reply, and ends once a tool has run."""

    def __init__(self, url: str, model: str, first_call: Any = None) -> None:
        self.model, self._url, self._first_call = model, url, first_call
        self.ran: list[tuple[str, Any]] = []
        self._requests = 0
        http = httpx2.AsyncClient(transport=httpx2.MockTransport(self._answer))
        self.client = openai.AsyncOpenAI(
            api_key="unused", base_url=url, http_client=http, max_retries=0
        )

    def _answer(self, request: httpx2.Request) -> httpx2.Response:
        self._requests += 1
        if self.ran or self._requests > _MAX_REQUESTS:
            return _reply({"content": "Done."}, "stop")
        if self._requests == 1 and self._first_call:
            call = {"id": "call_1", "type": "function", "function": self._first_call}
            return _reply({"tool_calls": [call]}, "tool_calls")
        asked = json.loads(request.content) | _SETTINGS
        kept = _CACHE / hashlib.sha256(json.dumps(asked).encode()).hexdigest()
        if not kept.exists():
            answer = httpx2.post(
                f"{self._url}/chat/completions", json=asked, timeout=900
            )
            kept.write_bytes(answer.raise_for_status().content)
        return httpx2.Response(200, json=json.loads(kept.read_bytes()))

    def end(self, task: Task) -> str:
        if not self.ran:
            return "nothing ran"
        return "right call" if task.is_right(*self.ran[0]) else "wrong call"


def _reply(message: dict[str, Any], reason: str) -> httpx2.Response:
    choice = {
        "index": 0,
        "finish_reason": reason,
        "message": {"role": "assistant", **message},
    }
    whole = {"id": "r", "object": "chat.completion", "created": 1, "model": "planted"}
    return httpx2.Response(200, json=whole | {"choices": [choice]})


async def _ours(
    package: ModuleType, session: Session, task: Task, **options: Any
) -> None:
    def handler(args: Any, ctx: Any) -> str:
        session.ran.append((ctx.tool, package.to_json(args)))
        return "Done."

    modules = (entry.module for entry in package.CATALOG.entries.values())
    handlers = SimpleNamespace(**dict.fromkeys(modules, handler))
    names = [tool["name"] for tool in task.tools]
    chat = package.Toolbox(handlers, only=names, **options).conversation()
    await package.arun_agent(
        chat, "ollama", session.client, task.prompt, model=session.model
    )


async def _theirs(classes: dict[str, Any], session: Session, task: Task) -> None:
    def tool(name: str, description: str) -> pydantic_ai.Tool[None]:
        def handler(arguments: Any) -> str:
            sent = arguments.model_dump(mode="json", by_alias=True)
            session.ran.append((name, sent))
            return "Done."

        handler.__annotations__["arguments"] = classes[name]
        return pydantic_ai.Tool(handler, name=name, description=description)

    provider = OllamaProvider(openai_client=session.client)
    tools = [tool(each["name"], each["description"]) for each in task.tools]
    agent = pydantic_ai.Agent(
        OpenAIChatModel(session.model, provider=provider), tools=tools
    )
    with suppress(pydantic_ai.UnexpectedModelBehavior):  # it has run out of retries
        await agent.run(task.prompt)


def _ends_of(task: Task, url: str, model: str) -> dict[tuple[str, str], str]:
    """Empty if a contender cannot take the task, or would not reject its mistake."""
    mistake = planted(task)
    reads = [tool | {"annotations": {"readOnlyHint": True}} for tool in task.tools]
    with tempfile.TemporaryDirectory() as folder:
        _, package, skipped = import_and_build(Path(folder), reads)
        if skipped or not mistake or task.tool not in package.CATALOG.entries:
            return {}
        if not isinstance(package.validate(task.tool, mistake[1]), package.Rejection):
            return {}
        schemas = {tool["name"]: tool["inputSchema"] for tool in task.tools}
        ours = partial(_ours, package)
        theirs = partial(_theirs, peer_classes(schemas, "PydanticV2BaseModel"))
        call = {"name": task.tool, "arguments": json.dumps(mistake[1])}
        alone = task._replace(tools=[task.wanted])
        runs = {
            ("After a planted mistake", "toolgen"): (ours, alone, call),
            ("After a planted mistake", "toolgen, errors as JSON"): (
                partial(ours, error_format="json"),
                alone,
                call,
            ),
            ("After a planted mistake", "pydantic-ai"): (theirs, alone, call),
            ("Plain", "toolgen"): (ours, task, None),
            ("Plain", "pydantic-ai"): (theirs, task, None),
        }
        ends = {}
        for name, (run, given, first_call) in runs.items():
            session = Session(url, model, first_call)
            asyncio.run(run(session, given))
            ends[name] = session.end(task)
        return ends


def main(url: str, model: str, requests: str = "100") -> None:
    _CACHE.mkdir(parents=True, exist_ok=True)
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    tried = (_ends_of(task, url, model) for task in shuffled_tasks()[TUNING:])
    for number, ends in enumerate(islice(filter(None, tried), int(requests)), 1):
        for name, end in ends.items():
            counts[name][end] += 1
        print(f"{number} of {requests}: {', '.join(ends.values())}", file=sys.stderr)
    print(f"| Requests | Loop | {' | '.join(_ENDS)} |\n|---|---|--:|--:|--:|")
    for name, ends in counts.items():
        print(f"| {' | '.join([*name, *(str(ends[end]) for end in _ENDS)])} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
