"""A model's reply, in the same terms for every provider."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from ..core.wording import bounded

Message: TypeAlias = dict[str, Any]

#: Only the calls of a "finished" reply may run. The others:
#: "cut_off": it hit a limit or a filter, and the model may try again.
#: "refused": the model declined, and is not to be asked again.
#: "paused": the provider expects the turn back, so that it can go on with it.
#: "malformed": the model failed to write a call, which asking again tends to cure.
Ending: TypeAlias = Literal["finished", "cut_off", "refused", "paused", "malformed"]


class ReplyError(ValueError):
    """What came back is an error, or is not a whole reply."""


class Request(NamedTuple):
    """One call as it stands in a reply. Nothing about it has been checked."""

    id: str | None
    name: Any
    arguments: Any
    #: The reply itself shows that it is to a tool that is not ours.
    is_foreign: bool = False
    #: The provider's word for it, if it is not a call to a function.
    kind: str | None = None
    #: The provider's own set of tools that it is to, which its answer has to name.
    toolset: str | None = None

    @property
    def takes_text(self) -> bool:
        """Whether a text can answer it. Other kinds need an item of their own."""
        return self.kind in (None, "custom", "custom_tool_call")


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    calls: list[Request]
    ending: Ending
    text: str = ""
    #: The model's turn, to go back into the history.
    turn: list[Message] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: The options by which the next request finds what the server has kept.
    carried: dict[str, Any] = field(default_factory=dict)
    #: The provider's message, if it says that it failed.
    error: str | None = None


def ending_of(reason: object, known: Mapping[str, Ending]) -> Ending:
    ending = known.get(str(reason).lower())
    if ending is None:
        message = "the stop reason %r is not known, so the reply counts as cut off"
        logging.getLogger("toolgen").warning(message, bounded(reason))
    return ending or "cut_off"


def endings(**reasons: str) -> dict[str, Ending]:
    """A table for `ending_of`, from the stop reasons of each ending, as words."""
    table: dict[str, Any] = {}
    for ending, words in reasons.items():
        table |= dict.fromkeys(words.split(), ending)
    return table
