"""The backend that passes calls on to an MCP server."""

import asyncio
import atexit
import os
import weakref
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from time import monotonic
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from mcp import types
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from ..runtime.calls.backend import Backend, Endpoint
from ..runtime.calls.context import Context
from ..runtime.calls.threads import backends_loop
from ..runtime.core.contract import Contract
from .mcp_connection import Connection
from .mcp_results import ResultReader, failure
from .mcp_transports import Transport, to_process, to_url
from .redaction import SENDING, Secrets, filter_logs, is_credential, secrets_among

_T = TypeVar("_T")


class Mcp(Backend):
    """The server starts with the first call, and again after it has died."""

    kind = "mcp"

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60.0,
    ) -> None:
        """`server` is a URL, or a command as a list of words.

        A command gets the SDK's minimal environment, and what `env` adds. `timeout` is
        how long the server may take to start, and how long a call may go without an
        answer or progress if its contract has no `timeout_seconds`.
        """
        if not timeout > 0:
            raise ValueError("`timeout` takes a number of seconds above 0.")
        headers, env = {**(headers or {})}, {**(env or {})}
        sent = [*headers.items()]
        transport: Callable[[], Transport]
        if isinstance(server, str):
            _check_url(server, headers, has_process_options=bool(env or cwd))
            transport, url = partial(to_url, server, headers), urlsplit(server)
            sent += [*parse_qsl(url.query), ("password", unquote(url.password or ""))]
            filter_logs()
        else:
            _check_command(server, env, has_headers=bool(headers))
            command = [os.fsdecode(word) for word in server]
            transport = partial(to_process, command, env, os.path.abspath(cwd or "."))
        # A server may well return what its variables hold, such as a key file's path.
        kept = [variable for variable in env.items() if is_credential(variable[0])]
        self._sent, self._known = secrets_among((*sent,)), secrets_among((*sent, *kept))
        self._server = _Server(transport, timeout, self._known)
        weakref.finalize(self, self._server.abandon).atexit = False

    def endpoint(self, contract: Contract) -> Endpoint:
        reader = ResultReader(contract.output_schema, self._sent, self._known)

        def start(arguments: dict[str, Any], ctx: Context[Any]) -> Future[Any]:
            return _submit(self._server.call(contract, arguments, ctx))

        def call(arguments: dict[str, Any], ctx: Context[Any]) -> object:
            job = start(arguments, ctx)
            try:
                return reader.read(job.result(), ctx)
            finally:
                job.cancel()  # if the caller was interrupted

        async def acall(arguments: dict[str, Any], ctx: Context[Any]) -> object:
            return reader.read(await asyncio.wrap_future(start(arguments, ctx)), ctx)

        return Endpoint(call, acall)

    def close(self) -> None:
        """Stop the server. A later call starts it again."""
        _submit(self._server.close()).result()

    async def aclose(self) -> None:
        await asyncio.wrap_future(_submit(self._server.close()))


def _check_url(url: str, headers: Mapping[str, str], has_process_options: bool) -> None:
    """No message repeats a value, which may be a secret."""
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError(
            "`Mcp` takes an http:// or https:// URL, or a command as a list of words, "
            'such as `["npx", "some-server"]`.'
        )
    if has_process_options:
        raise ValueError("`env` and `cwd` are for a command, not for a URL.")
    for name, value in headers.items():
        if not (isinstance(value, str) and value.isascii() and value.isprintable()):
            raise ValueError(f"The header {name!r} has to be one line of ASCII text.")


def _check_command(
    command: Sequence[object], env: Mapping[str, str], has_headers: bool
) -> None:
    if not command:
        raise ValueError("The command is empty.")
    if has_headers:
        raise ValueError("`headers` is for a URL. Give a command its secrets in `env`.")
    for name, value in env.items():
        if not isinstance(value, str):
            kind = type(value).__name__
            raise TypeError(f"The variable {name!r} has to be a str, not a {kind}.")


class _Server:
    """Holds the present connection. Its coroutines run on the backends' loop."""

    def __init__(
        self, transport: Callable[[], Transport], timeout: float, secrets: Secrets
    ) -> None:
        self._transport, self._timeout, self._secrets = transport, timeout, secrets
        self._connection: Connection | None = None

    async def call(
        self, contract: Contract, arguments: dict[str, Any], ctx: Context[Any]
    ) -> types.CallToolResult:
        assert contract.via
        SENDING.set(lambda: self._secrets)  # for this task, and those that it starts
        send = partial(self._send, contract.via.target, arguments, ctx)
        was_open = self._connection is not None and self._connection.is_open
        seconds_left = None if ctx.deadline is None else ctx.deadline - monotonic()
        try:
            async with asyncio.timeout(seconds_left):
                try:
                    return await send()
                except SessionNotFoundError:
                    pass  # the server has forgotten the session, and so ran nothing
                except ConnectionClosedError as error:
                    # It may have died just before the call. Only a read can risk it.
                    if not (was_open and contract.effect == "read") or error.__cause__:
                        raise
                return await send()
        except Exception as error:  # noqa: BLE001
            raise failure(error, self._secrets) from None

    async def _send(
        self, tool: str, arguments: dict[str, Any], ctx: Context[Any]
    ) -> types.CallToolResult:
        if self._connection is None or not self._connection.is_open:
            self._connection = Connection(self._transport(), self._timeout)
        connection = self._connection
        client = await connection.client()
        silence = asyncio.timeout(self._timeout if ctx.deadline is None else None)

        async def report(
            progress: float, total: float | None, message: str | None
        ) -> None:
            if is_waiting and ctx.deadline is None and not silence.expired():
                silence.reschedule(connection.loop.time() + self._timeout)
            ctx.progress(progress, total, message)

        is_waiting = True
        try:
            async with silence:
                return await client.call_tool(tool, arguments, progress_callback=report)
        except SessionNotFoundError:
            connection.end()
            raise
        finally:
            is_waiting = False

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection and connection.loop is asyncio.get_running_loop():
            await connection.close()

    def abandon(self) -> None:
        """The garbage collector calls this, from any thread, so it does not wait."""
        if self._connection:
            _submit(self.close())


def _submit(coroutine: Coroutine[Any, Any, _T]) -> Future[_T]:
    return asyncio.run_coroutine_threadsafe(coroutine, backends_loop())


@atexit.register
def _close_all() -> None:
    async def close() -> None:
        await asyncio.gather(*(each.close() for each in [*Connection.unfinished]))

    if Connection.unfinished:
        _submit(close()).result()


if hasattr(os, "register_at_fork"):  # the servers stay the parent's
    os.register_at_fork(after_in_child=Connection.unfinished.clear)
