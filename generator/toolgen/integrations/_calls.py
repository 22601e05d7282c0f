"""A call that came through a framework, in the steps that approval divides it into."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ..runtime.calls.conversation import Conversation
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.pending import Pending
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.jsontext import fresh_copy
from ..runtime.providers import provider_named

#: The narrowest dialect: every provider takes its schemas and its property names.
ANY_PROVIDER = "gemini"

#: The normalized arguments of a call, to show to whoever approves it.
Question: TypeAlias = dict[str, Any]


class Offer(NamedTuple):
    """One tool's definition, outside any provider's envelope."""

    name: str
    description: str
    schema: dict[str, Any]
    effect: str


def offers(box: BaseToolbox, dialect: str) -> Iterator[Offer]:
    bare = provider_named(dialect)
    for binding in box.offered():
        parts, contract = binding.writer.definition(bare), binding.contract
        # A copy, since frameworks rewrite schemas in place.
        schema = fresh_copy(parts.schema)
        yield Offer(contract.callable_name, parts.description, schema, contract.effect)


@dataclass(frozen=True)
class Call:
    chat: Conversation
    tool: str
    arguments: Any
    call_id: str | None
    #: The provider whose spelling of the arguments the model was shown.
    dialect: str

    @property
    def needs_asking(self) -> bool:
        """The application's own approver decides alone, so no client can overrule it."""
        binding = self.chat.toolbox.binding(self.tool)
        return bool(binding and binding.needs_approval and not self.chat.approver)

    def check(self) -> Outcome | Question:
        """What to ask the user, or the outcome of a call that does not get that far."""
        return self._question(self.chat.check(self.tool, **self._options))

    async def acheck(self) -> Outcome | Question:
        return self._question(await self.chat.acheck(self.tool, **self._options))

    def run(self, *, approved: bool | None = None) -> Outcome:
        """Both stages. `approved` is the user's answer, or None if there is none."""
        return self._answered(approved).call(self.tool, **self._options)

    async def arun(self, *, approved: bool | None = None) -> Outcome:
        return await self._answered(approved).acall(self.tool, **self._options)

    @property
    def _options(self) -> dict[str, Any]:
        binding = self.chat.toolbox.binding(self.tool)
        # A borrowed dialect is named only where it matters, since logs show it.
        named = self.dialect != ANY_PROVIDER or (
            binding and binding.spelling(self.dialect)
        )
        provider = self.dialect if named else None
        return {
            "arguments": self.arguments,
            "call_id": self.call_id,
            "provider": provider,
        }

    def _question(self, checked: Outcome | Pending) -> Outcome | Question:
        # Not a test for `Pending`: a served package has its own copy of that class.
        if not isinstance(checked, dict):
            return checked
        # The framework keeps the open approval, and the call is checked anew after it.
        self.chat.memory.release(checked.token, checked.seal)
        return Question(checked.arguments)

    def _answered(self, approved: bool | None) -> Conversation:
        if approved is None or not self.needs_asking:
            return self.chat
        return self.chat.using(approve=lambda call: approved)
