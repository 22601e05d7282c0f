"""What the adapters share: a tool's definition, a call in its dialect, and how replies end."""

import re
from collections.abc import Iterator
from typing import Any, Final, NamedTuple

from ..runtime.calls.call import Call
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.endings import (
    AFTER_A_REPEAT,
    AFTER_A_TIMEOUT,
    Failure,
    not_run,
)
from ..runtime.calls.outcome import Outcome
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.jsontext import fresh_copy
from ..runtime.providers import provider_named

#: The narrowest dialect: every provider takes its schemas and its property names.
ANY_PROVIDER: Final = "gemini"

BEHIND_AN_APPROVAL = not_run(
    "an earlier call in this reply had to wait for approval",
    "Send it again if it is still needed.",
)

#: What providers say of a reply that they finished. LangChain joins the values of a
#: stream's chunks, so one may be repeated.
_FINISHED = re.compile(
    "(stop|stop_sequence|end_turn|pause_turn|compaction|eos|eos_token|complete|completed"
    "|tool_call|tool_calls|tool_use|function_call|requires_action)+",
    re.IGNORECASE,
)


class Offer(NamedTuple):
    """One tool's definition, outside any provider's envelope."""

    name: str
    description: str
    schema: dict[str, Any]
    effect: str


def offers(box: BaseToolbox, dialect: str) -> Iterator[Offer]:
    for name in box.offered():
        tool = box[name].writer.definition(provider_named(dialect))
        # A copy, since frameworks rewrite schemas in place.
        yield Offer(
            name, tool.description, fresh_copy(tool.schema), tool.contract.effect
        )


def new_call(
    chat: Conversation,
    tool: str,
    arguments: Any,
    call_id: str | None,
    dialect: str,
    key: str | None,
) -> Call:
    # A borrowed dialect is named only where it matters, since logs show it.
    matters = dialect != ANY_PROVIDER or chat.toolbox[tool].translator(dialect)
    return chat.new_call(tool, arguments, call_id, dialect if matters else None, key)


def is_unfinished(reason: object) -> bool:
    """Whether a provider's reason for ending a reply is given, and is not a normal end."""
    return bool(reason) and not _FINISHED.fullmatch(str(reason))


def holds_back(write: Outcome) -> Failure | None:
    """What the reply's later writes end with, if this one may still be running."""
    if write.started_before:
        return AFTER_A_REPEAT
    return AFTER_A_TIMEOUT if write.code == "timeout" else None
