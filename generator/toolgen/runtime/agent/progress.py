"""Running a step's calls while passing on their progress as it comes."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from ..calls.call import Call
from ..calls.running import Invoke, blocking, complete
from ..calls.scope import Scope
from ..calls.threads import start_job
from .events import ProgressEvent

_Work = Coroutine[Any, Any, None]


def progress_of(
    work: _Work, scope: Scope, invoke: Invoke
) -> AsyncGenerator[ProgressEvent, None]:
    """Ends when `work` has. Closing it cancels the work or, if that cannot be, waits for it."""
    return (_beside_a_thread if invoke is blocking else _beside_a_task)(work, scope)


async def _beside_a_thread(
    work: _Work, scope: Scope
) -> AsyncGenerator[ProgressEvent, None]:
    events: SimpleQueue[ProgressEvent | None] = SimpleQueue()
    scope.on_progress = partial(_report, events.put)
    job = start_job("streamed calls", partial(complete, work), must_run=True)
    job.add_done_callback(lambda _: events.put(None))
    try:
        while event := events.get():
            yield event
    finally:
        job.result()


async def _beside_a_task(
    work: _Work, scope: Scope
) -> AsyncGenerator[ProgressEvent, None]:
    events: asyncio.Queue[ProgressEvent | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def put(event: ProgressEvent | None) -> None:
        with suppress(RuntimeError):  # a handler's thread can outlast the loop
            loop.call_soon_threadsafe(events.put_nowait, event)

    scope.on_progress = partial(_report, put)
    task = asyncio.create_task(work)
    task.add_done_callback(lambda _: put(None))
    try:
        while event := await events.get():
            yield event
    finally:
        task.cancel()
        # So that the call has its own outcome before the run answers for it.
        await asyncio.wait([task])
    task.result()


def _report(
    put: Callable[[ProgressEvent], None],
    call: Call,
    done: float,
    total: float | None,
    message: str | None,
) -> None:
    put(ProgressEvent(call.tool, call.call_id, done, total, message))
