"""How a call ended, and what observers and approvers are told."""

from typing import TYPE_CHECKING, Any, Generic, Literal, TypeAlias, cast

from msgspec import Struct

from ..core.rejection import Problem, Repair
from ..validation.values import to_json
from .generics import T_co

if TYPE_CHECKING:
    from ..core.attachments import Attachment

Status: TypeAlias = Literal["ok", "rejected", "denied", "error", "fault"]


class Outcome(Struct, Generic[T_co], frozen=True):
    """The end of one call. Only `text` and `attachments` are meant for the model."""

    #: The name that was called, which for `unknown_tool` is the model's invention.
    tool: str
    call_id: str
    conversation: str
    #: As they were sent.
    arguments: Any
    provider: str | None
    #: Of the tool's contract; None for an unknown tool.
    fingerprint: str | None
    #: Set when the tool is deprecated.
    notice: str | None
    #: In seconds, without the wait for approval.
    duration: float
    repairs: tuple[Repair, ...]
    status: Status
    text: str
    #: None unless the call succeeded, though its type does not say so.
    value: T_co = cast(Any, None)
    #: Of a success: the normalized arguments that ran, as the generated class.
    args: Any = None
    code: str | None = None
    problems: tuple[Problem, ...] = ()
    #: What the implementation, a guard or the approver raised.
    exception: BaseException | None = None
    #: The path and code of each problem, with nothing in it that a user wrote.
    problem_fields: tuple[tuple[str, str], ...] = ()
    #: Likewise the path and kind of the first few repairs.
    repaired_fields: tuple[tuple[str, str], ...] = ()
    #: A second outcome, for observers alone: how a call really ended after it had been
    #: answered as timed out or cancelled.
    late: bool = False
    #: The paths of the keys that the result had and the output schema does not declare.
    dropped: tuple[str, ...] = ()
    #: It did not run now, but an earlier delivery may have run it, and has left no answer.
    started_before: bool = False
    #: The result passed a limit: `text` holds only part of `value`, or an attachment is gone.
    truncated: bool = False
    #: What the handler gave to `ctx.attach`. Only a success has any.
    attachments: "tuple[Attachment, ...]" = ()

    @property
    def is_error(self) -> bool:
        return self.status != "ok"


class Flag(Struct, frozen=True):
    """A success that later proved wrong. It goes to each observer with a `flag` method."""

    conversation: str
    call_id: str
    #: None if the call was made in another process, or too long ago to be remembered.
    tool: str | None
    reason: str


class ToolCall(Struct, frozen=True):
    """What an approver is asked about."""

    tool: str
    #: The normalized arguments that will run, as the generated class.
    args: Any
    call_id: str
    context: Any
    #: The contract's title, for the person who is asked.
    title: str | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """`args` as plain JSON data."""
        arguments: dict[str, Any] = to_json(self.args)
        return arguments
