"""Amazon Bedrock's Converse API. Its strictest models are Anthropic's."""

from collections.abc import Sequence
from typing import Any

from ..definitions.writer import Definition
from ..schema.keywords import Node
from ..schema.phrases import phrase
from . import anthropic
from .provider import Answer, Api, Message, Provider, Reply, Request, Usage
from .reading import wire_form

#: With any other key at the root of a plain schema, Nova may ignore the tool.
_ROOT_KEYS = ("type", "properties", "required", "$defs")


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


def _read_reply(reply: Any) -> Reply:
    response = wire_form(reply, "stopReason")
    message = (response.get("output") or {}).get("message") or {}
    blocks, usage = message.get("content") or [], response.get("usage") or {}
    calls = [
        Request(use.get("toolUseId"), use.get("name"), use.get("input"))
        for block in blocks
        if (use := block.get("toolUse")) and use.get("type") != "server_tool_use"
    ]
    # A call that was cut off may lack its input, without which it cannot be sent back.
    echoed = [
        {"toolUse": {"input": {}} | b["toolUse"]} if "toolUse" in b else b
        for b in blocks
    ]
    inputs = ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens")
    return Reply(
        calls,
        cut_off=response["stopReason"] not in ("tool_use", "end_turn", "stop_sequence"),
        text="".join(block.get("text", "") for block in blocks),
        turn=[message | {"content": echoed}] if blocks else [],
        usage=Usage(sum(usage.get(k, 0) for k in inputs), usage.get("outputTokens", 0)),
    )


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    results = [
        {"toolUseId": answer.call.id, "content": [{"text": answer.text}]}
        | ({"status": "error"} if answer.is_error else {})
        for answer in answers
    ]
    return [{"role": "user", "content": [{"toolResult": result} for result in results]}]


def _send(client: Any, history: list[Any], tools: list[Node], options: Node) -> Any:
    options = {"modelId" if key == "model" else key: v for key, v in options.items()}
    config = options.pop("toolConfig", {})
    config = {**config, "tools": [*tools, *(config.get("tools") or ())]}
    return client.converse(messages=history, toolConfig=config, **options)


BEDROCK = Provider(
    "bedrock",
    anthropic.PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    anthropic.STRICT,
    Api(lambda text: {"role": "user", "content": [{"text": text}]}, _send),
)
