"""The place of each call in a step, and how far the call has come."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec import structs

from ..core.attachments import Attachment
from ..core.jsontext import UnreadableError, encode
from ..core.rejection import Rejection
from ..providers.provider import Provider
from ..providers.reply import Reply, Request
from ..validation.parsing import as_bytes, parse
from ..validation.rounding import unrounded
from ..validation.values import to_json
from . import endings
from .call import Call
from .endings import Failure
from .outcome import Outcome
from .pending import Pending, hash_of
from .scope import Scope
from .stored import StoredCall

#: A call that ends in one of these ways has left no record in the store.
_UNCLAIMED = ("store_unavailable", "approval_required", "approval_failed")


@dataclass(eq=False, slots=True)
class Slot:
    #: The call as the history has it, which is what its answer refers to.
    request: Request
    #: The call as the model sent it.
    call: Call
    #: The same for calls that differ only in how their arguments are written.
    signature: str
    #: The place of an earlier call that this one repeats, id and all. They share an answer.
    twin: int | None = None
    #: Why it will not run, if that is known beforehand.
    failure: Failure | None = None
    asked: Pending | None = None
    decision: bool | str | None = None
    #: What the model is told. For a call that takes no text, a whole item of the history.
    text: str | dict[str, Any] | None = None
    code: str | None = None
    attachments: tuple[Attachment, ...] = ()
    #: None for a call that ended before its step was stored.
    outcome: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.text is None and self.twin is None

    @property
    def has_succeeded(self) -> bool:
        return self.text is not None and not self.code

    @property
    def is_durable(self) -> bool:
        """Whether it has a key that can travel in a paused step."""
        return self.call.on_repeat is not None

    @property
    def was_started_before(self) -> bool:
        return self.outcome is not None and self.outcome.started_before

    @property
    def is_unsettled(self) -> bool:
        """Whether it did not run here, though it may in another delivery."""
        is_held_back = self.failure in (endings.AFTER_A_TIMEOUT, endings.AFTER_A_REPEAT)
        return is_held_back or self.was_started_before or self.code in _UNCLAIMED

    def end(self, outcome: Outcome) -> None:
        self.outcome, self.text, self.code = outcome, outcome.text, outcome.code
        self.attachments = outcome.attachments

    def stored(self) -> StoredCall:
        call = self.call
        needs_arguments = self.is_open and is_storable(call.arguments)
        return StoredCall(
            request=self.request._replace(arguments=None),
            tool=call.tool,
            arguments=_unrounded(call.arguments) if needs_arguments else None,
            call_id=call.call_id,
            key=call.key,
            signature=self.signature,
            twin=self.twin,
            asked=self.asked,
            decision=self.decision,
            text=self.text,
            code=self.code,
            attachments=self.attachments,
        )


def restored_slot(held: StoredCall, provider: str) -> Slot:
    call = Call(held.tool, held.arguments, held.call_id, provider, held.key, "replay")
    return Slot(
        held.request,
        call,
        held.signature,
        held.twin,
        asked=None if held.asked is None else Pending(held.asked),
        decision=held.decision,
        text=held.text,
        code=held.code,
        attachments=held.attachments,
    )


def slots_of(
    scope: Scope,
    provider: Provider,
    reply: Reply,
    shown: Reply,
    foreign: Collection[str],
) -> list[Slot]:
    """`shown` is `reply` as it goes into the history."""
    failure = None if reply.ending == "finished" else endings.TRUNCATED
    slots: list[Slot] = []
    first_at: dict[tuple[str, str], int] = {}
    for place, (sent, request) in enumerate(zip(reply.calls, shown.calls, strict=True)):
        call = scope.new_call(sent.name, sent.arguments, request.id, provider.name)
        if call.tool in foreign:
            request = request._replace(is_foreign=True)
        slot = Slot(request, call, _signature(scope, call, request), failure=failure)
        if sent.id:  # without one, two equal calls are two calls
            first = first_at.setdefault((str(sent.id), slot.signature), place)
            slot.twin = None if first == place else first
        slots.append(slot)
    return slots


def tell_apart(slots: Iterable[Slot], used: Iterable[str]) -> None:
    """Rename the calls whose ids are not new, or a late decision could approve the wrong one."""
    taken = {*used}
    for slot in slots:
        if slot.call.call_id in taken:
            slot.call = structs.replace(slot.call, call_id=slot.call.key)
        taken.add(slot.call.call_id)


def _signature(scope: Scope, call: Call, request: Request) -> str:
    binding = None if request.is_foreign else scope.toolbox.binding(call.tool)
    args = binding.tool.validate(call.arguments) if binding else None
    try:
        is_valid = binding and not isinstance(args, Rejection)
        arguments = to_json(args) if is_valid else parse(as_bytes(call.arguments))
    except UnreadableError as error:
        arguments = error.hint
    return hash_of([call.tool, arguments, request.is_foreign])[:32]


def _unrounded(arguments: Any) -> Any:
    """As JSON text, if storing them as data would round a number."""
    text = encode(arguments) if isinstance(arguments, dict) else b""
    with suppress(UnreadableError):
        if unrounded(text) is None:
            return arguments
    return text.decode()


def is_storable(arguments: Any) -> bool:
    """Arguments that are not are sure to be rejected."""
    try:
        encode(arguments)
    except UnreadableError:
        return False
    return True
