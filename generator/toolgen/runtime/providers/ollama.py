"""Ollama's OpenAI-compatible endpoint, which shows a model only the shape of a schema."""

from dataclasses import replace
from typing import Any

from ..definitions.dialect import Dialect, keeping
from ..schema.keywords import Node
from .openai_chat import CHAT, CHAT_API


def _survives_as_floats(values: list[Any]) -> bool:
    """Ollama reads each number of an enum as a 64-bit float."""
    return all(abs(value) <= 2**53 for value in values if isinstance(value, int))


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    """Ollama ignores `max_completion_tokens`, and knows the limit only by its older name."""
    if limit := options.get("max_completion_tokens"):
        options = {"max_tokens": limit} | options
    return CHAT_API.send(client, history, tools, options, stream)


OLLAMA = replace(
    CHAT,
    name="ollama",
    plain=Dialect(
        {"enum": _survives_as_floats, **keeping("patternProperties", "prefixItems")},
        shape_only=True,
    ),
    strict=None,
    api=replace(CHAT_API, send=_send),
    max_tools=None,
)
