"""What a conversation remembers: earlier results for `after`, and open approvals."""

import contextlib
import os
import re
import threading
from collections import deque
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal

import msgspec

from ..core.contract import Precondition
from ..core.jsontext import identity
from ..core.paths import values_at
from .pending import Pending

#: Per tool. The oldest results are forgotten first, and the newest never.
MAX_RESULTS = 1000
MAX_CHARACTERS = 1_000_000
MAX_PENDING = 1000
_MAX_SPENT = 100_000

_SPENT: dict[str, None] = {}
_SPENDING = threading.Lock()

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d")

#: The JSON text of each value in one result, by the `match` path that reads it.
_Result = dict[str, list[str]]


class _State(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    id: str
    #: By the name that all versions of a tool share.
    results: dict[str, list[_Result]]
    #: The seal of each call that awaits approval, by its token.
    pending: dict[str, str]


class _Results:
    """The distinct results of one tool, oldest first."""

    def __init__(self) -> None:
        self.held: dict[tuple[Any, ...], tuple[dict[str, frozenset[str]], int]] = {}
        self._characters = 0

    def add(self, result: _Result) -> None:
        values = {path: frozenset(texts) for path, texts in result.items()}
        key = tuple(values.items())
        size = sum(len(text) for texts in values.values() for text in texts)
        if self.held.pop(key, None) is None:
            self._characters += size
        self.held[key] = values, size
        while len(self.held) > MAX_RESULTS or (
            self._characters > MAX_CHARACTERS and len(self.held) > 1
        ):
            self._characters -= self.held.pop(next(iter(self.held)))[1]


class Successes:
    """The latest successful calls, so that `flag` can tell which tool it is about."""

    def __init__(self, *, from_the_start: bool) -> None:
        self._from_the_start = from_the_start
        self._calls: deque[tuple[str, str]] = deque(maxlen=MAX_RESULTS)
        self._marked: deque[str] = deque(maxlen=MAX_RESULTS)
        self._lock = threading.Lock()
        self.add = self._calls.append

    def tool_of(self, call_id: str) -> str | None:
        calls = dict(self._calls.copy())
        forgotten = not self._from_the_start or len(self._calls) == MAX_RESULTS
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


class Memory:
    """Safe under threads and tasks."""

    def __init__(self, state: Mapping[str, Any] | None = None) -> None:
        self._lock = threading.Lock()
        self._results: dict[str, _Results] = {}
        self._pending: dict[str, str] = {}
        self.successes = Successes(from_the_start=state is None)
        self.id = os.urandom(8).hex()
        if state is not None:
            self._restore(state)

    def _restore(self, state: Mapping[str, Any]) -> None:
        try:
            restored = msgspec.convert(state, _State)
        except msgspec.ValidationError as error:
            raise ValueError(
                f"This is not what `chat.state()` returned: {error}"
            ) from error
        self.id, self._pending = restored.id, restored.pending
        for family, results in restored.results.items():
            for result in results:
                self._results.setdefault(family, _Results()).add(result)

    def state(self) -> dict[str, Any]:
        with self._lock:
            results = {
                family: [
                    {path: sorted(texts) for path, texts in values.items()}
                    for values, _ in earlier.held.values()
                ]
                for family, earlier in self._results.items()
            }
            return msgspec.structs.asdict(
                _State(1, self.id, results, {**self._pending})
            )

    def remember(self, family: str, paths: Iterable[str], result: Any) -> None:
        found = {path: [*map(_comparable, values_at(result, path))] for path in paths}
        with self._lock:
            self._results.setdefault(family, _Results()).add(found)

    def satisfies(self, rule: Precondition, arguments: dict[str, Any]) -> bool:
        """Whether one earlier result holds every value that the arguments name."""
        wanted = [
            (field, {*map(_comparable, values_at(arguments, argument))})
            for argument, field in rule.match.items()
        ]
        with self._lock:
            earlier = self._results.get(rule.after or "")
            return earlier is not None and any(
                all(sent <= values.get(field, frozenset()) for field, sent in wanted)
                for values, _ in reversed(earlier.held.values())
            )

    def hold(self, pending: Pending) -> None:
        with self._lock:
            self._pending[pending.token] = pending.seal
            if len(self._pending) > MAX_PENDING:
                del self._pending[next(iter(self._pending))]

    def holds(self, pending: Pending) -> bool:
        """Whether the call awaits an answer here, and is unaltered."""
        return self._pending.get(pending.token) == pending.seal

    def release(self, key: str) -> None:
        with self._lock:
            self._pending.pop(key, None)

    def spend(self, key: str) -> bool:
        """True once for each call, whichever copy of the conversation asks."""
        self.release(key)
        with _SPENDING:
            is_first = key not in _SPENT
            _SPENT[key] = None
            if len(_SPENT) > _MAX_SPENT:
                del _SPENT[next(iter(_SPENT))]
        return is_first


def _comparable(value: Any) -> str:
    """One text for every way of writing a UUID or a date-time, whichever side has it."""
    if isinstance(value, str) and _UUID.fullmatch(value):
        value = value.lower()
    elif isinstance(value, str) and _DATE_TIME.match(value):
        with contextlib.suppress(ValueError):
            value = datetime.fromisoformat(value.upper())
    return identity(value)
