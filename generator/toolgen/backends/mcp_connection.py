"""One session with an MCP server, from its handshake to its end.

Everything here runs on the backends' own event loop, so it needs no lock.
"""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp import Client

from .mcp_transports import Transport

#: How long an HTTP server may take to hear that the session is over.
_FAREWELL_SECONDS = 2.0


class NotConnectedError(Exception):
    """The handshake failed, so nothing was sent. Its cause says why."""


class Connection:
    #: Those that have not finished closing.
    unfinished: "set[Connection]" = set()  # noqa: RUF012

    def __init__(self, transport: Transport, timeout: float) -> None:
        self.loop = asyncio.get_running_loop()
        self._client: Client | None = None
        self._failure: BaseException = TimeoutError()
        self._settled, self._over = asyncio.Event(), asyncio.Event()
        self._scope = anyio.CancelScope(deadline=self.loop.time() + timeout)
        self._task = self.loop.create_task(self._hold(transport))
        self.unfinished.add(self)

    @property
    def is_open(self) -> bool:
        """False also in a forked child, which has another loop."""
        return not self._over.is_set() and self.loop is asyncio.get_running_loop()

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise NotConnectedError from self._failure
        return self._client

    def end(self) -> None:
        self._over.set()
        grace = _FAREWELL_SECONDS if self._client else 0
        self._scope.deadline = self.loop.time() + grace

    async def close(self) -> None:
        """Returns once the server's processes are gone."""
        self.end()
        await asyncio.wait([self._task])

    async def _hold(self, transport: Transport) -> None:
        """The SDK's client has to be entered and left by one task."""
        # Without callbacks, it refuses sampling, elicitation and roots. Results are
        # judged by the contract, not by what the server lists.
        watched = self._watched(transport)
        client = Client(watched, cache=None, validate_tool_results=False)
        try:
            with self._scope:
                async with client:
                    self._client, self._scope.deadline = client, math.inf
                    self._settled.set()
                    await self._over.wait()
        except Exception as error:  # noqa: BLE001 - `client` raises it
            self._failure = error
        finally:
            self._over.set()
            self._settled.set()
            self.unfinished.discard(self)

    @asynccontextmanager
    async def _watched(self, transport: Transport) -> AsyncIterator[Any]:
        """The SDK does not tell of a server that dies between two calls."""
        sender, receiver = anyio.create_memory_object_stream[Any]()

        async def relay(incoming: Any) -> None:
            with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for received in incoming:
                    await sender.send(received)
            self._over.set()

        async with (
            transport as (incoming, outgoing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay, incoming)
            with receiver:
                yield receiver, outgoing
            tasks.cancel_scope.cancel()
