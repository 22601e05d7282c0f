"""A store in one file, for the processes of one machine."""

import os
import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from ._sql import TABLES, SqlStore

_IS_READY = "SELECT 1 FROM sqlite_master WHERE name = 'toolgen_store'"


class SqliteStore(SqlStore):
    """The file has to be on a local disk. A new one is readable by its owner alone."""

    placeholder = "?"

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 10.0) -> None:
        """After `timeout` seconds of waiting for other writers, the store counts as down."""
        if os.fspath(path) in ("", ":memory:"):
            raise ValueError(
                "SqliteStore needs a file. For one process, use MemoryStore."
            )
        super().__init__(timeout)
        self.path = Path(path).absolute()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        try:
            self.find("")  # a file that is no store is better found now than in a call
        except sqlite3.Error as error:
            raise ValueError(
                f"{self.path} cannot be used as a store: {error}"
            ) from error

    def __repr__(self) -> str:
        return f"SqliteStore({str(self.path)!r})"

    def _connect(self) -> sqlite3.Connection:
        # With `mode=rw`, a file that was deleted is a failure and not a new, empty store.
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            self._timeout,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        # A claim has to be on the disk before its call runs.
        connection.execute("PRAGMA synchronous = FULL")
        if not connection.execute(_IS_READY).fetchone():
            self._use_write_ahead_log(connection)
            connection.executescript(f"BEGIN IMMEDIATE; {TABLES} COMMIT;")
        return connection

    def _use_write_ahead_log(self, connection: sqlite3.Connection) -> None:
        """Of processes that start together, SQLite lets one switch and fails the others."""
        give_up = time.monotonic() + self._timeout
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if (
                    error.sqlite_errorcode != sqlite3.SQLITE_BUSY
                    or time.monotonic() > give_up
                ):
                    raise
                time.sleep(0.01)
