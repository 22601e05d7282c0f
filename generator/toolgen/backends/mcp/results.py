"""An MCP server's answer as a result with attachments, or as an error."""

from base64 import b64decode
from collections.abc import Container
from typing import Any

import httpx2
from jiter import from_json
from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from ...runtime.calls.backend_errors import BackendError, ServiceError, ServiceFault
from ...runtime.calls.context import Context
from ...runtime.core.jsontext import compact
from ...runtime.core.rejection import MAX_TEXT
from ...runtime.core.wording import bounded
from ...runtime.schema.view import Schema
from ..redaction import Secrets
from .client import RefusedError
from .session import NotConnectedError

_NO_CONTENT = "The call succeeded. It returned no text."
_NO_REASON = "The tool reported an error, and gave no reason."
#: Takes the place of an attachment's base64 in structured content. It is base64 itself.
_ATTACHED = "attached"
#: The server broke down, or the SDK could not read its answer. It may have run the call.
_BREAKDOWNS = (types.INTERNAL_ERROR, types.INVALID_REQUEST, types.PARSE_ERROR)


class ResultReader:
    def __init__(
        self, output_schema: dict[str, Any] | None, sent: Secrets, known: Secrets
    ) -> None:
        """What is `sent` with a request is hidden everywhere, all that is `known` in errors."""
        self._sent, self._known = sent, known
        self._wanted = None if output_schema is None else Schema(output_schema).root

    def read(self, answer: types.CallToolResult, ctx: Context[Any]) -> object:
        text = "\n".join(filter(None, map(_text_of, answer.content)))
        text, structured = self._sent.text(text), self._sent.data(
            answer.structured_content
        )
        if answer.is_error:
            said = text or (compact(structured) if structured else _NO_REASON)
            raise ServiceError(bounded(self._known.text(said), MAX_TEXT))
        try:
            encoded = {_attach(block, ctx, self._sent) for block in answer.content} - {
                None
            }
        except ValueError as error:  # not base64, or no media type
            raise failure(error, self._known) from error
        if encoded:
            structured = _without(structured, encoded)
        if self._wanted is None:
            return _untyped(text, structured)
        if structured is None:
            is_text = self._wanted.is_valid(text)
            return text if is_text else _parsed(text)
        match structured:
            # FastMCP wraps a result that is no object, and import states the result itself.
            case {"result": inner, **rest} if not rest:
                is_wrapped = "result" not in self._wanted.possible_properties
                if is_wrapped and not self._wanted.is_valid(structured):
                    return inner
        return structured


def _text_of(block: types.ContentBlock) -> str | None:
    if isinstance(block, types.ResourceLink):
        about = f" {block.description}" if block.description else ""
        return f"[{block.name}]({block.uri}){about}"
    return block.text if isinstance(block, types.TextContent) else None


def _attach(
    block: types.ContentBlock, ctx: Context[Any], secrets: Secrets
) -> str | None:
    """Gives the base64 that was attached, if there was any."""
    match block:
        case types.ImageContent() | types.AudioContent():
            ctx.attach(b64decode(block.data), block.mime_type)
            return block.data
        case types.EmbeddedResource(resource=types.TextResourceContents() as held):
            ctx.attach(
                secrets.text(held.text), held.mime_type or "text/plain", held.uri
            )
        case types.EmbeddedResource(resource=types.BlobResourceContents() as held):
            media_type = held.mime_type or "application/octet-stream"
            ctx.attach(secrets.binary(b64decode(held.blob)), media_type, held.uri)
            return held.blob
    return None


def _without(value: Any, encoded: Container[str | None]) -> Any:
    """Servers repeat an image in their structured content, where it would be text."""
    if isinstance(value, dict):
        return {key: _without(member, encoded) for key, member in value.items()}
    if isinstance(value, list):
        return [_without(item, encoded) for item in value]
    return _ATTACHED if value and isinstance(value, str) and value in encoded else value


def _untyped(text: str, structured: Any) -> object:
    """Both the text and the structured content, unless one only repeats the other."""
    if structured is None:
        return text if text.strip() else _NO_CONTENT
    parsed = _parsed(text)
    if not text or parsed == structured:
        return structured
    if isinstance(structured, dict) and [*structured.values()] in ([text], [parsed]):
        return text
    return f"{text}\n{compact(structured)}"


def _parsed(text: str) -> Any:
    try:
        return from_json(text.encode(), allow_inf_nan=False)
    except ValueError:
        return text or None


def failure(error: Exception, secrets: Secrets) -> BackendError:
    """Of an exception only the type is repeated, since its text may hold the address."""
    causes = _causes(error)
    for cause in causes:
        if isinstance(cause, RefusedError):
            return _refusal(cause.status)
    if isinstance(error, NotConnectedError) or any(
        isinstance(cause, httpx2.ConnectError) for cause in causes
    ):
        message = "The MCP server could not be started or reached."
        return ServiceFault(message, ran=False, cause=type(causes[-1]).__name__)
    if isinstance(error, TimeoutError):
        return ServiceFault("The tool took too long.", ran=True, code="timeout")
    if not isinstance(error, MCPError):
        message = f"The MCP server's answer cannot be read ({type(error).__name__})."
        return ServiceFault(message, ran=True)
    if isinstance(error, ConnectionClosedError):
        return ServiceFault("The MCP server went away before it answered.", ran=True)
    message = bounded(secrets.text(error.message), MAX_TEXT)
    is_breakdown = error.code in _BREAKDOWNS
    return ServiceFault(message, ran=True) if is_breakdown else ServiceError(message)


def _refusal(status: int) -> BackendError:
    if status == 429:
        hint = "Wait a little, and send the call again."
        message = "The MCP server is getting too many requests."
        return ServiceError(message, code="rate_limited", hint=hint, retryable=True)
    message = f"The MCP server refused the application's credentials (HTTP {status})."
    if status == 403:
        return ServiceError(message, code="forbidden", hint="Tell the user.")
    return ServiceFault(message, ran=False, code="unauthorized", hint="Tell the user.")


def _causes(error: BaseException | None) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [cause for inner in error.exceptions for cause in _causes(inner)]
    return [] if error is None else [error, *_causes(error.__cause__)]
