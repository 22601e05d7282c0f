"""The time that a tool made from an OpenAPI operation adds to a bare httpx call."""

import asyncio
import json
import warnings
from collections.abc import Awaitable, Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import fastmcp
import httpx

from benchmarks.harness import Row, fastest
from tests.support import Project

_CALLS = 200
_BASE = "http://tracker.test/api"
_TEXT = {"type": "string"}
_FIELDS = {"title": _TEXT, "body": _TEXT, "labels": {"type": "array", "items": _TEXT}}
_QUERY = {"state": _TEXT, "page": {"type": "integer"}}
_ANSWER = {"200": {"description": "Done."}}
_DOCUMENT = {
    "openapi": "3.1.0",
    "info": {"title": "Tracker", "version": "1"},
    "paths": {
        "/repos/{owner}/{repo}/issues": {
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": _TEXT}
                for name in ("owner", "repo")
            ],
            "get": {
                "operationId": "list_issues",
                "summary": "List issues",
                "parameters": [
                    {"name": name, "in": "query", "schema": schema}
                    for name, schema in _QUERY.items()
                ],
                "responses": _ANSWER,
            },
            "post": {
                "operationId": "create_issue",
                "summary": "Create an issue",
                "requestBody": {
                    "content": {
                        "application/json": {
                            "schema": {"type": "object", "properties": _FIELDS}
                        }
                    }
                },
                "responses": _ANSWER,
            },
        }
    },
}
_HEADERS = {"Authorization": "Bearer 0123456789abcdef0123456789abcdef"}
_ISSUE = {"title": "Slow search", "body": "It takes a minute.", "labels": ["bug", "db"]}
#: The tool, its method, how bare httpx takes the arguments, those, and the reply's items.
_CASES = [
    ("list_issues", "GET", "params", {"state": "open", "page": 2}, 1),
    ("create_issue", "POST", "json", _ISSUE, 1),
    ("list_issues", "GET", "params", {"state": "open", "page": 2}, 100),
]


def measure(folder: Path) -> Iterator[Row]:
    project = Project(folder)
    (folder / "api.json").write_text(json.dumps(_DOCUMENT))
    assert not project.errors("import", "api.json", "--service", "tracker")
    for path in project.specs.glob("*.yaml"):  # as after a review; the peer never asks
        path.write_text(path.read_text().replace("approval: always", "approval: never"))
    package = project.build()
    for case in _CASES:
        yield _row(package, *case)


def _row(
    package: Any, tool: str, method: str, key: str, values: dict[str, Any], items: int
) -> Row:
    reply = json.dumps({"items": [{"id": n} | _ISSUE for n in range(items)]}).encode()

    def answer(request: httpx.Request) -> httpx.Response:
        headers = {"content-type": "application/json"}
        return httpx.Response(200, headers=headers, stream=httpx.ByteStream(reply))

    transport = httpx.MockTransport(answer)
    client = httpx.AsyncClient(base_url=_BASE, headers=_HEADERS, transport=transport)
    http = import_module(".backends", package.__name__).Http(_BASE, client=client)
    chat = package.Toolbox(None, backends={"tracker": http}).conversation()
    with warnings.catch_warnings(action="ignore"):  # it would prefer an httpx2 client
        peer = fastmcp.FastMCP.from_openapi(_DOCUMENT, client=client)
    arguments = {"owner": "acme", "repo": "shop"} | values

    async def bare() -> Any:
        url = f"{_BASE}/repos/acme/shop/issues"
        return (await client.request(method, url, **{key: values})).json()

    async def repeat(call: Callable[[], Awaitable[Any]]) -> None:
        for _ in range(_CALLS):
            result = await call()
        assert "Slow search" in str(result), result

    contenders = (
        bare,
        lambda: chat.acall(tool, arguments),
        lambda: peer.call_tool(tool, arguments),
    )
    with asyncio.Runner() as runner:
        jobs = [lambda call=call: runner.run(repeat(call)) for call in contenders]
        base, ours, theirs = (each / _CALLS for each in fastest(*jobs, rounds=20))
    return Row(
        f"Added to httpx by `Http`, {method}, a reply of {len(reply):,} bytes",
        ours - base,
        "FastMCP `from_openapi`",
        theirs - base,
        f"httpx alone takes {base * 1e6:.0f} µs",
    )
