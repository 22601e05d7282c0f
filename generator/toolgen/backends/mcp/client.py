"""A session through the SDK's client: with a URL, and on Windows with a child process."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeAlias

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from ...runtime.calls.threads import backends_loop
from ...runtime.core.jsontext import data_and_text, portable
from ..redaction import SENDING, Secrets
from .session import FAREWELL_SECONDS, MAX_MESSAGE_BYTES, OnProgress, Session

Transport: TypeAlias = AbstractAsyncContextManager[Any]

_REFUSALS = (401, 403, 429)


class RefusedError(httpx2.RequestError):
    """The server turned a request away. The SDK's error would not give the status."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


@asynccontextmanager
async def to_url(url: str, headers: Mapping[str, str]) -> AsyncIterator[Any]:
    hooks = {"response": [_raise_refusal]}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
        streamable_http_client(
            url,
            http_client=http,
            max_sse_event_size=MAX_MESSAGE_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


async def _raise_refusal(response: httpx2.Response) -> None:
    if response.status_code in _REFUSALS and response.request.method == "POST":
        raise RefusedError(response.status_code)


class ClientSession(Session):
    """Its coroutines run on the backends' own loop, which outlasts any caller's."""

    def __init__(
        self, transport: Callable[[], Transport], timeout: float, secrets: Secrets
    ) -> None:
        super().__init__()
        self._loop, self._secrets = backends_loop(), secrets
        self._ending = asyncio.Event()
        # Without callbacks, it refuses sampling, elicitation and roots. Results are
        # judged by the contract, not by what the server lists.
        self._client = Client(
            self._watched(transport), cache=None, validate_tool_results=False
        )
        self._holding = asyncio.run_coroutine_threadsafe(
            self._hold(timeout), self._loop
        )

    def start(
        self, tool: str, arguments: dict[str, Any], on_progress: OnProgress
    ) -> Future[types.CallToolResult]:
        async def report(
            progress: float, total: float | None, message: str | None
        ) -> None:
            on_progress(progress, total, message)

        # The SDK would write every `Decimal` as text.
        arguments = data_and_text(arguments, decimal=portable)[0]

        async def call() -> types.CallToolResult:
            SENDING.set(lambda: self._secrets)
            return await self._client.call_tool(
                tool, arguments, progress_callback=report
            )

        return asyncio.run_coroutine_threadsafe(call(), self._loop)

    def end(self) -> None:
        self._is_over = True
        self._loop.call_soon_threadsafe(self._ending.set)

    async def _hold(self, timeout: float) -> None:
        """The SDK's client has to be entered and left by one task."""
        SENDING.set(lambda: self._secrets)
        failure: BaseException = TimeoutError()
        scope = anyio.CancelScope(deadline=self._loop.time() + timeout)

        async def cut_short() -> None:
            await self._ending.wait()
            scope.deadline = self._loop.time() + FAREWELL_SECONDS

        cutting = asyncio.create_task(cut_short())
        try:
            with scope:
                async with self._client:
                    if not self._ending.is_set():
                        scope.deadline = math.inf
                    self.opened.set_result(None)
                    await self._ending.wait()
        except Exception as error:  # noqa: BLE001 - each waiting call gets it
            failure = error
        finally:
            cutting.cancel()
            self._finish(failure)

    @asynccontextmanager
    async def _watched(self, transport: Callable[[], Transport]) -> AsyncIterator[Any]:
        """The SDK does not tell of a server that goes away between two calls."""
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay(incoming: Any) -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for received in incoming:
                    await sender.send(received)
            self.end()

        async with (
            transport() as (incoming, outgoing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay, incoming)
            with receiver:
                yield receiver, outgoing
            tasks.cancel_scope.cancel()
