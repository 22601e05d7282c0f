"""Anthropic's Messages API."""

import re
from collections.abc import Iterator, Sequence
from itertools import starmap
from typing import Any, Literal

from ..core.attachments import Attachment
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
from . import media
from .history import CallRules
from .provider import Answer, Api, Provider
from .reading import object_or_text, wire_form
from .reply import Ending, Message, Reply, Request, Usage, ending_of, endings

_PROPERTY_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
#: The API has no default.
_DEFAULT_MAX_TOKENS = 4096
_ENDINGS = endings(
    finished="tool_use end_turn stop_sequence",
    cut_off="max_tokens model_context_window_exceeded server_timeout",
    refused="refusal",
    paused="pause_turn compaction",
    malformed="schema_enforcement_failed",
)
_FILES = {
    **dict.fromkeys(media.IMAGES, media.MAX_IMAGE_BYTES),
    media.PDF: 20_000_000,  # a whole request may take 32 MB
    media.TEXT: media.MAX_TEXT_BYTES,
}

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
    stop, usage = message["stop_reason"], message.get("usage") or {}
    # The API writes empty text blocks, and refuses them in a history.
    blocks = [b for b in message.get("content") or () if b.get("text") != ""]
    calls = [_call(block) for block in blocks if block.get("type") == "tool_use"]
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    container = (message.get("container") or {}).get("id")
    return Reply(
        calls,
        ending_with(calls, stop, _ENDINGS),
        text="".join(b["text"] for b in blocks if b.get("type") == "text"),
        turn=[{"role": "assistant", "content": blocks}] if blocks else [],
        usage=Usage(
            sum(usage.get(k) or 0 for k in inputs), usage.get("output_tokens") or 0
        ),
        carried={"container": container} if container else {},
    )


def _call(block: Node) -> Request:
    call = Request(block.get("id"), block.get("name"), block.get("input"))
    toolset = block.get("toolset_name")
    return call._replace(is_foreign=True, toolset=toolset) if toolset else call


def ending_with(calls: list[Request], stop: object, known: dict[str, Ending]) -> Ending:
    """Bedrock has the same stop reasons. Gateways end a turn of calls with `end_turn`."""
    if stop == "tool_use" and not calls:
        return "malformed"
    # A stop sequence can fall inside a call.
    return "cut_off" if stop == "stop_sequence" and calls else ending_of(stop, known)


def _with_calls(turn: list[Message], calls: Iterator[Request]) -> list[Message]:
    def rewritten(block: Node) -> Node:
        call = next(calls)
        return block | {"id": call.id, "name": call.name, "input": call.arguments}

    (message,) = turn
    blocks = [
        rewritten(b) if b.get("type") == "tool_use" else b for b in message["content"]
    ]
    return [message | {"content": blocks}]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    results = [
        {
            "type": "tool_result",
            "tool_use_id": answer.call.id,
            "content": _content(answer),
        }
        | ({"is_error": True} if answer.is_error else {})
        | ({"toolset_name": answer.call.toolset} if answer.call.toolset else {})
        for answer in answers
    ]
    return [{"role": "user", "content": results}]


def _content(answer: Answer) -> str | list[Node]:
    text, files = media.sendable(answer.text, answer.attachments, _FILES)
    return [{"type": "text", "text": text}, *map(_file_block, files)] if files else text


def _file_block(file: Attachment) -> Node:
    if file.media_type == media.TEXT:
        source = {"type": "text", "data": file.text}
    else:
        source = {"type": "base64", "data": media.in_base64(file)}
    source["media_type"] = file.media_type
    if file.media_type in media.IMAGES:
        return {"type": "image", "source": source}
    title = {"title": file.name[:200]} if file.name else {}
    return {"type": "document", "source": source, **title}


class _Collector:
    def __init__(self) -> None:
        self._message: Node = {}
        #: Each block as it started, and its deltas.
        self._blocks: dict[int, tuple[Node, list[Node]]] = {}

    def add(self, event: Node) -> str:
        match event:
            case {"type": "message_start", "message": message}:
                self._message = dict(message)
            case {"type": "content_block_start", "content_block": block}:
                self._blocks[event["index"]] = block, []
                return str(block.get("text") or "")
            case {"type": "content_block_delta", "delta": delta}:
                self._blocks[event["index"]][1].append(delta)
                return str(delta.get("text") or "")
            case {"type": "content_block_stop", "incomplete": True}:
                del self._blocks[event["index"]]
            case {"type": "message_delta", "delta": delta}:
                usage = self._message.get("usage") or {}
                usage = usage | _present(event.get("usage") or {})
                self._message |= _present(delta) | {"usage": usage}
        return ""

    def reply(self) -> Node | None:
        if not self._message.get("stop_reason"):
            return None
        return self._message | {"content": [*starmap(_block, self._blocks.values())]}


def _block(start: Node, deltas: list[Node]) -> Node:
    pieces: dict[str, list[Any]] = {}
    for delta in deltas:
        for key, piece in _present(delta).items():
            pieces.setdefault(key, []).append(piece)
    block = dict(start)
    for key, values in pieces.items():
        if key == "citation":
            block["citations"] = [*(start.get("citations") or ()), *values]
        elif key != "type" and isinstance(values[0], str):
            block[key] = (start.get(key) or "") + "".join(values)
    if text := block.pop("partial_json", ""):
        arguments = object_or_text(text)
        # Nothing would mend the unreadable input of a tool that the server runs.
        if isinstance(arguments, dict) or block.get("type") == "tool_use":
            block["input"] = arguments
    return block


def _present(members: Node) -> Node:
    return {key: value for key, value in members.items() if value is not None}


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    options = {"max_tokens": _DEFAULT_MAX_TOKENS, **options}
    options |= {"stream": True} if stream else {}
    options["tools"] = [*tools, *(options.get("tools") or ())]
    return client.messages.create(messages=history, **options)


def _unforced(options: Node) -> Node:
    choice = options.get("tool_choice")
    if not (isinstance(choice, dict) and choice.get("type") in ("any", "tool")):
        return options
    kept = {key: value for key, value in choice.items() if key != "name"}
    return options | {"tool_choice": kept | {"type": "auto"}}


def _remedy(error: Exception) -> Literal["stream"] | None:
    """The SDK raises this, before it sends anything, if `max_tokens` may take long."""
    if isinstance(error, ValueError) and "Streaming is required" in str(error):
        return "stream"
    return None


ANTHROPIC = Provider(
    "anthropic",
    PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    STRICT,
    Api(
        lambda text: {"role": "user", "content": text},
        _send,
        _Collector,
        lambda options: options.get("tools"),
        _unforced,
        CallRules(_with_calls, ids_are_unique_in_history=True),
        _remedy,
    ),
    files=_FILES,
)
