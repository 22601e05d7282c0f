"""A toolbox as an MCP server, in the revisions 2026-07-28 and 2025-11-25."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache
from inspect import isawaitable
from typing import Any, NamedTuple, TypeAlias, cast

from ..runtime.calls.bound_tools import BoundTools
from ..runtime.calls.conversation import Conversation
from ..runtime.calls.toolbox import BaseToolbox
from ..runtime.core.jsontext import MAX_BYTES
from . import importing_for
from ._conversations import Conversations
from ._stdio import claim_stdio

with importing_for("mcp"):
    from mcp import types
    from mcp.server import Server, ServerRequestContext
    from mcp.server.auth.provider import TokenVerifier
    from mcp.server.auth.settings import AuthSettings
    from mcp.server.stdio import stdio_server
    from mcp.server.transport_security import TransportSecuritySettings
    from starlette.applications import Starlette

    from ._mcp_calls import Answerer, Caller, access_token, user_key

Request: TypeAlias = ServerRequestContext[Any]
#: Gives the conversation that a request belongs to.
Supplier: TypeAlias = Callable[[Request], Conversation | Awaitable[Conversation]]

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
#: One for each selection of tools that the conversations have.
_MAX_LISTINGS = 64


class UnsafeServerError(ValueError):
    """The server would be open to others, or could not keep its clients apart."""


class Auth(NamedTuple):
    """The SDK's bearer authentication, which checks nothing without both parts."""

    settings: AuthSettings
    verifier: TokenVerifier


def create_server(
    box: BaseToolbox,
    *,
    conversation: Supplier,
    host_approves: bool = False,
    search: bool = False,
) -> Server[Any]:
    """The SDK's low-level server, for a transport of the application's own.

    With `search`, it lists only a tool that finds the others and one that calls them.
    """
    answerer = Answerer(box, host_approves=host_approves)

    @lru_cache(_MAX_LISTINGS)
    def listing(held: BoundTools, offered: tuple[str, ...]) -> list[types.Tool]:
        return [types.Tool.model_validate(tool) for tool in held.definitions("mcp")]

    @lru_cache(len(box.names))
    def input_schema(name: str) -> dict[str, Any] | None:
        found = box.definitions_of([name], "mcp") if box.binding(name) else []
        return found[0]["inputSchema"] if found else None

    async def conversation_for(request: Request) -> Conversation:
        supplied = conversation(request)
        return await supplied if isawaitable(supplied) else supplied

    async def list_tools(request: Request, params: object) -> types.ListToolsResult:
        chat = await conversation_for(request)
        if search:
            _, searching = chat.with_search(over_mcp=True)
            own = searching.toolbox.definitions_of(searching.names, "mcp")
            return types.ListToolsResult(tools=own)
        # Asked each time, since a sunset may pass while the server runs.
        offered = tuple(chat.toolbox.offered())
        return types.ListToolsResult(tools=listing(chat.toolbox, offered))

    async def call_tool(request: Request, params: types.CallToolRequestParams) -> Any:
        chat = await conversation_for(request)
        if search:
            chat, searching = chat.with_search(over_mcp=True)
            name, arguments = searching.unwrap(params.name, params.arguments)
            params = params.model_copy(update={"name": name, "arguments": arguments})
        user = user_key(access_token(request.request))
        caller = Caller(user, request.session, request.request_id)
        return await answerer.answer(chat, params, caller)

    return Server(
        box.catalog.package,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=input_schema,
    )


def run_stdio(
    box: BaseToolbox,
    *,
    conversation: Supplier | None = None,
    host_approves: bool = False,
    search: bool = False,
) -> None:
    """Serve the one client on standard input and output, until it leaves."""
    chat = box.conversation()
    supply = conversation or (lambda request: chat)
    server = create_server(
        box, conversation=supply, host_approves=host_approves, search=search
    )
    wire = cast(Any, claim_stdio())

    async def serve() -> None:
        async with stdio_server(wire, wire) as (incoming, outgoing), outgoing:
            await server.run(incoming, wire, server.create_initialization_options())

    asyncio.run(serve())


def http_app(
    box: BaseToolbox,
    *,
    conversation: Supplier | None = None,
    host_approves: bool = False,
    search: bool = False,
    auth: Auth | None = None,
    allowed_hosts: Sequence[str] = (),
) -> Starlette:
    """An ASGI application that serves Streamable HTTP at /mcp.

    It answers only requests addressed to loopback, to the resource that `auth` names,
    or to one of `allowed_hosts`.
    """
    if box.uses_after and not (conversation or auth):
        raise UnsafeServerError(
            "These tools use `after`, but an HTTP request does not say which "
            "conversation it belongs to. Authenticate the clients (--auth), so that each "
            "user has one, or supply it with a function of the request (--conversation)."
        )
    resource = auth and auth.settings.resource_server_url
    own_name = [resource.host] if resource and resource.host else []
    supply = conversation or _by_user(box)
    server = create_server(
        box, conversation=supply, host_approves=host_approves, search=search
    )
    return server.streamable_http_app(
        transport_security=_accepting([*_LOOPBACK_NAMES, *own_name, *allowed_hosts]),
        auth=auth.settings if auth else None,
        token_verifier=auth.verifier if auth else None,
        # With room to spare, so that the model is told of arguments that are too large.
        max_request_body_size=2 * MAX_BYTES,
    )


def _accepting(names: Sequence[str]) -> TransportSecuritySettings:
    hosts = [host for name in names for host in (name, f"{name}:*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


def _by_user(box: BaseToolbox) -> Supplier:
    users = Conversations(box, "mcp")

    def supply(request: Request) -> Conversation:
        token = access_token(request.request)
        return users[user_key(token)].using(context=token)

    return supply
