"""What a conversation remembers: results for `after`, open approvals, and claims."""

import asyncio
import contextlib
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import accumulate
from time import time_ns
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from ..core.contract import OF_ARGUMENTS, Precondition, Prerequisite
from ..core.jsontext import identity
from ..core.paths import values_at
from ..schema.decimals import decimal_in
from .call import Call
from .endings import LOGGER
from .keys import digest, made_at
from .memory_store import MemoryStore
from .pending import Pending
from .running import Invoke, blocking
from .store import Claim, Note, Store
from .threads import Job, start_job

#: For the results of each tool, and for the open approvals. The oldest are forgotten
#: first, and the newest never.
MAX_NOTES = 1000
MAX_CHARACTERS = 1_000_000

_LANE = "the store"
_APPROVALS = "approvals"
_RESULTS_OF = "results of "
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d")

#: The claims of every toolbox that was given no store.
_PROCESS_CLAIMS = MemoryStore()

_T = TypeVar("_T")
#: What `matchable` gives.
_Success: TypeAlias = Mapping[str, Any]
#: The JSON text of each value in one result, by the `match` path that reads it.
_Result: TypeAlias = dict[str, list[str]]


class StoreError(Exception):
    """The store is down. The cause has been logged."""


class _State(msgspec.Struct, forbid_unknown_fields=True):
    version: Literal[1]
    id: str
    #: By the name that all versions of a tool share.
    results: dict[str, list[_Result]]
    #: The seal of each call that awaits approval, by its token.
    pending: dict[str, str]


class Memory:
    """Safe under threads. A method may block on the store, so calls go through `ask`."""

    def __init__(
        self, store: Store | None, id: str | None, state: Mapping[str, Any] | None
    ) -> None:
        self.id = id or os.urandom(8).hex()
        self.has_store = store is not None
        self._blocks = store is not None and type(store) is not MemoryStore
        # A state is read beside the store and never copied in, so it rolls nothing back.
        self._own = MemoryStore()
        self._shared: list[Store] = [] if store is None else [store]
        self._notes = self._own if store is None else store
        self._claims = _PROCESS_CLAIMS if store is None else store
        if state is not None:
            self._restore(state, id)

    async def ask(
        self, invoke: Invoke, question: Callable[[], _T], jobs: list[Job] | None = None
    ) -> _T:
        """Run `question`, which uses the store, without blocking an event loop."""
        if invoke is blocking or not self._blocks:
            return _or_store_error(question)
        job = start_job(_LANE, partial(_or_store_error, question), must_run=True)
        if jobs is not None:
            jobs.append(job)
        answer: _T = await asyncio.wrap_future(job)
        return answer

    def tell(self, update: Callable[[], object]) -> None:
        """Like `ask`, for a caller that is being interrupted and cannot wait."""
        if self._blocks:
            start_job(_LANE, partial(_or_store_error, update), must_run=True)
        else:
            update()

    # State

    def _restore(self, state: Mapping[str, Any], id: str | None) -> None:
        try:
            restored = msgspec.convert(state, _State)
        except msgspec.ValidationError as error:
            message = f"This is not what `chat.state()` returned: {error}"
            raise ValueError(message) from error
        if id not in (None, restored.id):
            raise ValueError(f"This state is not that of the conversation {id!r}.")
        self.id = restored.id
        for family, results in restored.results.items():
            for result in results:
                self._own.add(self.id, _result_note(family, result))
        for token, seal in restored.pending.items():
            self._own.add(self.id, Note(_APPROVALS, token, seal))

    def state(self) -> dict[str, Any]:
        by_topic: dict[str, dict[str, Note]] = {}
        for note in self._read(None):
            by_topic.setdefault(note.topic, {})[note.key] = note
        kept = {topic: [*notes.values()] for topic, notes in by_topic.items()}
        kept = {topic: notes[_excess(notes) :] for topic, notes in kept.items()}
        pending = {note.key: note.text for note in kept.pop(_APPROVALS, ())}
        results = {
            topic.removeprefix(_RESULTS_OF): [json.loads(note.text) for note in notes]
            for topic, notes in kept.items()
        }
        return msgspec.structs.asdict(_State(1, self.id, results, pending))

    # Results

    def remember(self, family: str, paths: Iterable[str], call: _Success) -> None:
        self._add(self._notes, _result_note(family, _found(paths, call)))

    def recall(self, family: str, paths: Iterable[str], call: _Success) -> None:
        """Like a state, a call that was kept elsewhere is read beside the store."""
        self._add(self._own, _result_note(family, _found(paths, call)))

    def satisfies(
        self, rule: Precondition, family: str, arguments: dict[str, Any]
    ) -> bool:
        """Whether a call of the tool `family` meets its `after` in any of the ways."""
        return any(
            (earlier.tool == family and _is_first_page(earlier, arguments))
            or self._has_seen(earlier, arguments)
            for earlier in rule.prerequisites
        )

    def _has_seen(self, earlier: Prerequisite, arguments: dict[str, Any]) -> bool:
        """Whether one earlier call holds every value that the arguments name."""
        wanted = [
            (path, _holder_of(values_at(arguments, argument)))
            for argument, path in earlier.match.items()
        ]
        notes = self._read(f"{_RESULTS_OF}{earlier.tool}")
        return any(
            all(holds(result.get(path, [])) for path, holds in wanted)
            for result in (json.loads(note.text) for note in reversed(notes))
        )

    # Approvals

    def hold(self, pending: Pending) -> None:
        self._add(self._notes, Note(_APPROVALS, pending.token, pending.seal))

    def holds(self, pending: Pending) -> bool:
        """Whether the call awaits an answer here, and is unaltered."""
        return Note(_APPROVALS, pending.token, pending.seal) in self._read(_APPROVALS)

    def first_meaning(self, key: str, meaning: str) -> str:
        """What the contract meant when this call was first put up for approval."""
        for note in self._read(_APPROVALS):
            if note.key == key:
                return note.text
        self._add(self._notes, Note(_APPROVALS, key, meaning))
        return meaning

    def release(self, key: str) -> None:
        for store in (self._own, *self._shared):
            store.remove(self.id, _APPROVALS, [key])

    # Claims

    def claim(self, call: Call) -> Claim:
        before = self._claims.claim(
            call.key, made_at(call.key) if call.on_repeat else time_ns()
        )
        # From now on, a state may not carry the approval to a process that lacks the claim.
        self._own.remove(self.id, _APPROVALS, [call.key])
        return before

    def finish(self, call: Call, answer: str) -> None:
        self._claims.finish(call.key, answer)
        if call.on_repeat == "refuse":
            self.release(call.key)

    def find(self, key: str) -> Claim:
        return self._claims.find(key)

    def _read(self, topic: str | None) -> list[Note]:
        stores = (self._own, *self._shared)
        return [note for store in stores for note in store.notes(self.id, topic)]

    def _add(self, store: Store, note: Note) -> None:
        store.add(self.id, note)
        notes = store.notes(self.id, note.topic)
        if oldest := notes[: _excess(notes)]:
            store.remove(self.id, note.topic, [old.key for old in oldest])


