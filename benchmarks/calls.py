"""A whole call of an async tool that does nothing, in each framework."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Iterator
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import agents
import fastmcp
import yaml
from agents.tool_context import ToolContext
from mcp.server import MCPServer

from benchmarks.harness import TOOLGEN, Row, fastest, run
from benchmarks.packages import built
from tests.support import load_package

_CALLS = 1000
ARGUMENTS = {
    "city": "Lisbon",
    "days": 3,
    "metric": True,
    "threshold": 0.5,
    "language": "pt",
}
_TYPES = {str: "string", int: "integer", bool: "boolean", float: "number"}
SCHEMA = {
    "type": "object",
    "required": [*ARGUMENTS],
    "properties": {
        key: {"type": _TYPES[type(value)]} for key, value in ARGUMENTS.items()
    },
}


async def forecast(
    city: str, days: int, metric: bool, threshold: float, language: str
) -> str:
    """Does nothing."""
    return "done"


async def handler(args: Any, ctx: Any) -> str:
    return "done"


def _imported(folder: Path) -> Any:
    """A conversation in which the `Functions` backend runs `forecast`."""
    folder.mkdir()
    (folder / "weather.py").write_text(inspect.getsource(forecast))
    run([*TOOLGEN, "import", "--python", "weather", "--service", "weather"], folder)
    # Marked as a read, as a reviewer would, so that no call waits for approval.
    contract = folder / "specs" / "forecast.yaml"
    reviewed = yaml.safe_load(contract.read_text()) | {"effect": "read"}
    contract.write_text(yaml.safe_dump(reviewed | {"approval": "never"}))
    run([*TOOLGEN, "build", "specs"], folder)
    package = load_package(folder / "generated")
    backend = import_module(".backends", package.__name__).Functions
    functions = backend(SimpleNamespace(forecast=forecast))
    return package.Toolbox(None, backends={"weather": functions}).conversation()


def measure(folder: Path) -> Iterator[Row]:
    text = json.dumps(ARGUMENTS)
    chat = (
        built(folder, {"forecast": SCHEMA})
        .Toolbox(SimpleNamespace(forecast=handler))
        .conversation()
    )
    imported = _imported(folder / "imported")
    agents.set_tracing_disabled(True)
    tool = agents.function_tool(forecast)
    context = ToolContext(
        None, tool_name="forecast", tool_call_id="c", tool_arguments=text
    )
    sdk, fast = MCPServer("peer"), fastmcp.FastMCP("peer")
    sdk.tool()(forecast)
    fast.tool(forecast)
    contenders: dict[str, Callable[[], Awaitable[Any]]] = {
        "toolgen": lambda: chat.acall("forecast", text),
        "`Functions`": lambda: imported.acall("forecast", text),
        "openai-agents `on_invoke_tool`": lambda: tool.on_invoke_tool(context, text),
        "MCP SDK `call_tool`": lambda: sdk.call_tool("forecast", ARGUMENTS),
        "FastMCP `call_tool`": lambda: fast.call_tool("forecast", ARGUMENTS),
    }

    async def repeat(call: Callable[[], Awaitable[Any]]) -> None:
        for _ in range(_CALLS):
            result = await call()
        assert "done" in str(result), result

    with asyncio.Runner() as runner:
        jobs = [
            lambda call=call: runner.run(repeat(call)) for call in contenders.values()
        ]
        times = [seconds / _CALLS for seconds in fastest(*jobs, rounds=20)]
    (_, ours), (_, through_backend), *peers = zip(contenders, times, strict=True)
    for peer, theirs in peers:
        yield Row("`await chat.acall`, five fields", ours, peer, theirs)
    yield Row("The same, through `Functions`", through_backend, *peers[0])
