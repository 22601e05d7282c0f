"""Standard input and output, kept for the protocol alone.

The SDK's own streams hand each read, write and flush to a worker thread, which takes
longer than the call. They also guard standard output only once the server is running.
"""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from functools import cache


class Wire:
    """What the SDK's stdio transport uses of two async text files."""

    def __init__(self) -> None:
        self._input, self._output = os.dup(0), os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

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
            yield line

    async def write(self, text: str) -> None:
        self._output.write(text.encode())

    async def flush(self) -> None:
        self._output.flush()


@cache
def claim_stdio() -> Wire:
    """From now on, what this process or its children print goes to standard error."""
    return Wire()
