"""Standard input and output, kept for the protocol alone.

The SDK's own streams hand each read, write and flush to a worker thread, which takes
longer than the call. They also guard standard output only once the server is running.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import msgspec

from . import importing_for

with importing_for("mcp"):
    from anyio.abc import AsyncResource
    from mcp.shared.message import SessionMessage

#: How long calls may go on once the client has closed its end.
_GRACE_SECONDS = 10.0
#: A longer message could fill the pipe, and stop every call until the client reads it.
_MAX_DIRECT_BYTES = 4096


class _Params(msgspec.Struct, rename="camel"):
    request_id: int | str | None = None


class _Envelope(msgspec.Struct):
    """What says whether a message is owed an answer, or settles one."""

    id: int | str | None = None
    method: str | None = None
    params: _Params = msgspec.field(default_factory=_Params)


def _envelope(line: str) -> _Envelope:
    try:
        return msgspec.json.decode(line, type=_Envelope)
    except (msgspec.DecodeError, RecursionError):
        return _Envelope()  # the SDK reports it


class Wire(AsyncResource):
    """What the SDK's stdio transport uses of two async text files.

    It is also the server's write stream, which spares each answer a turn in a queue.
    """

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._unanswered: set[int | str | None] = set()
        self._turn = asyncio.Lock()
        self._writer = ThreadPoolExecutor(1, "toolgen-stdout")

    async def __aiter__(self) -> AsyncIterator[str]:
        loop = asyncio.get_running_loop()
        lines: asyncio.Queue[str] = asyncio.Queue()

        def read() -> None:
            try:
                with open(self._input, encoding="utf-8", errors="replace") as file:
                    for line in file:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
            finally:
                loop.call_soon_threadsafe(lines.put_nowait, "")

        threading.Thread(target=read, name="toolgen-stdin", daemon=True).start()
        while line := await lines.get():
            sent = _envelope(line)
            if sent.method == "notifications/cancelled":
                self._unanswered.discard(sent.params.request_id)
            elif sent.method and sent.id is not None:
                self._unanswered.add(sent.id)
            yield line
        # At the end of input the SDK cancels every call, even one just piped in.
        give_up = loop.time() + _GRACE_SECONDS
        while self._unanswered and loop.time() < give_up:
            await asyncio.sleep(0.01)

    async def write(self, text: str) -> None:
        data = text.encode()
        async with self._turn:
            if len(data) <= _MAX_DIRECT_BYTES:
                self._put(data)
            else:
                await asyncio.wrap_future(self._writer.submit(self._put, data))
        if not (written := _envelope(text)).method:
            self._unanswered.discard(written.id)

    def _put(self, data: bytes) -> None:
        with suppress(BrokenPipeError):  # the client has left, so its input ends too
            self._output.write(data)
            self._output.flush()

    async def flush(self) -> None:
        """`write` has done it."""

    async def send(self, outgoing: SessionMessage) -> None:
        text = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True)
        await self.write(f"{text}\n")

    async def aclose(self) -> None:
        """Standard output stays open for as long as the process lives."""


@cache
def claim_stdio() -> Wire:
    """From now on, what this process or its children print goes to standard error."""
    return Wire()
