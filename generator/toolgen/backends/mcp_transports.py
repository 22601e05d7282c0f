"""The two ways to an MCP server: a child process, and Streamable HTTP."""

import os
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias, cast

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

Transport: TypeAlias = AbstractAsyncContextManager[Any]

_KEEPER = Path(__file__).with_name("mcp_keeper.py")
#: The SDK's own limit is 1 MB, which one image can pass.
_MAX_EVENT_BYTES = 64 * 2**20
_REFUSALS = (401, 403, 429)


class RefusedError(httpx2.RequestError):
    """The server turned a request away. The SDK's error would not give the status."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


def to_process(
    command: Sequence[str], env: Mapping[str, str], cwd: str | None
) -> Transport:
    # On Windows, the SDK has the system end the server together with this process.
    if sys.platform != "win32":
        keeper = [sys.executable, "-I", "-S", str(_KEEPER), str(os.getpid())]
        command = [*keeper, *command]
    server = StdioServerParameters(
        command=command[0], args=[*command[1:]], env={**env}, cwd=cwd
    )
    # `sys.stderr` may have been replaced by something that a process cannot write to.
    return stdio_client(server, cast(TextIO, sys.__stderr__))


@asynccontextmanager
async def to_url(url: str, headers: Mapping[str, str]) -> AsyncIterator[Any]:
    hooks = {"response": [_raise_refusal]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
        streamable_http_client(
            url,
            http_client=http,
            max_sse_event_size=_MAX_EVENT_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


async def _raise_refusal(response: httpx2.Response) -> None:
    if response.status_code in _REFUSALS and response.request.method == "POST":
        raise RefusedError(response.status_code)
