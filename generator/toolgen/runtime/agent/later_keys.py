"""The keys of the calls that a model makes after its run was resumed.

Each delivery of a paused run asks the model again, and it may make the same write each
time. So the n-th call with one signature gets the same key in every delivery.
"""

from msgspec import Struct, field

from ..calls.keys import derived_key, made_at, new_key
from ..calls.step import Step


class LaterKeys(Struct):
    #: Made when the run first paused.
    root: str = field(default_factory=new_key)
    #: The key of the next call with each signature, unless that is the first.
    upcoming: dict[str, str] = {}

    def assign(self, step: Step) -> None:
        for slot in step.slots:
            if slot.is_open and not (slot.failure or slot.request.is_foreign):
                key = self.upcoming.get(slot.signature) or self._after(slot.signature)
                step.rekey(slot, key)
                self.upcoming[slot.signature] = self._after(key)

    def take_back(self, step: Step) -> None:
        """A call that another delivery may yet run keeps its key, if the model repeats it."""
        for slot in reversed(step.slots):
            if slot.is_unsettled:
                self.upcoming[slot.signature] = slot.call.key

    def _after(self, previous: str) -> str:
        return derived_key(made_at(self.root), self.root, previous)
