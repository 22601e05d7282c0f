"""What a run tells as it goes, and how it ends."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from ..calls.outcome import Outcome
from ..calls.pending import Pending
from ..calls.step import ForeignCall
from ..providers.reply import Usage

StopReason: TypeAlias = Literal[
    "done",
    "needs_approval",
    "foreign_call",
    "max_steps",
    "repeated_failure",
    "repeated_call",
    "cut_off",
]


@dataclass
class AgentResult:
    #: The whole history. Unless the run is paused, it is ready to be sent again.
    messages: list[Any]
    #: The text of the model's last turn.
    answer: str = ""
    stop_reason: StopReason = "max_steps"
    #: Like `usage` and `steps`, since the run was started or last resumed.
    outcomes: list[Outcome] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    #: How many requests were answered.
    steps: int = 0
    #: The last reply, as the SDK returned it. A streamed one is JSON data.
    reply: Any = None
    #: The calls that wait for a decision.
    pending: list[Pending] = field(default_factory=list)
    #: The calls to other tools of the request, which wait for the application's results.
    foreign_calls: list[ForeignCall] = field(default_factory=list)
    #: JSON data for `resume=`, if any call waits.
    state: dict[str, Any] | None = None


class TextEvent(Struct, frozen=True):
    """The next piece of what the model says."""

    text: str
    type: Literal["text"] = "text"


class CallEvent(Struct, frozen=True):
    """A whole call, before it is checked."""

    tool: str
    #: As they were sent.
    arguments: Any
    call_id: str
    type: Literal["call"] = "call"


class ProgressEvent(Struct, frozen=True):
    """From `ctx.progress`."""

    tool: str
    call_id: str
    done: float
    total: float | None
    message: str | None
    type: Literal["progress"] = "progress"


class OutcomeEvent(Struct, frozen=True):
    outcome: Outcome
    type: Literal["outcome"] = "outcome"


class EndEvent(Struct, frozen=True):
    """Always the last, unless the run raises."""

    result: AgentResult
    type: Literal["end"] = "end"


Event: TypeAlias = TextEvent | CallEvent | ProgressEvent | OutcomeEvent | EndEvent
