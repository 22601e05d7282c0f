"""The place of each call in a step, and how far the call has come."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from ..core.jsontext import UnreadableError, encode
from ..providers.provider import Provider
from ..providers.reply import Reply, Request
from ..validation.parsing import as_bytes, parse
from . import endings
from .call import Call
from .endings import Failure
from .keys import digest
from .outcome import Outcome
from .pending import Pending
from .scope import Scope
from .stored import StoredCall


@dataclass(eq=False, slots=True)
class Slot:
    #: The call as the history has it, which is what its answer refers to.
    request: Request
    #: The call as the model sent it.
    call: Call
    #: The same for calls that differ only in spacing or the order of their keys.
    signature: str
    #: The place of an earlier call that this one repeats, id and all. They share an answer.
    twin: int | None = None
    #: Why it will not run, if that is known beforehand.
    failure: Failure | None = None
    #: Its key has been made to travel in a paused step.
    is_durable: bool = False
    asked: Pending | None = None
    decision: bool | str | None = None
    #: What the model is told. The application may also give a whole item of the history.
    text: str | dict[str, Any] | None = None
    code: str | None = None
    #: None for a call that ended before its step was stored.
    outcome: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.text is None and self.twin is None

    def end(self, outcome: Outcome) -> None:
        self.outcome, self.text, self.code = outcome, outcome.text, outcome.code

    def stored(self) -> StoredCall:
        request, call = self.request, self.call
        arguments = (
            call.arguments if self.is_open and is_storable(call.arguments) else None
        )
        return StoredCall(
            request._replace(arguments=None), call.tool, arguments, call.call_id, call.key,
            self.signature, self.twin, self.asked, self.decision, self.text, self.code,
        )  # fmt: skip


def restored_slot(held: StoredCall, provider: str) -> Slot:
    call = Call(held.tool, held.arguments, held.call_id, provider, held.key, "replay")
    return Slot(
        held.request,
        call,
        held.signature,
        held.twin,
        is_durable=True,
        asked=None if held.asked is None else Pending(held.asked),
        decision=held.decision,
        text=held.text,
        code=held.code,
    )


def slots_of(
    scope: Scope,
    provider: Provider,
    reply: Reply,
    shown: Reply,
    foreign: Collection[str],
) -> list[Slot]:
    failure = None if reply.ending == "finished" else endings.TRUNCATED
    slots: list[Slot] = []
    first_at: dict[tuple[str, str], int] = {}
    for place, (sent, request) in enumerate(zip(reply.calls, shown.calls, strict=True)):
        call = scope.new_call(sent.name, sent.arguments, request.id, provider.name)
        if call.tool in foreign:
            request = request._replace(is_foreign=True)
        slot = Slot(
            request,
            call,
            _signature(call),
            failure=failure if sent.takes_text else None,
        )
        # Without an id, two equal calls are two calls.
        if (
            sent.id
            and (first := first_at.setdefault((str(sent.id), slot.signature), place))
            != place
        ):
            slot.twin = first
        slots.append(slot)
    return slots


def _signature(call: Call) -> str:
    try:
        arguments = json.dumps(parse(as_bytes(call.arguments)), sort_keys=True)
    except UnreadableError as error:
        arguments = error.hint
    return digest((call.tool, arguments))[:32]


def is_storable(arguments: Any) -> bool:
    """Arguments that are not are sure to be rejected."""
    try:
        encode(arguments)
    except UnreadableError:
        return False
    return True
