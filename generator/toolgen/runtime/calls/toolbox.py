"""The toolbox, from which every conversation starts."""

from collections.abc import Mapping
from typing import Any

from .bound_tools import BoundTools
from .conversation import Conversation


class BaseToolbox(BoundTools):
    """Each generated package has a `Toolbox` that sets `catalog`."""

    def conversation(
        self, context: Any = None, *, state: Mapping[str, Any] | None = None
    ) -> Conversation:
        """A new conversation, or the one that `state` was taken from."""
        return Conversation(self, context, state)
