"""Noticing that a run goes round in circles."""

from msgspec import Struct

from ..calls import endings
from ..calls.step import Step
from .events import StopReason

#: A run ends when the same thing happens on this many steps.
MAX_REPEATS = 3


class Repeats(Struct):
    """Calls are known by their signatures."""

    #: How often each call has failed since it last succeeded.
    failures: dict[str, int] = {}
    #: On how many steps in a row, up to the last, each write has succeeded.
    writes: dict[str, int] = {}

    def bar(self, step: Step) -> None:
        """Keep a write from running on a third step in a row."""
        for slot in step.slots:
            if self.writes.get(slot.signature, 0) >= MAX_REPEATS - 1:
                slot.failure = slot.failure or endings.REPEATED_WRITE

    def note(self, step: Step) -> StopReason | None:
        """Of a step whose calls have all ended. Says why the run has to stop, if it does."""
        ours = [s for s in step.slots if s.twin is None and not s.request.is_foreign]
        is_barred = any(
            self.writes.get(s.signature, 0) >= MAX_REPEATS - 1 for s in ours
        )
        self.writes = {
            slot.signature: self.writes.get(slot.signature, 0) + 1
            for slot in ours
            if not (slot.code or step.only_reads(slot))
        }
        for signature, code in {slot.signature: slot.code for slot in ours}.items():
            self.failures[signature] = (
                self.failures.get(signature, 0) + 1 if code else 0
            )
        if is_barred:
            return "repeated_call"
        keeps_failing = any(self.failures[s.signature] >= MAX_REPEATS for s in ours)
        return "repeated_failure" if keeps_failing else None
