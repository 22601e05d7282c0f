"""One session with an MCP server, from its handshake to its end."""

import atexit
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeAlias

from mcp import types

OnProgress: TypeAlias = Callable[[float, float | None, str | None], None]

#: Of one message. The SDK's own limit is 1 MB, which one image can pass.
MAX_MESSAGE_BYTES = 64 * 2**20
#: How long a server has to end by itself, or to hear that the session is over.
FAREWELL_SECONDS = 2.0

_unfinished: set["Session"] = set()


class NotConnectedError(Exception):
    """The handshake failed, so nothing was sent. Its cause says why."""


class Session(ABC):
    """It opens in the background. Any thread may use it, and only `close` waits."""

    def __init__(self) -> None:
        #: Done once the handshake is over. It fails with what stood in its way.
        self.opened: Future[None] = Future()
        self._is_over = False
        self._finished = threading.Event()
        _unfinished.add(self)

    @property
    def is_open(self) -> bool:
        """Also while it is still opening. Never in a forked child."""
        return not self._is_over and self in _unfinished

    @abstractmethod
    def start(
        self, tool: str, arguments: dict[str, Any], on_progress: OnProgress
    ) -> Future[types.CallToolResult]:
        """Send a call. Cancelling the future tells the server."""

    @abstractmethod
    def end(self) -> None:
        """Begin to close. It sets `_is_over` at once."""

    def close(self) -> None:
        """Returns once the server's processes are gone."""
        if self in _unfinished:
            self.end()
            self._finished.wait()

    def _finish(self, failure: BaseException) -> None:
        self._is_over = True
        if not self.opened.done():
            self.opened.set_exception(failure)
        _unfinished.discard(self)
        self._finished.set()


@atexit.register
def _close_all() -> None:
    sessions = [*_unfinished]
    for session in sessions:
        session.end()
    for session in sessions:
        session.close()


if hasattr(os, "register_at_fork"):  # the servers stay the parent's
    os.register_at_fork(after_in_child=_unfinished.clear)
