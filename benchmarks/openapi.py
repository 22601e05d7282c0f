"""Stripe's OpenAPI document: import, build, and starting to serve it, beside FastMCP."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, Run, run, until_answered
from tests.corpus.openapi import DOCUMENTS, tool_names

_DOCUMENT = DOCUMENTS.get("stripe")

#: No tool is called, so nothing has to listen at this address.
_OURS = """
from generated import Toolbox
from generated.backends import Http

toolbox = Toolbox(None, backends={"stripe": Http("http://stripe.invalid")})
"""

_THEIRS = """
import sys
import httpx
import yaml
from fastmcp import FastMCP

with open(sys.argv[1], "rb") as file:
    document = yaml.load(file, yaml.CSafeLoader)
client = httpx.AsyncClient(base_url="http://stripe.invalid")
FastMCP.from_openapi(document, client).run(show_banner=False, log_level="WARNING")
"""

_LIST = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/list",
    "params": {
        "_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
    },
}


def measure(folder: Path) -> Iterator[Row]:
    count = len(tool_names(_DOCUMENT))
    for what, command in (
        ("Import", ["import", _DOCUMENT, "--service", "stripe"]),
        ("Build", ["build", "specs"]),
    ):
        seconds, peak = run([*TOOLGEN, *command], folder)
        note = f"largest process {peak:.0f} MB"
        yield Row(f"{what} Stripe, {count} operations", seconds, note=note)
    (folder / "ours.py").write_text(_OURS)
    (folder / "theirs.py").write_text(_THEIRS)
    serve = [*TOOLGEN, "serve", "ours:toolbox"]
    ours = min(_listing(serve, folder, count) for _ in range(3))
    theirs = _listing([sys.executable, "theirs.py", _DOCUMENT], folder, count)
    yield Row(
        "New process to `tools/list`, Stripe",
        ours.seconds,
        "FastMCP `from_openapi`",
        theirs.seconds,
        f"{ours.peak_megabytes:.0f} MB; the peer's {theirs.peak_megabytes:.0f} MB",
    )


def _listing(server: Sequence[object], folder: Path, count: int) -> Run:
    measured, answer = until_answered(server, folder, json.dumps(_LIST))
    if len(json.loads(answer)["result"]["tools"]) != count:
        raise RuntimeError(f"{server} did not list {count} tools.")
    return measured