def _or_store_error(question: Callable[[], _T]) -> _T:
    try:
        return question()
    except Exception as error:
        LOGGER.exception("the store failed")
        raise StoreError(f"The store failed with {type(error).__name__}.") from error


def _excess(notes: list[Note]) -> int:
    """How many of one topic's notes, oldest first, are past the limits."""
    sizes = accumulate(len(note.text) for note in reversed(notes[-MAX_NOTES:]))
    fitting = sum(size <= MAX_CHARACTERS for size in sizes)
    return max(len(notes) - max(fitting, 1), 0)


def _is_first_page(previous: Prerequisite, arguments: dict[str, Any]) -> bool:
    cursors = previous.from_result
    return bool(cursors) and not any(values_at(arguments, path) for path in cursors)


def _found(paths: Iterable[str], call: _Success) -> _Result:
    found = {}
    for path in paths:
        part = call.get("arguments" if path.startswith(OF_ARGUMENTS) else "result")
        values = values_at(part, path.removeprefix(OF_ARGUMENTS))
        found[path] = [*map(_comparable, values)]
    return found


def _result_note(family: str, result: _Result) -> Note:
    distinct = {path: sorted({*texts}) for path, texts in result.items()}
    text = json.dumps(distinct, ensure_ascii=False, separators=(",", ":"))
    return Note(_RESULTS_OF + family, digest(text)[:32], text)


def _holder_of(values: list[Any]) -> Callable[[list[str]], bool]:
    """Tells whether what was remembered of a field has all of `values`."""
    sent = {*map(_comparable, values)}
    if Decimal not in map(type, values):
        return sent.issubset
    return lambda texts: sent.issubset([*texts, *map(_as_number, texts)])


def _as_number(text: str) -> str:
    """A decimal matches by its value, also where a result has it as a string."""
    number = decimal_in(text.strip('"'))
    return text if number is None else identity(number)


def _comparable(value: Any) -> str:
    """One text for every way of writing a UUID or a date-time, whichever side has it."""
    if isinstance(value, str) and _UUID.fullmatch(value):
        value = value.lower()
    elif isinstance(value, str) and _DATE_TIME.match(value):
        with contextlib.suppress(ValueError):
            value = datetime.fromisoformat(value.upper())
    return identity(value)
