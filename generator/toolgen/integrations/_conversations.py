"""Keeping one conversation for each of a framework's runs, threads or users."""

import threading
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from typing import Any

from ..runtime.calls.conversation import Conversation
from ..runtime.calls.keys import digest
from ..runtime.calls.matchable import matchable
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox

_MAX_CONVERSATIONS = 10_000
_RECEIPT = "toolgen"


class Conversations:
    """In the toolbox's store. Without one, in memory, which forgets the longest unused."""

    def __init__(self, box: BaseToolbox, kind: str) -> None:
        """`kind` keeps these apart from the others in the store."""
        self.box, self._kind = box, kind
        self._lock = threading.Lock()  # `lru_cache` alone may make two for one key
        self._kept = lru_cache(_MAX_CONVERSATIONS)(lambda key: box.conversation())

    def __getitem__(self, key: Hashable) -> Conversation:
        """A key is text, or a tuple of keys. None names nobody, and gets a new conversation."""
        if key is None:
            return self.box.conversation()
        if self.box.store is not None:
            # A digest, since logs show the id and the key may be a bearer token.
            return self.box.conversation(id=f"{self._kind}-{digest(key)[:32]}")
        with self._lock:
            return self._kept(key)


def with_context(chat: Conversation, context: Any) -> Conversation:
    """A context that the application gave its conversation goes before the framework's."""
    return chat.using(context=context) if chat.context is None else chat


def receipt(chat: Conversation, outcome: Outcome) -> dict[str, Any] | None:
    """What to store in the framework's history so that `recall` can restore `after`."""
    binding = chat.toolbox.binding(outcome.tool)
    if outcome.is_error or binding is None or binding.remembered is None:
        return None
    return {_RECEIPT: {"tool": outcome.tool, **matchable(chat, binding, outcome)}}


def recall(chat: Conversation, tool: str, stored: Iterable[object]) -> None:
    """Before a call of `tool`, remember what another process may have left in a history."""
    if not chat.toolbox.catalog.entries[tool].after:
        return
    for item in stored:
        if isinstance(item, Mapping) and (call := item.get(_RECEIPT)):
            chat.recall(call["tool"], call)
