"""One `tools/call` through the gateway, beside FastMCP's proxy for the same server."""

import shlex
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, fastest, run
from benchmarks.mcp_round_trip import CALLS, FASTMCP_SHOP, call_repeatedly, server

_PROXY = """
import sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

proxy = create_proxy(StdioTransport(sys.executable, ["shop.py"]))
proxy.run(show_banner=False, log_level="WARNING")
"""


def measure(folder: Path) -> Iterator[Row]:
    read_only = '@server.tool(annotations={"readOnlyHint": True})'
    source = FASTMCP_SHOP.format(keyword="async def")
    (folder / "shop.py").write_text(source.replace("@server.tool", read_only))
    (folder / "proxy.py").write_text(_PROXY)
    shop = [sys.executable, "shop.py"]
    run([*TOOLGEN, "import", "--stdio", shlex.join(shop), "--service", "shop"], folder)
    run([*TOOLGEN, "build", "specs"], folder)
    gateway = [*TOOLGEN, "serve", "--service", f"shop={shlex.join(shop)}"]
    with (
        server(gateway, folder) as ours,
        server([sys.executable, "proxy.py"], folder) as theirs,
        server(shop, folder) as direct,
    ):
        jobs = (partial(call_repeatedly, each) for each in (ours, theirs, direct))
        through, proxied, alone = (best / CALLS for best in fastest(*jobs, rounds=5))
    peer = "FastMCP's proxy"
    yield Row("MCP round trip through the gateway", through, peer, proxied)
    yield Row("What the gateway adds to it", through - alone, peer, proxied - alone)
