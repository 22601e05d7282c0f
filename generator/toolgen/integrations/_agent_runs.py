"""What we keep about a run of the OpenAI Agents SDK, which has no id and shows no reply."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any
from uuid import uuid4

from agents import Agent, RunContextWrapper, ToolApprovalItem

from ..runtime.calls.endings import Failure
from ..runtime.calls.outcome import Outcome

_NOTES = "_toolgen"
_NOBODY: Agent[Any] = Agent(name="toolgen")


@dataclass
class Notes:
    """They last until the run ends or pauses. Only `run_id` goes on from there."""

    run_id: str
    #: The outcomes of calls that ended before anyone was asked, by call id.
    ended: dict[str, Outcome] = field(default_factory=dict)
    #: The tool and id of each call for which the run has to pause.
    asking: list[tuple[str, str]] = field(default_factory=list)
    #: Why a reply's remaining writes may not run, by the count of model requests.
    stopped: dict[int, Failure] = field(default_factory=dict)
    #: The end of each unfinished write, by call id, in the model's order.
    _writes: dict[str, asyncio.Future[None]] = field(default_factory=dict)

    def __deepcopy__(self, memo: object) -> "Notes":
        return Notes(self.run_id)

    def line_up(self, call_id: str) -> None:
        """Take the next place among the writes, until the current task ends at the latest."""
        if call_id not in self._writes and (task := asyncio.current_task()):
            place = self._writes[call_id] = task.get_loop().create_future()
            task.add_done_callback(lambda _: self._leave(call_id, place))

    @asynccontextmanager
    async def turn(self, call_id: str) -> AsyncIterator[None]:
        """Waits only for calls that have started, so none can keep it waiting for ever."""
        self.line_up(call_id)
        own = self._writes[call_id]
        try:
            if earlier := [*takewhile(lambda p: p is not own, self._writes.values())]:
                await asyncio.wait(earlier)
            yield
        finally:
            self._leave(call_id, own)

    def _leave(self, call_id: str, place: asyncio.Future[None]) -> None:
        if not place.done():
            place.set_result(None)
            del self._writes[call_id]


def notes_of(run: RunContextWrapper[Any]) -> Notes:
    """A run's `usage` is what all its calls share."""
    shared = vars(run.usage)
    if _NOTES not in shared:
        shared[_NOTES] = Notes(saved(run, "run") or uuid4().hex)
        save(run, "run", shared[_NOTES].run_id)
    notes: Notes = shared[_NOTES]
    return notes


def save(run: RunContextWrapper[Any], name: str, text: str) -> None:
    """Put text into the run's `RunState`, where it survives JSON.

    The only place there that a tool can write to is the record of approvals. So this is
    the message of a standing refusal, for a name that no tool can have.
    """
    item = ToolApprovalItem(_NOBODY, {}, tool_name=f"toolgen {name}")
    run.reject_tool(item, always_reject=True, rejection_message=text)


def saved(run: RunContextWrapper[Any], name: str) -> str | None:
    return run.get_rejection_message(f"toolgen {name}", "")
