"""What the adapters share: a tool's definition, and a call in the dialect it was shown in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ..runtime.calls.call import Call
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.jsontext import fresh_copy
from ..runtime.providers import provider_named

#: The narrowest dialect: every provider takes its schemas and its property names.
ANY_PROVIDER = "gemini"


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
    chat: Conversation, tool: str, arguments: Any, call_id: str | None, dialect: str
) -> Call:
    # A borrowed dialect is named only where it matters, since logs show it.
    matters = dialect != ANY_PROVIDER or chat.toolbox[tool].translator(dialect)
    return chat.new_call(tool, arguments, call_id, dialect if matters else None)
