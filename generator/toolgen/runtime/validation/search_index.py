"""Ranking tools for a query, by BM25 over stemmed words, with SQLite's FTS5."""

import re
import sqlite3
import threading
from collections.abc import Container, Iterable
from itertools import islice

from ..core.contract import Contract
from ..schema.keywords import walk

#: What a word counts for in each part of a tool.
_WEIGHTS = {"name": 3, "purpose": 2, "keys": 1, "options": 1, "details": 0.5}
_RANKED = (
    "SELECT rowid FROM tools WHERE tools MATCH ? "
    f"ORDER BY bm25(tools, {', '.join(map(str, _WEIGHTS.values()))}), rowid"
)
#: Of each part of a schema that is indexed. BM25 holds its length against a tool.
_MAX_CHARACTERS = 2000
_MAX_DEPTH = 4
_MAX_WORDS = 64

#: Written without spaces, so each character is taken for a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD_BREAK = re.compile(
    rf"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{{2}})|(?=[{_UNSPACED}])|(?<=[{_UNSPACED}])"
)
_SEPARATOR = re.compile(r"[\s\x00-/:-@\[-`{-\x7f\ud800-\udfff]+")
#: They are in most tools or most requests, so they cost time and tell little.
_FILLER = frozenset(
    [
        "a",
        "an",
        "and",
        "are",
        "as",
        "at",
        "be",
        "by",
        "can",
        "could",
        "do",
        "does",
        "for",
        "from",
        "has",
        "have",
        "help",
        "how",
        "i",
        "if",
        "in",
        "is",
        "it",
        "its",
        "like",
        "me",
        "my",
        "need",
        "of",
        "on",
        "or",
        "our",
        "please",
        "some",
        "that",
        "the",
        "there",
        "these",
        "this",
        "those",
        "to",
        "want",
        "we",
        "what",
        "which",
        "will",
        "with",
        "would",
        "you",
    ]
)


class SearchIndex:
    """Safe under threads."""

    def __init__(self, contracts: Iterable[Contract]) -> None:
        self._names: list[str] = []
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(
            f"CREATE VIRTUAL TABLE tools USING fts5({', '.join(_WEIGHTS)}, content='', "
            "tokenize='porter unicode61 remove_diacritics 2')"
        )
        with self._database:
            for contract in contracts:
                self._names.append(contract.callable_name)
                parts = [_spaced(text) for text in _parts(contract)]
                self._database.execute(
                    "INSERT INTO tools VALUES (?, ?, ?, ?, ?)", parts
                )

    def best(self, query: str, among: Container[str], limit: int) -> list[str]:
        words = _SEPARATOR.split(_spaced(query[: _MAX_WORDS * 50]).lower())
        distinct = [*dict.fromkeys(filter(None, words))]
        telling = [word for word in distinct if word not in _FILLER] or distinct
        # In quotes, no word is an operator. A quote is a separator, and so in no word.
        match = " OR ".join(f'"{word}"' for word in telling[:_MAX_WORDS]) or '""'
        with self._lock:
            ranked = (
                self._names[n - 1] for (n,) in self._database.execute(_RANKED, [match])
            )
            found = [*islice(filter(among.__contains__, ranked), limit)]
        named = [query.strip()] if query.strip() in among else []
        return [*dict.fromkeys(named + found)][:limit]


def _spaced(text: str) -> str:
    return _WORD_BREAK.sub(" ", text)


def _parts(contract: Contract) -> list[str]:
    """In the order of `_WEIGHTS`."""
    shallow = [
        node for path, node in walk(contract.input_schema) if len(path) <= _MAX_DEPTH
    ]
    keys = (key for node in shallow for key in node.get("properties", ()))
    options = (str(value) for node in shallow for value in node.get("enum", ()))
    details = (str(node.get("description", "")) for node in shallow)
    purpose = (contract.description, contract.use_when or "", *contract.tags)
    return [
        f"{contract.name} {contract.title or ''}",
        *(
            " ".join(part)[:_MAX_CHARACTERS]
            for part in (purpose, keys, options, details)
        ),
    ]
