"""Calling a server that may die, hang or forget its session.

A call is written once, as a coroutine that takes a `Wait`.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from time import monotonic
from typing import Any, TypeAlias

from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from ...runtime.calls.context import Context
from ...runtime.core.contract import Contract
from .session import NotConnectedError, Session

#: Returns when the future is done, or after that many seconds if that is not None.
Wait: TypeAlias = Callable[[futures.Future[Any], float | None], Awaitable[None]]


async def blocking(job: futures.Future[Any], seconds: float | None) -> None:
    futures.wait([job], seconds)


async def yielding(job: futures.Future[Any], seconds: float | None) -> None:
    """Unlike `asyncio.wrap_future`, it never cancels a job that others may wait for."""
    loop, done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed since
            loop.call_soon_threadsafe(done.set)

    job.add_done_callback(wake)
    timer = None if seconds is None else loop.call_later(seconds, done.set)
    try:
        await done.wait()
    finally:
        if timer:
            timer.cancel()


class Server:
    def __init__(self, connect: Callable[[], Session], timeout: float) -> None:
        self._connect, self._timeout = connect, timeout
        self._lock = threading.Lock()
        self.session: Session | None = None

    async def call(
        self,
        contract: Contract,
        arguments: dict[str, Any],
        ctx: Context[Any],
        wait: Wait,
    ) -> types.CallToolResult:
        assert contract.via
        tool, earlier = contract.via.target, self.session
        session = await self._opened(ctx, wait)
        try:
            return await self._send(session, tool, arguments, ctx, wait)
        except SessionNotFoundError:
            session.end()  # the server has forgotten it, and so ran nothing
        except ConnectionClosedError:
            # It may have died just before the call. Only a read can take that chance.
            if session.is_open or session is not earlier or contract.effect != "read":
                raise
        return await self._send(
            await self._opened(ctx, wait), tool, arguments, ctx, wait
        )

    async def _opened(self, ctx: Context[Any], wait: Wait) -> Session:
        with self._lock:
            if self.session is None or not self.session.is_open:
                self.session = self._connect()
            session = self.session
        if not session.opened.done():
            seconds = None if ctx.deadline is None else ctx.deadline - monotonic()
            await wait(session.opened, seconds)
        try:
            session.opened.result(0)
        except Exception as error:
            raise NotConnectedError from error
        return session

    async def _send(
        self,
        session: Session,
        tool: str,
        arguments: dict[str, Any],
        ctx: Context[Any],
        wait: Wait,
    ) -> types.CallToolResult:
        last_heard = monotonic()

        def report(done: float, total: float | None, message: str | None) -> None:
            nonlocal last_heard
            last_heard = monotonic()
            ctx.progress(done, total, message)

        answer = session.start(tool, arguments, report)
        try:
            while not answer.done():
                seconds = (ctx.deadline or last_heard + self._timeout) - monotonic()
                if seconds <= 0:
                    raise TimeoutError
                await wait(answer, seconds)
            return answer.result()
        finally:
            answer.cancel()

    def abandon(self) -> None:
        """The garbage collector calls this, from any thread, so it does not wait."""
        if self.session and self.session.is_open:
            self.session.end()
