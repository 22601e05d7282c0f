"""A store in SQL that SQLite and PostgreSQL both take. Each statement commits by itself."""

import os
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import time_ns
from typing import Any, ClassVar

from ..runtime.calls.memory_store import cutoff_for
from ..runtime.calls.store import Claim, Note

FORMAT_VERSION = 1

#: Times are Unix nanoseconds. `horizon` is when the newest forgotten call was made.
TABLES = f"""
CREATE TABLE IF NOT EXISTS toolgen_store (
    version INTEGER PRIMARY KEY, horizon BIGINT NOT NULL
);
CREATE TABLE IF NOT EXISTS toolgen_notes (
    conversation TEXT NOT NULL, topic TEXT NOT NULL, key TEXT NOT NULL,
    text TEXT NOT NULL, added BIGINT NOT NULL,
    PRIMARY KEY (conversation, topic, key)
);
CREATE TABLE IF NOT EXISTS toolgen_claims (
    key TEXT PRIMARY KEY, made BIGINT NOT NULL, finished BIGINT, answer TEXT
);
INSERT INTO toolgen_store VALUES ({FORMAT_VERSION}, -1) ON CONFLICT DO NOTHING;
"""


class SqlStore(ABC):
    """One connection, which threads take in turn. It is opened again after a failure."""

    placeholder: ClassVar[str]

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._connection: Any = None
        _STORES.add(self)

    @abstractmethod
    def _connect(self) -> Any:
        """A connection that commits each statement, to a database that has the tables."""

    def notes(self, conversation: str, topic: str | None = None) -> list[Note]:
        of_topic, topics = ("", ()) if topic is None else ("AND topic = ?", (topic,))
        rows = self._run(
            "SELECT topic, key, text FROM toolgen_notes "
            f"WHERE conversation = ? {of_topic} ORDER BY added",
            conversation,
            *topics,
        )
        return [Note(*row) for row in rows]

    def add(self, conversation: str, note: Note) -> None:
        self._run(
            "INSERT INTO toolgen_notes VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (conversation, topic, key) "
            "DO UPDATE SET text = excluded.text, added = excluded.added",
            *(conversation, *note, time_ns()),
        )

    def remove(self, conversation: str, topic: str, keys: Collection[str]) -> None:
        if keys:
            self._run(
                "DELETE FROM toolgen_notes WHERE conversation = ? AND topic = ? "
                f"AND key IN ({', '.join('?' * len(keys))})",
                *(conversation, topic, *keys),
            )

    def claim(self, key: str, made: int) -> Claim:
        taken = self._run(
            "INSERT INTO toolgen_claims (key, made) VALUES (?, ?) "
            "ON CONFLICT DO NOTHING RETURNING key",
            *(key, made),
        )
        if not taken:
            before = self.find(key)
            return Claim("too_old") if before.state == "free" else before
        # Only now, or `expire` could forget an earlier claim between this and the insert.
        ((horizon,),) = self._run("SELECT horizon FROM toolgen_store")
        if made > horizon:
            return Claim("free")
        self._run("DELETE FROM toolgen_claims WHERE key = ?", key)
        return Claim("too_old")

    def finish(self, key: str, answer: str) -> None:
        self._run(
            "UPDATE toolgen_claims SET finished = ?, answer = ? WHERE key = ?",
            *(time_ns(), answer, key),
        )

    def find(self, key: str) -> Claim:
        for (answer,) in self._run(
            "SELECT answer FROM toolgen_claims WHERE key = ?", key
        ):
            return Claim("running") if answer is None else Claim("finished", answer)
        return Claim("free")

    def expire(self, older_than: timedelta) -> None:
        """Forget old notes and finished claims. A running claim is always kept."""
        cutoff = cutoff_for(older_than)
        old = "FROM toolgen_claims WHERE finished <= ?"
        ((newest,),) = self._run(f"SELECT max(made) {old}", cutoff)
        if newest is not None:
            # The horizon moves first, so that no claim is ever gone without it.
            self._run(
                "UPDATE toolgen_store SET horizon = ? WHERE horizon < ?", newest, newest
            )
            self._run(f"DELETE {old} AND made <= ?", cutoff, newest)
        self._run("DELETE FROM toolgen_notes WHERE added <= ?", cutoff)

    def close(self) -> None:
        """Give up the connection. Using the store again opens another."""
        with self._lock:
            self._disconnect()

    def _run(self, sql: str, *values: object) -> list[Any]:
        with self._connected() as connection:
            cursor = connection.execute(sql.replace("?", self.placeholder), values)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        if not self._lock.acquire(timeout=self._timeout):
            raise TimeoutError(f"The store has been busy for {self._timeout:g} s.")
        try:
            if self._connection is None:
                self._connection = self._connect()
                _check_version(self._connection)
            yield self._connection
        except BaseException:
            self._disconnect()
            raise
        finally:
            self._lock.release()

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()


def _check_version(connection: Any) -> None:
    (version,) = connection.execute("SELECT max(version) FROM toolgen_store").fetchone()
    if version != FORMAT_VERSION:
        raise ValueError(
            f"The store is in format {version}, and this package reads format "
            f"{FORMAT_VERSION}. Build it with a later toolgen."
        )


_STORES: weakref.WeakSet[SqlStore] = weakref.WeakSet()
_held_for_fork: list[SqlStore] = []


def _before_fork() -> None:
    """Neither database allows a connection to pass to a child."""
    for store in [*_STORES]:
        store._lock.acquire()
        _held_for_fork.append(store)
        store._disconnect()


def _after_fork() -> None:
    while _held_for_fork:
        _held_for_fork.pop()._lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
