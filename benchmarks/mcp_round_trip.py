"""One `tools/call` over stdio, beside FastMCP serving the same tool."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, fastest, run

CALLS = 300

_CONTRACT = """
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

_OURS = """
from generated import Handlers, PriceResult, Toolbox

class Shop(Handlers):
    {keyword} price(self, args, ctx):
        return PriceResult(cents=250 * args.quantity)

toolbox = Toolbox(Shop())
"""

FASTMCP_SHOP = """
from typing import Annotated
from fastmcp import FastMCP
from pydantic import BaseModel, Field

class Price(BaseModel):
    cents: int

server = FastMCP("shop")

@server.tool
{keyword} price(
    sku: Annotated[str, Field(pattern="^SP-[0-9]{{4}}$")],
    quantity: Annotated[int, Field(ge=1)],
) -> Price:
    return Price(cents=250 * quantity)

server.run(show_banner=False, log_level="WARNING")
"""

_CALL = {
    "name": "price",
    "arguments": {"sku": "SP-1024", "quantity": 4},
    "_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    },
}


def measure(folder: Path) -> Iterator[Row]:
    (folder / "specs").mkdir(parents=True)
    (folder / "specs" / "price.yaml").write_text(_CONTRACT)
    run([*TOOLGEN, "build", "specs"], folder)
    for kind, keyword in (("sync", "def"), ("async", "async def")):
        (folder / f"ours_{kind}.py").write_text(_OURS.format(keyword=keyword))
        (folder / f"theirs_{kind}.py").write_text(FASTMCP_SHOP.format(keyword=keyword))
        with (
            server([*TOOLGEN, "serve", f"ours_{kind}:toolbox"], folder) as ours,
            server([sys.executable, f"theirs_{kind}.py"], folder) as theirs,
        ):
            times = fastest(
                partial(call_repeatedly, ours), partial(call_repeatedly, theirs)
            )
        yield Row(
            f"MCP round trip over stdio, {kind} handler",
            times[0] / CALLS,
            "FastMCP",
            times[1] / CALLS,
        )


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
        call_repeatedly(process)  # waits for it to start, and warms it up
        yield process
        process.communicate()


def call_repeatedly(process: subprocess.Popen[bytes]) -> None:
    """A client that does no more than write a line and read one."""
    assert process.stdin and process.stdout
    for number in range(CALLS):
        request = {
            "jsonrpc": "2.0",
            "id": number,
            "method": "tools/call",
            "params": _CALL,
        }
        process.stdin.write(json.dumps(request).encode() + b"\n")
        process.stdin.flush()
        answer = json.loads(process.stdout.readline())
        if answer.get("result", {}).get("structuredContent") != {"cents": 1000}:
            raise RuntimeError(f"{process.args!r} answered {answer}")
