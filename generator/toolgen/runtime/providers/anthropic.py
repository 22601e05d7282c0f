"""Anthropic's Messages API."""

import re
from collections.abc import Sequence
from typing import Any

from ..definitions.dialect import (
    COMMON_FORMATS,
    EVERYTHING,
    Cost,
    Dialect,
    Limits,
    fits_a_grammar,
    keeping,
)
from ..definitions.writer import Definition
from ..schema.keywords import Node
from .provider import Answer, Api, Message, Provider, Reply, Request, Usage
from .reading import wire_form

_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
#: The API has no default, and the SDK refuses much larger values without streaming.
_DEFAULT_MAX_TOKENS = 4096

PLAIN = Dialect(EVERYTHING, _PROPERTY_NAME)
STRICT = Dialect(
    {
        **keeping("enum", "default", "title"),
        "format": (COMMON_FORMATS | {"uri"}).__contains__,
        "pattern": fits_a_grammar,
        "minItems": lambda count: count <= 1,
    },
    _PROPERTY_NAME,
    strict=True,
    recursion=False,
    enums_ignore_case=True,
    # The limit on grammar size is unpublished; 60 required strings have exceeded it.
    limits=Limits(properties=50),
    budget=Cost(tools=20, optional_parameters=24, union_parameters=16),
)


def _envelope(tool: Definition) -> Node:
    return {
        "name": tool.contract.callable_name,
        "description": tool.description,
        "input_schema": tool.schema,
        **tool.strict_flag,
    }


def _read_reply(reply: Any) -> Reply:
    message = wire_form(reply, "stop_reason")
    blocks, stop = message.get("content") or [], message["stop_reason"]
    usage = message.get("usage") or {}
    calls = [
        Request(block.get("id"), block.get("name"), block.get("input"))
        for block in blocks
        if block.get("type") == "tool_use"
    ]
    finished = ("tool_use",) if calls else ("end_turn", "stop_sequence", "pause_turn")
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    return Reply(
        calls,
        cut_off=stop not in finished,
        text="".join(b["text"] for b in blocks if b.get("type") == "text"),
        turn=[{"role": "assistant", "content": blocks}] if blocks else [],
        usage=Usage(
            sum(usage.get(k) or 0 for k in inputs), usage.get("output_tokens") or 0
        ),
        paused=stop == "pause_turn",
    )


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    results = [
        {"type": "tool_result", "tool_use_id": answer.call.id, "content": answer.text}
        | ({"is_error": True} if answer.is_error else {})
        for answer in answers
    ]
    return [{"role": "user", "content": results}]


def _send(client: Any, history: list[Any], tools: list[Node], options: Node) -> Any:
    options = {"max_tokens": _DEFAULT_MAX_TOKENS, **options}
    options["tools"] = [*tools, *(options.get("tools") or ())]
    return client.messages.create(messages=history, **options)


ANTHROPIC = Provider(
    "anthropic",
    PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    STRICT,
    Api(lambda text: {"role": "user", "content": text}, _send),
)
