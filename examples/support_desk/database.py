"""The shop's SQLite database."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_TABLES = """
CREATE TABLE IF NOT EXISTS customers (
    email TEXT PRIMARY KEY COLLATE NOCASE, name TEXT NOT NULL, credit_cents INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS orders (
    order_no TEXT PRIMARY KEY, email TEXT NOT NULL REFERENCES customers,
    placed_on TEXT NOT NULL, status TEXT NOT NULL, delivered_at TEXT,
    total_cents INTEGER NOT NULL, refunded_cents INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, email TEXT NOT NULL REFERENCES customers);
CREATE TABLE IF NOT EXISTS refunds (
    order_no TEXT NOT NULL REFERENCES orders, cents INTEGER NOT NULL, reason TEXT, note TEXT
);
CREATE TABLE IF NOT EXISTS reports (
    id TEXT PRIMARY KEY, email TEXT NOT NULL REFERENCES customers, report TEXT, schedule TEXT
);
"""

_SAMPLE_DATA = """
INSERT OR IGNORE INTO customers VALUES
    ('customer@example.com', 'Sample Customer', 1500),
    ('other@example.com', 'Other Customer', 0);
INSERT OR IGNORE INTO orders VALUES
    ('SP-1024', 'customer@example.com', '2026-11-02', 'delivered', '2026-11-09T14:05:00Z', 4200, 0),
    ('SP-1025', 'customer@example.com', '2026-12-28', 'shipped', NULL, 1999, 0),
    ('SP-1026', 'customer@example.com', '2026-10-01', 'delivered', '2026-10-04T09:30:00Z', 800, 800),
    ('SP-2048', 'other@example.com', '2026-12-01', 'delivered', '2026-12-03T11:00:00Z', 12500, 0);
"""


class Database:
    """Handlers may run in worker threads, so one transaction runs at a time."""

    def __init__(self, path: str = ":memory:") -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(path, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript(_TABLES + _SAMPLE_DATA)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection
