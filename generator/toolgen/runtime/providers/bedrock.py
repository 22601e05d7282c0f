"""Amazon Bedrock's Converse API. Its strictest models are Anthropic's."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..definitions.writer import Definition
from ..schema.keywords import Node
from ..schema.phrases import phrase
from . import anthropic
from .bedrock_media import FILES, acceptable_to, content_of
from .history import CallRules
from .provider import Answer, Api, Provider
from .reading import object_or_text, wire_form
from .reply import Message, Reply, Request, Usage, endings

#: With any other key at the root of a plain schema, Nova may ignore the tool.
_ROOT_KEYS = ("type", "properties", "required", "$defs")
_ENDINGS = endings(
    finished="tool_use end_turn stop_sequence",
    cut_off="max_tokens model_context_window_exceeded content_filtered guardrail_intervened",
    refused="refusal",
    malformed="malformed_tool_use malformed_model_output",
)


def _envelope(tool: Definition) -> Node:
    schema, description = tool.schema, tool.description
    if not tool.strict:
        dropped = [
            phrase(keyword, value)
            for keyword, value in schema.items()
            if keyword not in _ROOT_KEYS and value is not False
        ]
        description += f"\n\nArguments: ({'; '.join(dropped)})" if dropped else ""
        schema = {key: schema[key] for key in _ROOT_KEYS if key in schema}
    specification = {
        "name": tool.contract.callable_name,
        "description": description,
        "inputSchema": {"json": schema},
    }
    return {"toolSpec": specification | tool.strict_flag}


def _call_in(block: Node) -> Node | None:
    use = block.get("toolUse")
    return use if use is not None and use.get("type") != "server_tool_use" else None


def _read_reply(reply: Any) -> Reply:
    response = wire_form(reply, "stopReason")
    message = (response.get("output") or {}).get("message") or {}
    usage = response.get("usage") or {}
    written = message.get("content") or ()
    # The API writes blank text blocks, and refuses them in a history.
    blocks = [b for b in written if "text" not in b or b["text"].strip()]
    calls = [
        Request(use.get("toolUseId"), use.get("name"), use.get("input"))
        for block in blocks
        if (use := _call_in(block)) is not None
    ]
    texts = (
        t for b in written for t in b.get("citationsContent", {}).get("content", [b])
    )
    inputs = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
    return Reply(
        calls,
        anthropic.ending_with(calls, response["stopReason"], _ENDINGS),
        text="".join(block.get("text", "") for block in texts),
        turn=[message | {"content": blocks}] if blocks else [],
        usage=Usage(sum(usage.get(k, 0) for k in inputs), usage.get("outputTokens", 0)),
    )


def _with_calls(turn: list[Message], calls: Iterator[Request]) -> list[Message]:
    def rewritten(use: Node) -> Node:
        call = next(calls)
        written = {"toolUseId": call.id, "name": call.name, "input": call.arguments}
        return {"toolUse": use | written}

    (message,) = turn
    blocks = [
        b if (use := _call_in(b)) is None else rewritten(use)
        for b in message["content"]
    ]
    return [message | {"content": blocks}]


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    results = [
        {"toolUseId": answer.call.id, "content": content_of(answer)}
        | ({"status": "error"} if answer.is_error else {})
        for answer in answers
    ]
    blocks = [{"toolResult": result} for result in results]
    return acceptable_to("", [{"role": "user", "content": blocks}])


class _Collector:
    def __init__(self) -> None:
        self._response: Node = {}
        self._starts: dict[int, Node] = {}
        self._deltas: dict[int, list[Node]] = {}

    def add(self, event: Node) -> str:
        match event:
            case {"contentBlockStart": {"contentBlockIndex": index, "start": start}}:
                self._starts[index] = start
                self._deltas.setdefault(index, [])
            case {"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}:
                self._deltas.setdefault(index, []).append(delta)
                return str(delta.get("text", ""))
            case {"messageStop": summary} | {"metadata": summary}:
                self._response |= summary
        return ""

    def reply(self) -> Node | None:
        if "stopReason" not in self._response:
            return None
        blocks = [
            _block(self._starts.get(i, {}), deltas)
            for i, deltas in self._deltas.items()
        ]
        message = {"role": "assistant", "content": blocks}
        return self._response | {"output": {"message": message}}


def _block(start: Node, deltas: list[Node]) -> Node:
    def pieces(key: str) -> list[Any]:
        return [delta[key] for delta in deltas if key in delta]

    if "toolUse" in start:
        text = "".join(piece["input"] for piece in pieces("toolUse"))
        arguments = object_or_text(text) if text else {}
        return {"toolUse": start["toolUse"] | {"input": arguments}}
    if "toolResult" in start:  # of a tool that the server ran
        content = [item for piece in pieces("toolResult") for item in piece]
        return {"toolResult": start["toolResult"] | {"content": content}}
    if "image" in start:
        data = b"".join(p.get("source", {}).get("bytes", b"") for p in pieces("image"))
        return {"image": start["image"] | {"source": {"bytes": data}}}
    if thoughts := pieces("reasoningContent"):
        return {"reasoningContent": _reasoning(thoughts)}
    written = {"text": "".join(pieces("text"))}
    if citations := pieces("citation"):
        return {"citationsContent": {"content": [written], "citations": citations}}
    return written


def _reasoning(pieces: list[Node]) -> Node:
    if redacted := b"".join(piece.get("redactedContent", b"") for piece in pieces):
        return {"redactedContent": redacted}
    thought = {"text": "".join(piece.get("text", "") for piece in pieces)}
    if signature := "".join(piece.get("signature", "") for piece in pieces):
        thought["signature"] = signature
    return {"reasoningText": thought}


def _send(
    client: Any, history: list[Any], tools: list[Node], options: Node, stream: bool
) -> Any:
    options = {"modelId" if key == "model" else key: v for key, v in options.items()}
    config = options.pop("toolConfig", {})
    config = {**config, "tools": [*tools, *(config.get("tools") or ())]}
    model = options.get("modelId", "")
    history = acceptable_to(model, history)
    if "writer." in model:
        history = [*map(_without_statuses, history)]
    send = client.converse_stream if stream else client.converse
    return send(messages=history, toolConfig=config, **options)


def _without_statuses(message: Message) -> Message:
    """Writer's models refuse a result's `status`. Its text says the same."""
    blocks = [
        {"toolResult": _without(b["toolResult"], "status")} if "toolResult" in b else b
        for b in message["content"]
    ]
    return message | {"content": blocks}


def _unforced(options: Node) -> Node:
    config = _without(options.get("toolConfig", {}), "toolChoice")
    return options | {"toolConfig": config}


def _without(members: Node, unwanted: str) -> Node:
    return {key: value for key, value in members.items() if key != unwanted}


BEDROCK = Provider(
    "bedrock",
    anthropic.PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    anthropic.STRICT,
    Api(
        lambda text: {"role": "user", "content": [{"text": text}]},
        _send,
        _Collector,
        lambda options: options.get("toolConfig", {}).get("tools"),
        _unforced,
        CallRules(
            _with_calls,
            ids_are_unique_in_history=True,
            not_in_a_name=re.compile(r"[^a-zA-Z0-9_-]"),
        ),
    ),
    files=FILES,
)
