"""The Model Context Protocol: `tools/list` entries and `tools/call` results."""

from collections.abc import Sequence
from typing import Any

from ..keywords import Node
from .dialect import EVERYTHING, Dialect
from .provider import Answer, Call, Draft, Message, Provider, Reply
from .reading import wire_form

PLAIN = Dialect(EVERYTHING)


def _envelope(draft: Draft) -> Node:
    effect, output = draft.contract.effect, draft.output_schema()
    return {
        "name": draft.contract.callable_name,
        "description": draft.description,
        "inputSchema": draft.schema,
        **({} if output is None else {"outputSchema": output}),
        "annotations": {
            "readOnlyHint": effect == "read",
            "destructiveHint": effect == "destructive",
        },
    }


def _read_request(reply: Any) -> Reply:
    """Takes a `tools/call` request or only its parameters."""
    request = wire_form(reply, "name", "params")
    params = request.get("params") or request
    call_id = None if request.get("id") is None else str(request["id"])
    return Reply(
        [Call(call_id, params.get("name"), params.get("arguments"))], cut_off=False
    )


def call_result(answer: Answer) -> Message:
    result: Message = {
        "resultType": "complete",
        "content": [{"type": "text", "text": answer.text}],
    }
    if answer.is_error:
        result["isError"] = True
    elif (structured := answer.structured()) is not None:
        result["structuredContent"] = structured
    return result


def _write_results(answers: Sequence[Answer]) -> list[Message]:
    return [call_result(answer) for answer in answers]


MCP = Provider("mcp", PLAIN, _envelope, _read_request, _write_results)
