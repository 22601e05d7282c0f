"""Running the writes of one reply in order, although LangGraph starts them together.

A write waits only for earlier ones, and only briefly for one that has not started.
So it cannot wait for ever on a call that the graph holds back or never sends.
"""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import suppress
from typing import Any, TypeAlias

from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt

from ..runtime.calls.endings import AFTER_A_TIMEOUT, Failure, not_run
from ..runtime.calls.outcome import Outcome
from ._calls import holds_back

#: How long an earlier write has to start, once a later one is waiting for it.
START_SECONDS = 2.0

_OVERTAKEN = not_run(
    "it started so late that a later call in this reply had gone ahead",
    "Check what that call did before you send this one again.",
)


#: What a write leaves for the later ones: a reason not to run, or the question it asked.
#: Never an exception, whose traceback would keep the whole run in memory.
_Aftermath: TypeAlias = Failure | Sequence[Interrupt] | None


class _Write:
    def __init__(self) -> None:
        self.task = ""
        #: False if a later write gave up waiting.
        self.started: Future[bool] = Future()
        self.ended: Future[_Aftermath] = Future()
        for future in (self.started, self.ended):
            future.set_running_or_notify_cancel()  # so that no waiter can cancel it


class Queue:
    """The writes of one reply, by their places in it."""

    def __init__(self) -> None:
        self._writes: defaultdict[int, _Write] = defaultdict(_Write)
        self._lock = threading.Lock()

    def join(self, place: int, writes: list[int], task: str) -> "Turn":
        with self._lock:
            if self._writes[place].ended.done():  # the graph is trying it again
                del self._writes[place]
            own = self._writes[place]
            own.task = task
            _settle(own.started, True)
            return Turn(own, [self._writes[n] for n in writes if n < place])


class Turn:
    """A context in which one call runs. Without arguments, one that waits for nothing."""

    def __init__(
        self, own: _Write | None = None, earlier: Sequence[_Write] = ()
    ) -> None:
        self._own, self._earlier = own, earlier

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, trace: object
    ) -> None:
        if isinstance(error, GraphInterrupt):
            self._leave(error.args[0])
        else:
            self._leave(
                AFTER_A_TIMEOUT if isinstance(error, asyncio.CancelledError) else None
            )

    def end(self, outcome: Outcome) -> None:
        self._leave(holds_back(outcome))

    def _leave(self, aftermath: _Aftermath) -> None:
        if self._own:
            _settle(self._own.ended, aftermath)

    def wait(self) -> Failure | None:
        """Once the earlier writes are over: why this one may not run, if it may not."""
        for future, seconds in self._waits():
            wait([future], seconds)
        return self._obstacle()

    async def wait_async(self) -> Failure | None:
        for future, seconds in self._waits():
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.wrap_future(future), seconds)
        return self._obstacle()

    def _waits(self) -> Iterator[tuple[Future[Any], float | None]]:
        for write in self._earlier:
            yield write.started, START_SECONDS
            _settle(write.started, False)
            if write.started.result():
                yield write.ended, None

    def _obstacle(self) -> Failure | None:
        if self._own is None:
            return None
        if not self._own.started.result():
            return _OVERTAKEN
        for write in self._earlier:
            left = write.ended.result() if write.started.result() else None
            if isinstance(left, Failure):
                return left
            if left is not None:
                # Pause too, without a second question. A task reports only one exception.
                raise GraphInterrupt(left if write.task == self._own.task else ())
        return None


def _settle(future: Future[Any], result: object) -> None:
    """The first result stands."""
    with suppress(InvalidStateError):
        future.set_result(result)
