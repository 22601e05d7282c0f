"""The command that runs the MCP server: `toolgen serve`, or this module with `python -m`."""

import ipaddress
import re
import socket
from collections.abc import Container
from importlib import import_module
from typing import Any

from ..runtime.calls.loading import LoadError, load_named
from ..runtime.core.libraries import LibraryError, require
from . import NEEDS

try:
    import click

    from ._flags import ToolboxFlags, toolbox_flags
except ImportError:
    require("Serving over MCP", NEEDS["mcp"])  # click comes with the SDK
    raise

#: How long calls may go on once the HTTP server has been told to stop.
_GRACE_SECONDS = 10


class _CannotServe(click.ClickException):
    exit_code = 2


@click.command("serve")
@click.argument("toolbox", metavar="[MODULE:TOOLBOX]", required=False)
@toolbox_flags
@click.option(
    "--host-approves",
    is_flag=True,
    help="Do not ask for approval: the client's host already has.",
)
@click.option(
    "--search",
    is_flag=True,
    help="List only a tool that finds the others and one that calls them.",
)
@click.option(
    "--conversation",
    metavar="MODULE:FUNCTION",
    help="Takes a request, and returns the conversation that it belongs to.",
)
@click.option(
    "--store",
    metavar="PATH|URL",
    envvar="TOOLGEN_STORE",
    show_envvar=True,
    help="An SQLite file or a PostgreSQL URL. Servers that share one act as one.",
)
@click.option("--http", is_flag=True, help="Serve Streamable HTTP in place of stdio.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 takes any free port.",
)
@click.option(
    "--auth",
    metavar="MODULE:VALUE",
    help="A pair of the SDK's AuthSettings and a TokenVerifier.",
)
@click.option(
    "--no-auth",
    is_flag=True,
    help="Listen beyond loopback although anyone who connects can call the tools.",
)
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    help="Also accept this name in the Host and Origin headers.",
)
def command(
    toolbox: str | None,
    flags: ToolboxFlags,
    host_approves: bool,
    search: bool,
    conversation: str | None,
    store: str | None,
    http: bool,
    **web: Any,
) -> None:
    """Serve a toolbox over MCP.

    Without MODULE:TOOLBOX, the built package is served, and each tool runs on the
    service that its `via` names.
    """
    if not http:
        _refuse_given(web)
    if conversation and (flags.only or not toolbox):
        raise click.UsageError(
            "--conversation chooses the tools itself. It needs MODULE:TOOLBOX, and no --only."
        )
    manner = {"host_approves": host_approves, "search": search}
    try:
        require("Serving over MCP", NEEDS["mcp"])
        if http:
            _serve_http(toolbox, flags, store, conversation, manner, **web)
        else:
            _serve_stdio(toolbox, flags, store, conversation, manner)
    except (LoadError, LibraryError) as error:
        raise _CannotServe(str(error)) from error


def _refuse_given(http_options: Container[str | None]) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(str(option.name))
        if option.name in http_options and source != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} needs --http.")


def _serve_stdio(
    toolbox: str | None,
    flags: ToolboxFlags,
    store: str | None,
    conversation: str | None,
    manner: dict[str, Any],
) -> None:
    from ._stdio import claim_stdio
    from .mcp import run_stdio

    claim_stdio()  # before the application is imported, which may print
    chat = _load(toolbox, flags, store)
    supply = _function(conversation) or (lambda request: chat)
    run_stdio(chat.toolbox, conversation=supply, **manner)


def _serve_http(
    toolbox: str | None,
    flags: ToolboxFlags,
    store: str | None,
    conversation: str | None,
    manner: dict[str, Any],
    *,
    host: str,
    port: int,
    auth: str | None,
    no_auth: bool,
    allowed_hosts: tuple[str, ...],
) -> None:
    from .mcp import UnsafeServerError, http_app

    chat = _load(toolbox, flags, store)
    if chat.context is not None or chat.approver is not chat.toolbox.approver:
        raise _CannotServe(
            f"{toolbox} is one conversation, which HTTP clients must not share. "
            "Name the toolbox, and give each client its own with --conversation."
        )
    try:
        app = http_app(
            chat.toolbox,
            conversation=_function(conversation),
            auth=_auth(auth),
            allowed_hosts=[_in_url(host), *allowed_hosts],
            **manner,
        )
    except UnsafeServerError as error:
        raise _CannotServe(str(error)) from error
    listener = _listener(host, port, beyond_loopback=bool(auth) or no_auth)
    url = f"http://{_in_url(host)}:{listener.getsockname()[1]}/mcp"
    click.echo(f"Serving {toolbox or chat.toolbox.catalog.package} at {url}", err=True)

    import uvicorn

    config = uvicorn.Config(
        app, log_level="warning", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    uvicorn.Server(config).run([listener])


def _load(toolbox: str | None, flags: ToolboxFlags, store: str | None) -> Any:
    chat = flags.conversation(toolbox)
    if store is None:
        return chat
    if chat.toolbox.store is not None:
        raise LoadError(
            f"{toolbox} has a store of its own. Leave out --store and TOOLGEN_STORE."
        )
    chat.toolbox.store = _store(store)
    stored = chat.toolbox.conversation(chat.context, state=chat.state())
    stored.approver = chat.approver
    return stored


def _store(location: str) -> Any:
    """No message repeats a URL, which may hold a password."""
    is_postgres = location.startswith(("postgresql://", "postgres://"))
    if not is_postgres and re.search(
        r"://|\b(host|dbname|user|password)\s*=", location
    ):
        raise LoadError("--store takes the path of a file, or a postgresql:// URL.")
    kind = "postgres" if is_postgres else "sqlite"
    try:
        # By name, since a generated package has only the stores in its settings.
        module = import_module(f"..stores.{kind}", __package__)
    except ModuleNotFoundError as error:
        raise LoadError(
            f'--store needs `stores = ["{kind}"]` under [tool.toolgen], and a new build.'
        ) from error
    try:
        return (module.PostgresStore if is_postgres else module.SqliteStore)(location)
    except (ImportError, OSError, ValueError) as error:
        raise LoadError(str(error)) from error


def _listener(host: str, port: int, *, beyond_loopback: bool) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (beyond_loopback or ipaddress.ip_address(address[0]).is_loopback):
            raise _CannotServe(
                f"On {host}, anyone who can reach this machine could call the tools. "
                "Authenticate them with --auth, or accept that with --no-auth."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise _CannotServe(f"Cannot listen on {host}:{port}: {error}") from error
    # Connections inherit it. asyncio sets it only on the sockets that it creates.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _function(reference: str | None) -> Any:
    if reference is None:
        return None
    if not callable(found := load_named(reference)):
        raise LoadError(f"{reference} is not a function.")
    return found


def _auth(reference: str | None) -> Any:
    from mcp.server.auth.settings import AuthSettings

    from .mcp import Auth

    if reference is None:
        return None
    match load_named(reference):
        case (AuthSettings() as settings, verifier) if hasattr(
            verifier, "verify_token"
        ):
            return Auth(settings, verifier)
    raise LoadError(f"{reference} is not a pair of AuthSettings and a TokenVerifier.")


if __name__ == "__main__":
    command()
