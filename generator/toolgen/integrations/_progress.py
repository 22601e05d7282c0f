"""Passing `ctx.progress`, from any thread, to a channel that has to be awaited."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import copy_context
from typing import TypeAlias

from ..runtime.calls.call import Call
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.endings import LOGGER

#: Takes `done`, `total` and `message`.
Send: TypeAlias = Callable[[float, float | None, str | None], Awaitable[object]]

#: If a handler reports faster than the channel sends, the oldest reports are dropped.
_MAX_WAITING = 100


class Relay:
    """For one request. Its reports are sent in order, and none after the block has ended."""

    def __init__(self, chat: Conversation, send: Send) -> None:
        self._chat = chat.using()  # a copy, since requests may share a conversation
        self._chat.on_progress = self._report
        self._send = send
        self._loop, self._context = asyncio.get_running_loop(), copy_context()
        self._waiting: deque[tuple[float, float | None, str | None]] = deque(
            maxlen=_MAX_WAITING
        )
        self._sender: asyncio.Task[None] | None = None
        self._is_open, self._is_woken = True, False

    async def __aenter__(self) -> Conversation:
        return self._chat

    async def __aexit__(self, error: object, *_: object) -> None:
        self._is_open = False
        if error is None:
            if self._sender:
                await self._sender
            await self._send_waiting()
        elif self._sender:
            self._sender.cancel()

    def _report(
        self, call: Call, done: float, total: float | None, message: str | None
    ) -> None:
        self._waiting.append((done, total, message))
        if self._is_open and not self._is_woken:
            self._is_woken = True
            with suppress(RuntimeError):  # a handler's thread can outlast the loop
                self._loop.call_soon_threadsafe(self._wake, context=self._context)

    def _wake(self) -> None:
        self._is_woken = False
        if self._is_open and (self._sender is None or self._sender.done()):
            self._sender = asyncio.create_task(self._send_while_open())

    async def _send_while_open(self) -> None:
        while self._is_open and self._waiting:
            await self._send_waiting()
            await asyncio.sleep(0)  # a channel that never waits would hold the loop

    async def _send_waiting(self) -> None:
        """Only those that wait now: a thread that has timed out may add more for ever."""
        for _ in range(len(self._waiting)):
            try:
                await self._send(*self._waiting.popleft())
            except Exception:  # noqa: BLE001 - the call matters more than its progress
                LOGGER.warning("progress could not be sent", exc_info=True)
