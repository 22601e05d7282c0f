"""What a backend implements. It is the second step of a call, and nothing else."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, ClassVar

from msgspec import Struct

from ..core.contract import Contract
from ..core.rejection import Problem
from ..core.via import Kind
from .context import Context


class Endpoint(Struct, frozen=True):
    """One tool on a backend.

    Each function gets the call's arguments as normalized JSON data. What the model left
    out is absent at any depth, even if the schema has a default for it. A number that
    a float would round is a `Decimal`.
    """

    #: Returns the result, or raises a `BackendError`. Like a handler, it may be async.
    call: Callable[[dict[str, Any], Context[Any]], object]
    #: Stands in for a sync `call` under an event loop, which otherwise takes a thread.
    acall: Callable[[dict[str, Any], Context[Any]], Awaitable[object]] | None = None
    #: Why valid arguments cannot be sent. It runs before approval, and has no effect.
    problems: Callable[[dict[str, Any]], Sequence[Problem]] | None = None


class Backend(ABC):
    #: The form of `via` that it runs.
    kind: ClassVar[Kind]

    @abstractmethod
    def endpoint(self, contract: Contract) -> Endpoint:
        """Asked for on a tool's first use in each toolbox. It must not wait or raise."""

    def lacks(self, target: str) -> str | None:
        """Why it cannot run a `Via.target`, if that is known when a toolbox is made."""
        return None

    def close(self) -> None:
        """Let go of connections and processes. It may be called more than once."""

    async def aclose(self) -> None:
        self.close()
