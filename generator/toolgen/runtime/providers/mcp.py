"""The Model Context Protocol: `tools/list` entries and `tools/call` results."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from ..core.attachments import Attachment
from ..definitions.dialect import EVERYTHING, Dialect
from ..definitions.writer import Definition
from ..schema.keywords import Node
from .media import in_base64
from .provider import Answer, Provider
from .reading import wire_form
from .reply import Message, Reply, Request

PLAIN = Dialect(EVERYTHING)
_URI = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]+:/|urn:)\S+")


def _envelope(tool: Definition) -> Node:
    effect, output = tool.contract.effect, tool.output_schema()
    return {
        "name": tool.contract.callable_name,
        **({"title": tool.contract.title} if tool.contract.title else {}),
        "description": tool.description,
        "inputSchema": tool.schema,
        **({} if output is None else {"outputSchema": _as_object(output)}),
        "annotations": {
            "readOnlyHint": effect == "read",
            "destructiveHint": effect == "destructive",
            "idempotentHint": tool.contract.is_idempotent,
        },
    }


def _as_object(schema: Node) -> Node:
    """The 2025-11-25 revision carries only objects, so any other result is wrapped."""
    if schema.get("type") == "object":
        return schema
    inner = dict(schema)
    defs = {"$defs": inner.pop("$defs")} if "$defs" in inner else {}
    wrapper = {"type": "object", "properties": {"result": inner}}
    return {**wrapper, "required": ["result"], **defs}


def _read_request(reply: Any) -> Reply:
    """Takes a `tools/call` request or only its parameters."""
    request = wire_form(reply, "name", "params")
    params = request.get("params") or request
    call_id = None if request.get("id") is None else str(request["id"])
    return Reply(
        [Request(call_id, params.get("name"), params.get("arguments"))], "finished"
    )


def call_result(answer: Answer) -> Message:
    files = (_content(file, n) for n, file in enumerate(answer.attachments, 1))
    result: Message = {
        "resultType": "complete",
        "content": [{"type": "text", "text": answer.text}, *files],
    }
    if answer.is_error:
        result["isError"] = True
    elif structured := answer.structured():
        schema, value = structured
        is_wrapped = _as_object(schema) is not schema
        result["structuredContent"] = {"result": value} if is_wrapped else value
    return result


def _content(file: Attachment, number: int) -> Node:
    """One that is named by a URI is that resource, whatever its type."""
    kind, name, text = file.media_type.partition("/")[0], file.name or "", file.text
    is_a_resource = _URI.fullmatch(name)
    if kind in ("image", "audio") and text is None and not is_a_resource:
        return {"type": kind, "data": in_base64(file), "mimeType": file.media_type}
    uri = name if is_a_resource else f"attachment:///{quote(name) or number}"
    held = {"blob": in_base64(file)} if text is None else {"text": text}
    resource = {"uri": uri, "mimeType": file.media_type, **held}
    return {"type": "resource", "resource": resource}


def _write_results(answers: Sequence[Answer]) -> list[Message]:
    return [call_result(answer) for answer in answers]


MCP = Provider("mcp", PLAIN, _envelope, _read_request, _write_results)
