"""The tool listing of a running MCP server, as a source to import from."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from toolgen.findings import CannotRunError, printable
from toolgen.sources.documents import Document

#: What findings call the listing. The server's address may hold a secret.
_LISTING = "tools-list.json"


def listing_from_command(command: Sequence[str], timeout: float) -> Document:
    """Start a stdio server, in this environment as a shell would, and stop it again."""
    program, *arguments = command
    server = StdioServerParameters(command=program, args=arguments, env={**os.environ})
    return _listing(stdio_client(server), program, timeout)


def listing_from_url(url: str, headers: Mapping[str, str], timeout: float) -> Document:
    refusals: list[str] = []

    async def note_refusal(response: httpx2.Response) -> None:
        if response.is_error:
            refusals.append(f"HTTP {response.status_code} {response.reason_phrase}")

    @asynccontextmanager
    async def transport() -> AsyncIterator[Any]:
        hooks = {"response": [note_refusal]}
        async with (
            httpx2.AsyncClient(
                headers=headers, timeout=None, event_hooks=hooks
            ) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    try:
        return _listing(transport(), "the server", timeout)
    except CannotRunError as error:
        if refusals:  # the SDK's error does not give the status
            raise CannotRunError(f"{error} ({refusals[-1]})") from error
        raise


def _listing(transport: Any, server: str, timeout: float) -> Document:
    try:
        tools = asyncio.run(asyncio.wait_for(_all_pages(transport), timeout))
    except TimeoutError as error:
        raise CannotRunError(
            f"Cannot list the tools of {server} within {timeout:g} s. "
            "Check that it is an MCP server, or raise --timeout."
        ) from error
    except Exception as error:
        cause = printable(_cause(error))
        raise CannotRunError(f"Cannot list the tools of {server}: {cause}") from error
    # One to a line, so that a finding's line is the tool's place in the listing.
    lines = ",\n".join(json.dumps(tool) for tool in tools)
    return Document(_LISTING, f"[{lines}]")


async def _all_pages(transport: Any) -> list[Any]:
    tools: list[Any] = []
    cursor = None
    seen: set[str | None] = set()
    async with Client(_diverting_tools(transport, tools), cache=None) as client:
        while cursor not in seen:
            seen.add(cursor)
            page = await client.list_tools(cursor=cursor)
            if (cursor := page.next_cursor) is None:
                return tools
    raise ValueError("its pages go round in a circle")


@asynccontextmanager
async def _diverting_tools(transport: Any, tools: list[Any]) -> AsyncIterator[Any]:
    """Move each page's tools into `tools`. The SDK would refuse the page for one odd tool."""
    sender, receiver = anyio.create_memory_object_stream[Any]()

    async def relay(incoming: Any) -> None:
        with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for received in incoming:
                match getattr(getattr(received, "message", None), "result", None):
                    case {"tools": list(listed)}:
                        tools.extend(listed)
                        listed.clear()
                await sender.send(received)

    async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(relay, incoming)
        with receiver:
            yield receiver, outgoing
        tasks.cancel_scope.cancel()


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
