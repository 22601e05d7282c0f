"""OpenAI's Responses and Chat Completions APIs, and servers that copy the latter."""

from collections.abc import Sequence
from typing import Any

from ..definitions.dialect import (
    COMMON_FORMATS,
    EVERYTHING,
    Dialect,
    Limits,
    fits_a_grammar,
    has_no_unicode_class,
    keeping,
)
from ..definitions.writer import Definition
from ..schema.keywords import CONSTRAINTS, Node, walk
from .provider import Answer, Api, Message, Provider, Reply, Request, Usage
from .reading import wire_form

_MAX_TOOLS = 128


def _accepts_as_written(schema: Any) -> bool:
    """Whether a subschema that is not lowered avoids what plain mode refuses."""
    for _, node in walk(schema):
        patterns = [node.get("pattern", ""), *node.get("patternProperties", ())]
        lacks_items = "array" in node.get("type", ()) and "items" not in node
        lists_containers = any(isinstance(v, dict | list) for v in node.get("enum", ()))
        if (
            lacks_items
            or lists_containers
            or not all(map(has_no_unicode_class, patterns))
        ):
            return False
    return True


PLAIN = Dialect(
    {
        **EVERYTHING,
        "pattern": has_no_unicode_class,
        "patternProperties": lambda held: all(map(has_no_unicode_class, held)),
        "allOf": lambda rules: all(map(_accepts_as_written, rules)),
        "propertyNames": _accepts_as_written,
    }
)
STRICT = Dialect(
    {
        **keeping(*CONSTRAINTS["number"], "minItems", "maxItems"),
        "enum": lambda values: not any('"' in f"{v}" or "\n" in f"{v}" for v in values),
        "format": COMMON_FORMATS.__contains__,
        "pattern": fits_a_grammar,
    },
    strict=True,
    null_for_absent=True,
    limits=Limits(
        properties=5000,
        depth=10,
        enum_values=1000,
        characters=120_000,
        long_enum_characters=15_000,
    ),
)


def _function(tool: Definition) -> Node:
    return {
        "name": tool.contract.callable_name,
        "description": tool.description,
        "parameters": tool.schema,
    }


def _user_message(text: str) -> Message:
    return {"role": "user", "content": text}


def _with_tools(options: Node, tools: list[Node]) -> Node:
    return {**options, "tools": [*tools, *(options.get("tools") or ())]}


def _read_response(reply: Any) -> Reply:
    response = wire_form(reply, "output")
    items, usage = response["output"] or [], response.get("usage") or {}
    calls = [item for item in items if item.get("type") == "function_call"]
    statuses = {part.get("status") for part in (response, *calls)}
    messages = [item for item in items if item.get("type") == "message"]
    return Reply(
        [
            Request(c.get("call_id"), _qualified_name(c), c.get("arguments"))
            for c in calls
        ],
        cut_off=not statuses <= {"completed", None},
        text="".join(
            part.get("text") or part.get("refusal") or ""
            for message in messages
            for part in message.get("content") or ()
        ),
        turn=items,
        usage=Usage(usage.get("input_tokens") or 0, usage.get("output_tokens") or 0),
    )


def _qualified_name(call: Node) -> Any:
    """Our tools are in no namespace, so a call from one is somebody else's."""
    return (
        f"{call['namespace']}.{call.get('name')}"
        if call.get("namespace")
        else call.get("name")
    )


def _write_outputs(answers: Sequence[Answer]) -> list[Message]:
    return [
        {"type": "function_call_output", "call_id": a.call.id, "output": a.text}
        for a in answers
    ]


RESPONSES = Provider(
    "openai-responses",
    PLAIN,
    # Left out, `strict` would mean "strict if possible" here.
    lambda tool: {
        "type": "function",
        **_function(tool),
        "strict": bool(tool.strict),
    },
    _read_response,
    _write_outputs,
    STRICT,
    Api(
        _user_message,
        lambda client, history, tools, options: client.responses.create(
            input=history, **_with_tools(options, tools)
        ),
    ),
    _MAX_TOOLS,
)


def _read_completion(reply: Any) -> Reply:
    completion = wire_form(reply, "choices")
    choice = (completion["choices"] or [{}])[0]
    message, usage = choice.get("message") or {}, completion.get("usage") or {}
    calls = [
        Request(call.get("id"), function.get("name"), function.get("arguments"))
        for call in message.get("tool_calls") or ()
        for function in [call.get("function") or call.get("custom") or {}]
    ]
    content = message.get("content") or message.get("refusal") or ""
    # A forced call ends with "stop", and so does any call on some compatible servers.
    finished = str(choice.get("finish_reason")).lower() in ("tool_calls", "stop")
    return Reply(
        calls,
        cut_off=not finished,
        text=(
            content
            if isinstance(content, str)
            else "".join(part.get("text") or "" for part in content)
        ),
        turn=[message] if message else [],
        usage=Usage(
            usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
        ),
    )


def _write_tool_messages(answers: Sequence[Answer]) -> list[Message]:
    return [
        {"role": "tool", "tool_call_id": a.call.id, "content": a.text} for a in answers
    ]


CHAT = Provider(
    "openai-chat",
    PLAIN,
    lambda tool: {
        "type": "function",
        "function": _function(tool) | tool.strict_flag,
    },
    _read_completion,
    _write_tool_messages,
    STRICT,
    Api(
        _user_message,
        lambda client, history, tools, options: client.chat.completions.create(
            messages=history, **_with_tools(options, tools)
        ),
    ),
    _MAX_TOOLS,
)
