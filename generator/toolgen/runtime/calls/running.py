"""Calling the application's code, sync or async, from either kind of caller.

The logic of a call is written once, as a coroutine that takes an `Invoke`. With
`blocking` it never suspends, so `complete` can run it without an event loop.
"""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from inspect import isawaitable, iscoroutinefunction
from time import monotonic
from typing import Any, Protocol, TypeVar

_T = TypeVar("_T")

# Not the loop's own pool, which is small and which a closing loop waits for.
_THREADS = ThreadPoolExecutor(max_workers=256, thread_name_prefix="toolgen")


class DeadlineError(Exception):
    """The call took longer than its contract's `timeout_seconds`."""


class Callee:
    """One of the application's functions."""

    __slots__ = ("function", "is_async")

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.is_async = iscoroutinefunction(function) or iscoroutinefunction(
            type(function).__call__
        )


class Invoke(Protocol):
    def __call__(
        self, callee: Callee, deadline: float | None, /, *args: Any
    ) -> Awaitable[Any]: ...


def nonblocking(
    callee: Callee, deadline: float | None, /, *args: Any
) -> Awaitable[Any]:
    """A sync function runs in a worker thread, so that the loop stays free."""
    running = (
        callee.function(*args) if callee.is_async else _in_thread(callee.function, args)
    )
    return running if deadline is None else _until(deadline, running)


async def blocking(callee: Callee, deadline: float | None, /, *args: Any) -> Any:
    """A sync function runs on the caller's thread, where nothing can interrupt it."""
    result = callee.function(*args)
    if not isawaitable(result):
        return _on_time(result, deadline)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        run = contextvars.copy_context().run
        return _THREADS.submit(run, _in_new_loop, _until(deadline, result)).result()
    return _in_new_loop(_until(deadline, result))


def _in_new_loop(running: Coroutine[Any, Any, _T]) -> _T:
    try:
        return asyncio.run(running)
    except asyncio.CancelledError as error:  # no caller can have cancelled it
        raise RuntimeError("the function raised CancelledError") from error


def complete(coroutine: Coroutine[Any, Any, _T]) -> _T:
    """The result of a coroutine that never suspends."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: _T = finished.value
        return result
    raise AssertionError("a blocking call was suspended")


async def _in_thread(function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    def run() -> Any:
        try:
            return function(*args)
        except StopIteration as error:  # a future cannot carry it, and would never end
            raise RuntimeError("the function raised StopIteration") from error

    context = contextvars.copy_context()
    result = await asyncio.get_running_loop().run_in_executor(
        _THREADS, context.run, run
    )
    return await result if isawaitable(result) else result


async def _until(deadline: float | None, running: Awaitable[_T]) -> _T:
    limit = asyncio.timeout(None if deadline is None else deadline - monotonic())
    try:
        async with limit:
            return _on_time(await running, deadline)
    except TimeoutError as error:
        if limit.expired():
            raise DeadlineError from error
        raise


def _on_time(result: _T, deadline: float | None) -> _T:
    if deadline is not None and monotonic() > deadline:
        raise DeadlineError("it finished after its deadline")
    return result
