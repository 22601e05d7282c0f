"""What it takes to speak to one provider: its dialects, envelope and wire format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from ..core.attachments import Attachment
from ..definitions.dialect import Dialect
from ..definitions.writer import Definition, DefinitionWriter, within_budget
from ..schema.keywords import Node
from .history import CallRules
from .media import Limits
from .reply import Message, Reply, Request


class Answer(NamedTuple):
    call: Request
    text: str
    is_error: bool
    #: Gives the output schema, and the result as JSON data. None without a schema.
    structured: Callable[[], tuple[Node, Any] | None] = lambda: None
    attachments: Sequence[Attachment] = ()


class Collector(Protocol):
    """Joins the events of one stream. The SDKs' own would complete cut-off JSON."""

    def add(self, event: Node) -> str:
        """Returns the text that the event adds to the model's answer."""
        ...

    def reply(self) -> Node | None:
        """As it would have come without streaming. None if the stream broke off."""


@dataclass(frozen=True)
class Api:
    """How the agent loop drives the provider's official client."""

    user_message: Callable[[str], Message]
    #: Takes the client, the history, the definitions, the user's options, and whether to
    #: stream.
    send: Callable[[Any, list[Any], list[Node], Node, bool], Any]
    collector: Callable[[], Collector]
    #: The tools that the user's options add to the request.
    added_tools: Callable[[Node], Any]
    #: The user's options, without any demand that the model call a tool.
    unforced: Callable[[Node], Node]
    call_rules: CallRules
    #: What cures an error that the client has raised, if anything does.
    remedy: Callable[[Exception], Literal["stream", "ask_again"] | None] = (
        lambda _: None
    )
    #: The options that limit a reply's tokens, if a server may not say that it hit them.
    token_limits: tuple[str, ...] = ()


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
    #: The attachments that it is sent. None if it takes any.
    files: Limits | None = None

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
