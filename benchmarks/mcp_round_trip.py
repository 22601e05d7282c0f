"""One `tools/call` over stdio, beside FastMCP serving the same tool."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import TOOLGEN, Row, fastest, run

_PRICE = """
name: price
description: Price an order line.
effect: read
input_schema:
  type: object
  required: [sku, quantity]
  properties:
    sku: {type: string, pattern: "^SP-[0-9]{4}$"}
    quantity: {type: integer, minimum: 1}
output_schema:
  type: object
  required: [cents]
  properties: {cents: {type: integer}}
"""

_STOCK = """
name: stock
description: List what is in stock.
effect: read
input_schema: {type: object}
output_schema:
  type: object
  required: [items]
  properties:
    items:
      type: array
      items:
        type: object
        required: [sku, quantity, kilos]
        properties: {sku: {type: string}, quantity: {type: integer}, kilos: {type: number}}
"""

_ITEMS = [{"sku": f"SP-{n:04}", "quantity": n, "kilos": n / 8} for n in range(1000)]

_OURS = """
from generated import Handlers, PriceResult, Toolbox

class Shop(Handlers):
    {keyword} price(self, args, ctx):
        return PriceResult(cents=250 * args.quantity)

    {keyword} stock(self, args, ctx):
        return {{"items": {items}}}

toolbox = Toolbox(Shop())
"""

_THEIRS = """
from typing import Annotated
from fastmcp import FastMCP
from pydantic import BaseModel, Field

class Price(BaseModel):
    cents: int

class Item(BaseModel):
    sku: str
    quantity: int
    kilos: float

class Stock(BaseModel):
    items: list[Item]

server = FastMCP("shop")

@server.tool(annotations={{"readOnlyHint": True}})
{keyword} stock() -> Stock:
    return Stock(items={items})

@server.tool(annotations={{"readOnlyHint": True}})
{keyword} price(
    sku: Annotated[str, Field(pattern="^SP-[0-9]{{4}}$")],
    quantity: Annotated[int, Field(ge=1)],
) -> Price:
    return Price(cents=250 * quantity)

server.run(show_banner=False, log_level="WARNING")
"""

_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Call(NamedTuple):
    note: str
    tool: str
    arguments: dict[str, Any]
    result: Any
    repeats: int


CALLS = (
    Call(
        "one number", "price", {"sku": "SP-1024", "quantity": 4}, {"cents": 1000}, 300
    ),
    Call("1,000 objects", "stock", {}, {"items": _ITEMS}, 30),
)


def fastmcp_shop(keyword: str) -> str:
    return _THEIRS.format(keyword=keyword, items=_ITEMS)


def measure(folder: Path) -> Iterator[Row]:
    (folder / "specs").mkdir(parents=True)
    (folder / "specs" / "price.yaml").write_text(_PRICE)
    (folder / "specs" / "stock.yaml").write_text(_STOCK)
    run([*TOOLGEN, "build", "specs"], folder)
    for kind, keyword in (("sync", "def"), ("async", "async def")):
        source = _OURS.format(keyword=keyword, items=_ITEMS)
        (folder / f"ours_{kind}.py").write_text(source)
        (folder / f"theirs_{kind}.py").write_text(fastmcp_shop(keyword))
        with (
            server([*TOOLGEN, "serve", f"ours_{kind}:toolbox"], folder) as ours,
            server([sys.executable, f"theirs_{kind}.py"], folder) as theirs,
        ):
            for call in CALLS:
                our_time, their_time = round_trips(call, ours, theirs)
                what = f"MCP round trip over stdio, {kind} handler"
                yield Row(what, our_time, "FastMCP", their_time, call.note)


def round_trips(call: Call, *servers: subprocess.Popen[bytes]) -> list[float]:
    """The time of one call to each server."""
    jobs = (partial(call_repeatedly, each, call) for each in servers)
    return [best / call.repeats for best in fastest(*jobs)]


@contextmanager
def server(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    environment = os.environ | {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        call_repeatedly(process, CALLS[0])  # waits for it to start, and warms it up
        yield process
        process.communicate()


def call_repeatedly(process: subprocess.Popen[bytes], call: Call) -> None:
    """A client that does no more than write a line and read one."""
    assert process.stdin and process.stdout
    params = {"name": call.tool, "arguments": call.arguments, "_meta": _META}
    for number in range(call.repeats):
        request = {
            "jsonrpc": "2.0",
            "id": number,
            "method": "tools/call",
            "params": params,
        }
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        answer = json.loads(process.stdout.readline())
        if answer.get("result", {}).get("structuredContent") != call.result:
            raise RuntimeError(f"{process.args!r} answered {answer}")
