"""A call on its way: as the model sent it, and once it has been checked."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct, structs

from ..core.jsontext import compact
from ..core.rejection import Repair
from ..validation.values import to_json, to_json_text
from .binding import Binding
from .pending import Pending

#: What a second delivery of a call gets: the first one's answer, or `not_run`. None if
#: nothing keeps the call's key, so that there can be no second delivery.
OnRepeat: TypeAlias = Literal["replay", "refuse"] | None


class Call(Struct, frozen=True):
    tool: str
    arguments: Any
    call_id: str
    #: The provider in whose form the model was shown the arguments.
    provider: str | None
    key: str
    on_repeat: OnRepeat = None


class CheckedCall(Struct, frozen=True):
    """A call whose arguments are valid and whose preconditions held."""

    call: Call
    binding: Binding
    #: The normalized arguments that will run, as the generated class.
    args: Any
    repairs: tuple[Repair, ...]
    needs_approval: bool
    #: How long the checks took.
    seconds: float = 0.0
    #: What a backend gets in place of `args`. None if a handler runs the tool.
    outgoing: dict[str, Any] | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """What will run, as plain JSON data."""
        arguments: dict[str, Any] = to_json(self._running)
        return arguments

    @property
    def _running(self) -> Any:
        return self.args if self.outgoing is None else self.outgoing

    @property
    def titled(self) -> dict[str, str]:
        """To add to a question, for a tool that has a title."""
        title = self.binding.contract.title
        return {"title": title} if title else {}

    def as_pending(self) -> Pending:
        pending = Pending(
            tool=self.call.tool,
            arguments=self.arguments,
            call_id=self.call.call_id,
            fingerprint=self.binding.contract.fingerprint,
            meaning=self.binding.meaning,
            provider=self.call.provider,
            repairs=[[repair.path, repair.kind] for repair in self.repairs],
            token=self.call.key,
            needs_approval=self.needs_approval,
            **self.titled,
        )
        exact = to_json_text(self._running).decode()
        if exact != compact(pending.arguments):
            pending["exact"] = exact
        return pending

    def with_key(self, key: str) -> "CheckedCall":
        """The call as an approval that travels under `key`."""
        call = structs.replace(self.call, key=key, on_repeat="refuse")
        return structs.replace(self, call=call)
