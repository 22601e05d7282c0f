"""Worker threads, and the event loop on which sync callers run async functions.

The standard pools will not do. They are joined at exit, so one hung call would keep the
process alive, and they stop working in a forked child.
"""

import asyncio
import atexit
import contextvars
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeAlias

Job: TypeAlias = Future[Any]

#: For each lane. Further jobs wait, and hold up no other lane.
MAX_THREADS = 256
_IDLE_SECONDS = 30.0
#: How long the process waits, when it exits, for the jobs that are still running.
_EXIT_SECONDS = 2.0


class _Lane:
    def __init__(self, name: str) -> None:
        self._name = name
        self._queue: deque[Callable[[], None]] = deque()
        self._has_work = threading.Condition()
        self._threads = self._idle = 0

    def put(self, work: Callable[[], None]) -> None:
        with self._has_work:
            if len(self._queue) >= self._idle and self._threads < MAX_THREADS:
                _start_thread(self._name, self._serve)
                self._threads += 1
            self._queue.append(work)
            self._has_work.notify()

    def _serve(self) -> None:
        while work := self._take():
            work()

    def _take(self) -> Callable[[], None] | None:
        with self._has_work:
            self._idle += 1
            self._has_work.wait_for(lambda: self._queue, _IDLE_SECONDS)
            self._idle -= 1
            if self._queue:
                return self._queue.popleft()
            self._threads -= 1
            return None


_lanes: dict[str, _Lane] = {}
_unfinished: set[Job] = set()
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_this_thread = threading.local()


def start_job(lane: str, function: Callable[[], Any], *, must_run: bool = False) -> Job:
    """Run `function` in a worker thread. Unless it `must_run`, a waiting job can be cancelled."""
    job: Job = Future()
    over: Job = Future()  # unlike `job`, not done until the job's callbacks are
    context = contextvars.copy_context()
    if must_run:
        job.set_running_or_notify_cancel()

    def work() -> None:
        if must_run or job.set_running_or_notify_cancel():
            context.run(_fulfil, job, function)
        _unfinished.discard(over)
        over.set_result(None)

    _unfinished.add(over)
    (_lanes.get(lane) or _lanes.setdefault(lane, _Lane(lane))).put(work)
    return job


def _fulfil(job: Job, function: Callable[[], Any]) -> None:
    try:
        result = function()
    except BaseException as error:  # noqa: BLE001 - whoever waits for the job gets it
        job.set_exception(error)
    else:
        job.set_result(result)


def shared_loop() -> asyncio.AbstractEventLoop:
    """It outlasts each call, so a client that a handler keeps goes on working.

    A handler on that loop may itself make a sync call, which blocks the loop. Such a
    call gets the next one.
    """
    return _loop_at(getattr(_this_thread, "depth", 0))


def backends_loop() -> asyncio.AbstractEventLoop:
    """For connections. No handler runs on it, so none can block it."""
    return _loop_at(-1)


def _loop_at(depth: int) -> asyncio.AbstractEventLoop:
    if depth not in _loops:
        loop = asyncio.new_event_loop()
        if _loops.setdefault(depth, loop) is loop:
            _start_thread("loop", lambda: _run_forever(loop, depth + 1))
        else:
            loop.close()
    return _loops[depth]


def _run_forever(loop: asyncio.AbstractEventLoop, depth: int) -> None:
    _this_thread.depth = depth
    while True:
        # A task that raises either of these also stops its loop.
        with suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def _start_thread(name: str, target: Callable[[], None]) -> None:
    threading.Thread(target=target, name=f"toolgen-{name}", daemon=True).start()


def _forget_the_parents_threads() -> None:
    _lanes.clear()
    _unfinished.clear()
    _loops.clear()


atexit.register(lambda: wait([*_unfinished], _EXIT_SECONDS))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents_threads)
