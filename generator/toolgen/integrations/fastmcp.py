"""A toolbox as FastMCP tools: `FastMCP("desk", tools=tools(box))`."""

from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import Any
from uuid import uuid4

from ..runtime.calls.conversation import Conversation
from ..runtime.calls.toolbox import BaseToolbox
from . import importing_for
from ._conversations import Conversations, with_context

with importing_for("fastmcp"):
    from fastmcp import Context
    from fastmcp.server.dependencies import get_context
    from fastmcp.tools.base import InputRequiredToolResult, Tool, ToolResult
    from mcp import types
    from mcp.types.version import MODERN_PROTOCOL_VERSIONS
    from pydantic import Field

    from ._mcp_calls import Answerer, Caller, access_token, user_key


class _ContractTool(Tool):
    answer: Callable[[dict[str, Any]], Awaitable[ToolResult]] = Field(exclude=True)

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        return await self.answer(arguments)


def tools(
    box: BaseToolbox,
    *,
    conversation: Callable[[Context], Conversation] | None = None,
    host_approves: bool = False,
) -> list[Tool]:
    """`conversation` gives the one that a request belongs to."""
    answerer = Answerer(box, host_approves=host_approves)
    clients = Conversations(box, "fastmcp")
    # Random, since the servers of other users may have the same store.
    local_client = uuid4().hex

    def conversation_for(tool: str, context: Context) -> Conversation:
        if conversation:
            return conversation(context)
        client = _client(context, local_client)
        if client is None and box.catalog.entries[tool].after:
            raise RuntimeError(
                f"`{tool}` uses `after`, but this HTTP request does not say which "
                "conversation it belongs to. Authenticate the clients, or pass "
                "`conversation=` to `tools`."
            )
        return clients[client]

    async def answer(tool: str, arguments: dict[str, Any]) -> ToolResult:
        context = get_context()
        chat = with_context(conversation_for(tool, context), context)
        params = types.CallToolRequestParams(
            name=tool,
            arguments=arguments,
            request_state=context.request_state,
            input_responses=context.input_responses,
        )
        result = await answerer.answer(chat, params, _caller(context))
        if isinstance(result, types.InputRequiredResult):
            return InputRequiredToolResult(result)
        return ToolResult.from_mcp_result(types.CallToolResult.model_validate(result))

    return [
        _ContractTool(
            name=listed.name,
            title=listed.title,
            tags={*box.catalog.entries[listed.name].tags},
            description=listed.description,
            parameters=listed.input_schema,
            output_schema=listed.output_schema,
            annotations=listed.annotations,
            answer=partial(answer, listed.name),
        )
        for listed in map(types.Tool.model_validate, box.definitions("mcp"))
    ]


def _caller(context: Context) -> Caller | None:
    request = context.request_context
    if request is None:
        return None
    user = user_key(access_token(request.request))
    return Caller(user, request.session, request.request_id)


def _client(context: Context, local_client: str) -> Hashable | None:
    """What tells this client from the others. None if nothing does."""
    request = context.request_context
    if request is None:
        return None
    http = request.request
    user = user_key(access_token(http))
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        return user if http else local_client
    in_session = http is None or "mcp-session-id" in http.headers
    return (user, context.session_id) if in_session else user
