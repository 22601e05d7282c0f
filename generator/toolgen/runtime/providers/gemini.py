"""Google's `generateContent`, with schemas in `parametersJsonSchema`."""

import re
from collections.abc import Sequence
from typing import Any

from ..definitions.dialect import COMMON_FORMATS, Dialect, keeping
from ..definitions.writer import Definition
from ..schema.keywords import Node
from .provider import Answer, Api, Message, Provider, Reply, Request, Usage
from .reading import wire_form

# `maxItems` is left out: a request fails once its values add up to about 960.
PLAIN = Dialect(
    {
        **keeping("enum", "minimum", "maximum", "minItems"),
        **keeping("prefixItems", "patternProperties"),
        "format": COMMON_FORMATS.__contains__,
    },
    re.compile(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}"),
    recursion_needs_exit=True,
)


def _envelope(tool: Definition) -> Node:
    return {
        "name": tool.contract.callable_name,
        "description": tool.description,
        "parametersJsonSchema": tool.schema,
    }


def _get(held: Node, key: str) -> Any:
    """The API reads and its SDK writes both `finishReason` and `finish_reason`."""
    return held.get(key) or held.get(re.sub(r"[A-Z]", r"_\g<0>", key).lower())


def _read_reply(reply: Any) -> Reply:
    response = wire_form(reply, "candidates", "promptFeedback", "prompt_feedback")
    candidate = (response.get("candidates") or [{}])[0]
    content = candidate.get("content") or {}
    usage = _get(response, "usageMetadata") or {}
    parts = content.get("parts") or []
    outputs = ("candidatesTokenCount", "thoughtsTokenCount")
    return Reply(
        [
            Request(call.get("id"), call.get("name"), call.get("args"))
            for part in parts
            if (call := _get(part, "functionCall"))
        ],
        cut_off=_get(candidate, "finishReason") != "STOP",
        text="".join(
            part.get("text") or "" for part in parts if not part.get("thought")
        ),
        turn=[content] if parts else [],
        usage=Usage(
            _get(usage, "promptTokenCount") or 0,
            sum(_get(usage, k) or 0 for k in outputs),
        ),
    )


def _write_answers(answers: Sequence[Answer]) -> list[Message]:
    # Text, not data: a `$ref` key anywhere in a response fails the request.
    responses = [
        ({"id": answer.call.id} if answer.call.id else {})
        | {
            "name": answer.call.name,
            "response": {"error" if answer.is_error else "output": answer.text},
        }
        for answer in answers
    ]
    return [{"role": "user", "parts": [{"functionResponse": r} for r in responses]}]


def _send(client: Any, history: list[Any], tools: list[Node], options: Node) -> Any:
    config = options.get("config") or {}
    config = {key: value for key, value in dict(config).items() if value is not None}
    config["tools"] = [{"functionDeclarations": tools}, *(config.get("tools") or ())]
    return client.models.generate_content(
        contents=history, **options | {"config": config}
    )


GEMINI = Provider(
    "gemini",
    PLAIN,
    _envelope,
    _read_reply,
    _write_answers,
    api=Api(lambda text: {"role": "user", "parts": [{"text": text}]}, _send),
    max_tools=128,
)
