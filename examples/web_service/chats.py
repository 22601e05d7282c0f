"""Each chat's history and paused run, in a file that all workers share."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any
from uuid import uuid4

import msgspec
from generated import AgentResult
from msgspec.structs import replace

#: For how long a run has its chat to itself, unless it ends sooner.
LEASE_SECONDS = 300

_TABLE = """
CREATE TABLE IF NOT EXISTS chats (
    id TEXT PRIMARY KEY, user TEXT NOT NULL, turn INTEGER NOT NULL, chat BLOB NOT NULL,
    busy_until REAL NOT NULL DEFAULT 0
)
"""


class Chat(msgspec.Struct, frozen=True):
    id: str
    user: str
    #: How many runs have ended.
    turn: int = 0
    stop_reason: str | None = None
    answer: str = ""
    pending: list[dict[str, Any]] = []
    messages: list[Any] = []
    #: The state of a paused run. It vouches for approvals, so no client ever sees it.
    paused: dict[str, Any] | None = None

    def after(self, result: AgentResult) -> "Chat":
        shown = ("call_id", "tool", "arguments")
        return replace(
            self,
            turn=self.turn + 1,
            stop_reason=result.stop_reason,
            answer=result.answer,
            pending=[{key: call[key] for key in shown} for call in result.pending],
            messages=result.messages,
            paused=result.state,
        )

    def failed(self, messages: list[Any]) -> "Chat":
        return Chat(self.id, self.user, self.turn + 1, "error", messages=messages)

    def for_client(self) -> dict[str, Any]:
        shown = ("id", "turn", "stop_reason", "answer", "pending")
        return {field: getattr(self, field) for field in shown}


class Chats:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._execute(_TABLE)

    def create(self, user: str) -> Chat:
        chat = Chat(uuid4().hex, user)
        query = "INSERT INTO chats (id, user, turn, chat) VALUES (?, ?, 0, ?)"
        self._execute(query, chat.id, user, msgspec.json.encode(chat))
        return chat

    def find(self, user: str, id: str) -> Chat | None:
        rows = self._execute(
            "SELECT chat FROM chats WHERE id = ? AND user = ?", id, user
        )
        return msgspec.json.decode(rows[0][0], type=Chat) if rows else None

    def lease(self, chat: Chat) -> bool:
        """False if another run has the chat, or has changed it since it was read."""
        query = "UPDATE chats SET busy_until = ? WHERE id = ? AND turn = ? AND busy_until < ? RETURNING 1"
        now = time.time()
        return bool(self._execute(query, now + LEASE_SECONDS, chat.id, chat.turn, now))

    def save(self, chat: Chat) -> None:
        """Ends the lease. A run that has outlasted its lease cannot undo a later one."""
        query = "UPDATE chats SET chat = ?, turn = ?, busy_until = 0 WHERE id = ? AND turn < ?"
        self._execute(query, msgspec.json.encode(chat), chat.turn, chat.id, chat.turn)

    def _execute(self, query: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
            return db.execute(query, values).fetchall()
