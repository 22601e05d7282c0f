"""What a store has to do. `generated.stores` has ones for SQLite and PostgreSQL."""

from collections.abc import Collection
from typing import Literal, NamedTuple, Protocol


class Note(NamedTuple):
    """Something that a conversation remembers: a result, or an open approval."""

    topic: str
    key: str
    text: str


class Claim(NamedTuple):
    """What a store knows of one call."""

    #: "too_old" is a call that may have run, but whose claim would be forgotten by now.
    state: Literal["free", "running", "finished", "too_old"]
    #: What `finish` was given. A store may drop it before it forgets the claim.
    answer: str = ""


class Store(Protocol):
    """Each method may be called from any thread, and raises if the store is down."""

    def notes(self, conversation: str, topic: str | None = None) -> list[Note]:
        """The notes on one topic or on all, oldest first."""
        ...

    def add(self, conversation: str, note: Note) -> None:
        """Make it the newest, in place of any note with its topic and key."""

    def remove(self, conversation: str, topic: str, keys: Collection[str]) -> None: ...

    def claim(self, key: str, made: int) -> Claim:
        """Atomically take a free call. Returns its claim as it was before.

        `made` is when the call was made, in Unix nanoseconds. A call made no later than
        any call that the store has forgotten is too old, and is not taken.
        """
        ...

    def finish(self, key: str, answer: str) -> None: ...

    def find(self, key: str) -> Claim:
        """The claim, without taking it. A call that is not known is free."""
        ...
