"""`Mcp`: what the application gives it, and each tool's endpoint."""

import asyncio
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from mcp import StdioServerParameters, stdio_client

from ...runtime.calls.backend import Backend, Endpoint
from ...runtime.calls.context import Context
from ...runtime.calls.running import complete
from ...runtime.core.contract import Contract
from ..redaction import Secrets, filter_logs, is_credential, secrets_among
from .client import ClientSession, to_url
from .process import ProcessSession
from .results import ResultReader, failure
from .server import Server, Wait, blocking, yielding
from .session import Session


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
        if isinstance(server, str):
            _check_url(server, headers, has_process_options=bool(env or cwd))
            url = urlsplit(server)
            sent += [*parse_qsl(url.query), ("password", unquote(url.password or ""))]
        else:
            _check_command(server, env, has_headers=bool(headers))
        # A server may well return what its variables hold, such as a key file's path.
        kept = [variable for variable in env.items() if is_credential(variable[0])]
        self._sent, self._known = secrets_among((*sent,)), secrets_among((*sent, *kept))
        connect: Callable[[], Session]
        if isinstance(server, str):
            filter_logs()
            transport = partial(to_url, server, headers)
            connect = partial(ClientSession, transport, timeout, self._known)
        else:
            command, folder = [*map(os.fsdecode, server)], os.path.abspath(cwd or ".")
            connect = partial(_start, command, env, folder, timeout)
        self._server = Server(connect, timeout)
        weakref.finalize(self, self._server.abandon).atexit = False

    def endpoint(self, contract: Contract) -> Endpoint:
        reader = ResultReader(contract.output_schema, self._sent, self._known)

        async def call(
            wait: Wait, arguments: dict[str, Any], ctx: Context[Any]
        ) -> object:
            try:
                answer = await self._server.call(contract, arguments, ctx, wait)
            except Exception as error:  # noqa: BLE001
                raise failure(error, self._known) from None
            return reader.read(answer, ctx)

        return Endpoint(
            lambda arguments, ctx: complete(call(blocking, arguments, ctx)),
            partial(call, yielding),
        )

    def close(self) -> None:
        """Stop the server. A later call starts it again."""
        if session := self._server.session:
            session.close()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)


def _start(
    command: list[str], env: dict[str, str], cwd: str, timeout: float
) -> Session:
    if (
        sys.platform == "win32"
    ):  # there, the SDK has the system end a server with its owner
        server = StdioServerParameters(
            command=command[0], args=command[1:], env=env, cwd=cwd
        )
        return ClientSession(partial(stdio_client, server), timeout, Secrets([]))
    else:
        return ProcessSession(command, env, cwd, timeout)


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
