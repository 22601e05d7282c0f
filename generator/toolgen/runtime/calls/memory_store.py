"""The store that needs no database, and serves one process."""

import threading
from collections import OrderedDict
from collections.abc import Collection
from datetime import timedelta
from time import time_ns

from .store import Claim, Note

MAX_CONVERSATIONS = 10_000
MAX_CLAIMS = 20_000
MAX_ANSWER_CHARACTERS = 2_000_000
#: A larger answer, such as one with an image, is kept apart so as not to push out the rest.
LARGE_ANSWER = 250_000
MAX_LARGE_ANSWER_CHARACTERS = 32_000_000


class _Answers:
    """The latest, up to a number of characters."""

    def __init__(self, most: int) -> None:
        self._by_key: OrderedDict[str, str] = OrderedDict()
        self._most, self._characters = most, 0

    def get(self, key: str) -> str:
        return self._by_key.get(key, "")

    def add(self, key: str, answer: str) -> None:
        if 0 < len(answer) <= self._most:
            self._by_key[key] = answer
            self._characters += len(answer)
        while self._characters > self._most:
            self.remove(next(iter(self._by_key)))

    def remove(self, key: str) -> None:
        self._characters -= len(self._by_key.pop(key, ""))


class MemoryStore:
    """Bounded: it forgets the conversations and finished claims that are oldest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: Each note and when it was added, by conversation, topic and key.
        self._notes: OrderedDict[str, dict[str, dict[str, tuple[Note, int]]]] = (
            OrderedDict()
        )
        #: When each call was made.
        self._running: dict[str, int] = {}
        #: When each call was made, and when it finished.
        self._finished: OrderedDict[str, tuple[int, int]] = OrderedDict()
        self._small = _Answers(MAX_ANSWER_CHARACTERS)
        self._large = _Answers(MAX_LARGE_ANSWER_CHARACTERS)
        #: When the newest of the forgotten calls was made.
        self._horizon = -1

    def notes(self, conversation: str, topic: str | None = None) -> list[Note]:
        with self._lock:
            if conversation not in self._notes:
                return []
            self._notes.move_to_end(conversation)
            topics = self._notes[conversation]
            chosen = topics.values() if topic is None else [topics.get(topic, {})]
            return [note for notes in chosen for note, _ in notes.values()]

    def add(self, conversation: str, note: Note) -> None:
        with self._lock:
            notes = self._notes.setdefault(conversation, {}).setdefault(note.topic, {})
            notes.pop(note.key, None)
            notes[note.key] = note, time_ns()
            self._notes.move_to_end(conversation)
            if len(self._notes) > MAX_CONVERSATIONS:
                self._notes.popitem(last=False)

    def remove(self, conversation: str, topic: str, keys: Collection[str]) -> None:
        with self._lock:
            notes = self._notes.get(conversation, {}).get(topic, {})
            for key in keys:
                notes.pop(key, None)

    def claim(self, key: str, made: int) -> Claim:
        with self._lock:
            before = self._find(key)
            if before.state == "free":
                if made <= self._horizon:
                    return Claim("too_old")
                self._running[key] = made
            return before

    def finish(self, key: str, answer: str) -> None:
        with self._lock:
            self._finished[key] = self._running.pop(key), time_ns()
            if len(self._finished) > MAX_CLAIMS:
                self._forget(next(iter(self._finished)))
            (self._large if len(answer) > LARGE_ANSWER else self._small).add(
                key, answer
            )

    def find(self, key: str) -> Claim:
        with self._lock:
            return self._find(key)

    def expire(self, older_than: timedelta) -> None:
        """Forget old notes and finished claims. A running claim is always kept."""
        cutoff = cutoff_for(older_than)
        with self._lock:
            for key in [
                k for k, (_, ended) in self._finished.items() if ended <= cutoff
            ]:
                self._forget(key)
            for notes in (
                n for topics in self._notes.values() for n in topics.values()
            ):
                for key in [k for k, (_, added) in notes.items() if added <= cutoff]:
                    del notes[key]

    def _find(self, key: str) -> Claim:
        if key in self._finished:
            return Claim("finished", self._small.get(key) or self._large.get(key))
        return Claim("running" if key in self._running else "free")

    def _forget(self, key: str) -> None:
        made, _ = self._finished.pop(key)
        self._horizon = max(self._horizon, made)
        self._small.remove(key)
        self._large.remove(key)


def cutoff_for(age: timedelta) -> int:
    """The Unix time, in nanoseconds, that long ago."""
    return max(time_ns() - age // timedelta(microseconds=1) * 1000, 0)
