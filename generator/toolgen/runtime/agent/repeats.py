"""Noticing that a run goes round in circles."""

from msgspec import Struct

from ..calls import endings
from ..calls.slots import Slot
from ..calls.step import Step
from ..providers.reply import Reply
from .events import StopReason

#: A run ends when the same thing happens on this many steps.
MAX_REPEATS = 3


class Repeats(Struct):
    """Calls are known by their signatures."""

    #: How often each call has failed since it last succeeded.
    failures: dict[str, int] = {}
    #: On how many steps in a row, up to the last, each write has succeeded.
    writes: dict[str, int] = {}
    #: How many replies in a row, up to the last, were malformed.
    malformed: int = 0

    def note_reply(self, reply: Reply) -> StopReason | None:
        self.malformed = self.malformed + 1 if reply.ending == "malformed" else 0
        return "repeated_failure" if self.malformed >= MAX_REPEATS else None

    def bar(self, step: Step) -> None:
        """Keep a write from running on a third step in a row."""
        for slot in filter(self._is_barred, _our_calls(step)):
            slot.failure = slot.failure or endings.REPEATED_WRITE

    def note_step(self, step: Step) -> StopReason | None:
        """Of a step whose calls have all ended. Says why the run has to stop, if it does."""
        ours = _our_calls(step)
        if any(map(self._is_barred, ours)):
            return "repeated_call"
        self.writes = {
            slot.signature: self.writes.get(slot.signature, 0) + 1
            for slot in ours
            if slot.has_succeeded and not step.only_reads(slot)
        }
        for signature, slot in {slot.signature: slot for slot in ours}.items():
            before = self.failures.pop(signature, 0)
            if not slot.has_succeeded:
                self.failures[signature] = before + 1
        counts = (self.failures.get(slot.signature, 0) for slot in ours)
        return "repeated_failure" if max(counts, default=0) >= MAX_REPEATS else None

    def _is_barred(self, slot: Slot) -> bool:
        return self.writes.get(slot.signature, 0) >= MAX_REPEATS - 1


def _our_calls(step: Step) -> list[Slot]:
    return [s for s in step.slots if s.twin is None and not s.request.is_foreign]
