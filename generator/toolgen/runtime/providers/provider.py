"""What it takes to speak to one provider: its dialects, envelope and wire format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ..definitions.dialect import Dialect
from ..definitions.writer import Definition, DefinitionWriter, within_budget
from ..schema.keywords import Node

Message: TypeAlias = dict[str, Any]


class Request(NamedTuple):
    """One call as it stands in a reply. Nothing about it has been checked."""

    id: str | None
    name: Any
    arguments: Any


class Usage(NamedTuple):
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    calls: list[Request]
    #: The reply was cut off or filtered, so none of its calls may run.
    cut_off: bool
    text: str = ""
    #: The model's turn, to go back into the history as it came.
    turn: list[Message] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: The provider paused a long turn and expects to be called again.
    paused: bool = False


class Answer(NamedTuple):
    call: Request
    text: str
    is_error: bool
    #: Gives the output schema, and the result as JSON data. None without a schema.
    structured: Callable[[], tuple[Node, Any] | None]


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
    envelope: Callable[[Definition], Node]
    read_reply: Callable[[Any], Reply]
    write_answers: Callable[[Sequence[Answer]], list[Message]]
    strict: Dialect | None = None
    api: Api | None = None
    max_tools: int | None = None

    def definition(self, writer: DefinitionWriter, strict: bool | None = None) -> Node:
        return self.envelope(writer.definition(self, strict))

    def definitions(
        self, writers: Sequence[DefinitionWriter], *, strict: bool
    ) -> list[Node]:
        """A request's list. With `strict`, as many are strict as can be."""
        if not (strict and self.strict):
            return [self.definition(writer) for writer in writers]
        costs = {w.contract.callable_name: w.strict_cost(self) for w in writers}
        admitted = within_budget(costs, self.strict.budget)
        return [
            self.definition(w, w.contract.callable_name in admitted) for w in writers
        ]
