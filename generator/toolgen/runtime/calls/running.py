"""Calling the application's code, sync or async, from either kind of caller.

The logic of a call is written once, as a coroutine that takes an `Invoke`. With
`blocking` it never suspends, so `complete` can run it without an event loop.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from time import monotonic
from typing import Any, Protocol, TypeVar

from .threads import Job, shared_loop, start_job

_T = TypeVar("_T")


class DeadlineError(Exception):
    """The call took longer than its contract's `timeout_seconds`."""


class Callee:
    """One of the application's functions."""

    __slots__ = ("async_form", "function", "lane")

    def __init__(
        self,
        function: Callable[..., Any],
        lane: str,
        async_form: Callable[..., Awaitable[Any]] | None = None,
    ) -> None:
        """Sync functions of one `lane` share its worker threads."""
        self.function, self.lane = function, lane
        self.async_form = function if is_async(function) else async_form


def is_async(function: Callable[..., Any]) -> bool:
    return iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__)


class Invoke(Protocol):
    def __call__(
        self,
        callee: Callee,
        args: tuple[Any, ...],
        deadline: float | None = None,
        jobs: list[Job] | None = None,
        /,
    ) -> Awaitable[Any]:
        """A thread can outlast the wait for it, so its job is put into `jobs`."""
        ...


def nonblocking(
    callee: Callee,
    args: tuple[Any, ...],
    deadline: float | None = None,
    jobs: list[Job] | None = None,
    /,
) -> Awaitable[Any]:
    """A sync function runs in a worker thread, so that the loop stays free."""
    start = callee.async_form
    running = start(*args) if start else _in_thread(callee, args, jobs)
    return running if deadline is None else _until(deadline, running)


async def in_own_task(
    callee: Callee,
    args: tuple[Any, ...],
    deadline: float | None = None,
    jobs: list[Job] | None = None,
    /,
) -> Any:
    """Slower than `nonblocking`, but a function that cancels its task spares the caller's."""

    async def run() -> tuple[Any, BaseException | None]:
        try:
            return await nonblocking(callee, args, deadline, jobs), None
        except (SystemExit, KeyboardInterrupt) as error:  # a task's would stop the loop
            return None, error

    result, error = await asyncio.create_task(run())
    if error:
        raise error
    return result


async def blocking(
    callee: Callee,
    args: tuple[Any, ...],
    deadline: float | None = None,
    jobs: list[Job] | None = None,
    /,
) -> Any:
    """A sync function runs on the caller's thread, where nothing can interrupt it."""
    result = _guarded(callee.function, args)
    if not isawaitable(result):
        return result
    job = asyncio.run_coroutine_threadsafe(
        _alone(_until(deadline, result)), shared_loop()
    )
    try:
        return job.result()
    finally:
        job.cancel()  # if the caller was interrupted


def complete(coroutine: Coroutine[Any, Any, _T]) -> _T:
    """The result of a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: _T = finished.value
        return result
    raise AssertionError("a blocking call was suspended")


def is_interruption(error: BaseException) -> bool:
    """Whether the caller wants to stop. Anything else is a fault of the callee's."""
    if isinstance(error, asyncio.CancelledError):
        # Also raised by awaiting a task that someone else has cancelled.
        task = asyncio.current_task()
        return task is None or task.cancelling() > 0
    if isinstance(error, BaseExceptionGroup):
        return any(map(is_interruption, error.exceptions))
    return not isinstance(error, Exception | SystemExit)


def _guarded(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    try:
        return function(*args)
    except (
        StopIteration,
        asyncio.CancelledError,
    ) as error:  # no future can carry these
        raise RuntimeError(f"the function raised {type(error).__name__}") from error


async def _alone(running: Awaitable[_T]) -> _T:
    """For a task that has no caller on its loop, and so none that can have cancelled it."""
    try:
        return await running
    except asyncio.CancelledError as error:
        raise RuntimeError("the function raised CancelledError") from error


async def _in_thread(
    callee: Callee, args: tuple[Any, ...], jobs: list[Job] | None
) -> Any:
    job = start_job(callee.lane, partial(_guarded, callee.function, args))
    if jobs is not None:
        jobs.append(job)
    result = await asyncio.wrap_future(job)
    return await result if isawaitable(result) else result


async def _until(deadline: float | None, running: Awaitable[_T]) -> _T:
    limit = asyncio.timeout(None if deadline is None else deadline - monotonic())
    try:
        async with limit:
            return await running
    except TimeoutError as error:
        if limit.expired():
            raise DeadlineError from error
        raise
