"""The toolbox, from which every conversation starts."""

from collections.abc import Iterable, Mapping
from contextlib import AsyncExitStack, ExitStack
from typing import Any, Generic, Self

from .bound_tools import BoundTools
from .conversation import Conversation
from .generics import Context_contra

_MAX_ID = 200


class BaseToolbox(BoundTools, Generic[Context_contra]):
    """Each generated package has a `Toolbox` that sets `catalog`."""

    def conversation(
        self,
        context: Any = None,
        *,
        id: str | None = None,
        state: Mapping[str, Any] | None = None,
        only: Iterable[str] | None = None,
    ) -> Conversation:
        """A new conversation, or the one that has `id` or that `state` was taken from.

        Whoever can choose an `id` can use that conversation's results and approvals.
        `only` is not stored with it: give it again each time, like `context`.
        """
        if id is not None and self.store is None:
            raise ValueError(
                "A conversation with an `id` lives in a store. Give the toolbox one, as in "
                '`Toolbox(..., store=SqliteStore("tools.db"))`.'
            )
        if id is not None and not (
            isinstance(id, str) and id.isprintable() and 0 < len(id) <= _MAX_ID
        ):
            raise ValueError(
                f"An `id` is one line of text, of 1 to {_MAX_ID} characters."
            )
        toolbox = self if only is None else self.narrowed(only)
        return Conversation(toolbox, context, id, state)

    def close(self) -> None:
        """Close every backend, even if one of them raises."""
        with ExitStack() as closing:
            for backend in self.backends.values():
                closing.callback(backend.close)

    async def aclose(self) -> None:
        async with AsyncExitStack() as closing:
            for backend in self.backends.values():
                closing.push_async_callback(backend.aclose)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
