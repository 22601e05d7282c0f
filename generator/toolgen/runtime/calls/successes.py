"""The latest successful calls of a conversation, so that `flag` can name their tools."""

import threading
from collections import deque

_MAX_CALLS = 1000


class Successes:
    def __init__(self, *, from_the_start: bool) -> None:
        self._from_the_start = from_the_start
        #: The id and tool of each, to which a call appends its own.
        self.calls: deque[tuple[str, str]] = deque(maxlen=_MAX_CALLS)
        self._marked: deque[str] = deque(maxlen=_MAX_CALLS)
        self._lock = threading.Lock()

    def tool_of(self, call_id: str) -> str | None:
        calls = dict(self.calls.copy())
        forgotten = not self._from_the_start or len(self.calls) == _MAX_CALLS
        if call_id not in calls and not forgotten:
            raise ValueError(f"No call {call_id!r} has succeeded in this conversation.")
        return calls.get(call_id)

    def mark(self, call_id: str) -> bool:
        """False if the call was marked before."""
        with self._lock:
            if call_id in self._marked:
                return False
            self._marked.append(call_id)
            return True
