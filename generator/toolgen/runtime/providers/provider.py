"""What it takes to speak to one provider: its dialects, envelope and wire format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ..contract import Contract
from ..keywords import Node
from .dialect import Dialect

Message: TypeAlias = dict[str, Any]


class Draft(NamedTuple):
    """The parts of one definition, for a provider to put in its envelope."""

    contract: Contract
    description: str
    schema: Node
    #: None where strict mode was not asked for.
    strict: bool | None
    output_schema: Callable[[], Node | None]

    @property
    def strict_flag(self) -> dict[str, bool]:
        return {} if self.strict is None else {"strict": self.strict}


class Call(NamedTuple):
    id: str | None
    name: Any
    arguments: Any


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    calls: list[Call]
    #: The reply was cut off or filtered, so none of its calls may run.
    cut_off: bool
    text: str = ""
    #: The model's turn, to go back into the history as it came.
    turn: list[Message] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: The provider paused a long turn and expects to be called again.
    paused: bool = False


class Answer(NamedTuple):
    call: Call
    text: str
    is_error: bool
    #: The result as JSON data, if the tool has an output schema.
    structured: Callable[[], dict[str, Any] | None]


@dataclass(frozen=True)
class Api:
    """How the agent loop drives the provider's official client."""

    user_message: Callable[[str], Message]
    #: Takes the client, the history, the definitions and the user's options.
    send: Callable[[Any, list[Any], list[Node], dict[str, Any]], Any]


@dataclass(frozen=True)
class Provider:
    name: str
    plain: Dialect
    envelope: Callable[[Draft], Node]
    read_reply: Callable[[Any], Reply]
    write_answers: Callable[[Sequence[Answer]], list[Message]]
    strict: Dialect | None = None
    api: Api | None = None
    max_tools: int | None = None
