"""One `tools/call` through the gateway, beside FastMCP's proxy for the same server."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, run
from benchmarks.mcp_round_trip import CALLS, fastmcp_shop, round_trips, server

_PEER = "FastMCP's proxy"
_PROXY = """
import sys
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

proxy = create_proxy(StdioTransport(sys.executable, ["shop.py"]))
proxy.run(show_banner=False, log_level="WARNING")
"""


def measure(folder: Path) -> Iterator[Row]:
    (folder / "shop.py").write_text(fastmcp_shop("async def"))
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
        for call in CALLS:
            through, proxied, alone = round_trips(call, ours, theirs, direct)
            yield Row(
                "MCP round trip through the gateway", through, _PEER, proxied, call.note
            )
            added = (through - alone, _PEER, proxied - alone)
            yield Row("What the gateway adds to it", *added, call.note)
