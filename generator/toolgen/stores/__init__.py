"""Stores that several processes can share. A build copies those that the settings name."""

from ..runtime.calls.memory_store import MemoryStore
from ..runtime.calls.store import Claim, Note, Store
from .postgres import PostgresStore
from .sqlite import SqliteStore

__all__ = ["Claim", "MemoryStore", "Note", "PostgresStore", "SqliteStore", "Store"]
