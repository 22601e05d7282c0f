"""The lines of a call log, as `CallLog` writes them and `toolgen report` reads them.

Logs outlive releases. A new field needs a default, and a field keeps its meaning for
as long as `v` stays the same.
"""

from datetime import datetime
from typing import Annotated, Final, Literal, TypeAlias

from msgspec import Meta, Struct

from ..calls.outcome import Status

VERSION: Final = 1
#: How every line begins. Inside a string its quotes would be escaped.
LINE_START = '{"event":"'

_Count: TypeAlias = Annotated[int, Meta(ge=0, le=2**40)]


class _Line(Struct, tag_field="event", omit_defaults=True, gc=False):
    v: Literal[1]
    #: When the call ended, or when it was flagged.
    time: Annotated[datetime, Meta(tz=True)]
    conversation: str
    call_id: str


class CallLine(_Line, tag="call"):
    tool: str
    #: None if there is no such tool.
    fingerprint: str | None
    provider: str | None
    status: Status
    code: str | None
    #: The code of the problem at each field.
    paths: dict[str, str]
    repairs: _Count
    #: In seconds, to three significant digits.
    duration: Annotated[float, Meta(ge=0, le=1e9)]
    argument_tokens: _Count
    result_tokens: _Count
    #: The kind of repair at each of the first few fields.
    repaired: dict[str, str] | None = None
    #: Set when the tool is deprecated.
    notice: str | None = None
    #: What the application calls itself.
    source: str | None = None
    #: A second line for a call that had timed out or was cancelled: how it really ended.
    late: bool = False


class CallLineWithValues(CallLine, tag="call", kw_only=True):
    """A report reads it as a `CallLine`, and so never holds the values."""

    #: The text that the model sent, and the text that it read.
    arguments: str
    result: str


class FlagLine(_Line, tag="flag"):
    #: None if the flagging process did not know it.
    tool: str | None
    reason: str


Line: TypeAlias = CallLine | FlagLine
