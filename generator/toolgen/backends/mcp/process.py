"""A session with a child process, on POSIX.

The SDK's client is not used here: it takes longer over a call than the whole rest of the
gateway, and needs an event loop.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, NamedTuple

from mcp import MCPError, types
from mcp.client.stdio import get_default_environment
from mcp.shared.exceptions import ConnectionClosedError

from ...runtime import __version__
from ...runtime.core.jsontext import compact, number_of
from .session import FAREWELL_SECONDS, MAX_MESSAGE_BYTES, OnProgress, Session

_KEEPER = Path(__file__).with_name("keeper.py")
_CLIENT = {"name": "toolgen", "version": __version__}
_INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": _CLIENT,
}
#: 2026-07-28 has no handshake. Each request says this instead.
_MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": _CLIENT,
}
_UNSUPPORTED = "Sampling, elicitation and roots are not supported."
_parse = json.JSONDecoder(parse_float=number_of).decode


class _Request(NamedTuple):
    answer: Future[Any]
    read: Callable[[Any], Any]
    on_progress: OnProgress | None


class ProcessSession(Session):
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], cwd: str, timeout: float
    ) -> None:
        super().__init__()
        self._meta: dict[str, Any] = {}
        self._ids = count(1)
        self._unanswered: dict[int, _Request] = {}
        #: A thread writes these, so that a server that does not read blocks no caller.
        self._lines: SimpleQueue[bytes | None] = SimpleQueue()
        self._ending = threading.Event()
        _in_thread(self._supervise, command, env, cwd, timeout)

    def start(
        self, tool: str, arguments: dict[str, Any], on_progress: OnProgress
    ) -> Future[types.CallToolResult]:
        number = next(self._ids)
        meta = self._meta | {"progressToken": number}
        params = {"name": tool, "arguments": arguments, "_meta": meta}
        answer = self._ask(number, "tools/call", params, _call_result, on_progress)
        answer.add_done_callback(partial(self._withdraw, number))
        return answer

    def end(self) -> None:
        self._is_over = True
        self._ending.set()
        for number in [*self._unanswered]:
            self._fail_as_closed(number)

    def _supervise(
        self, command: Sequence[str], env: Mapping[str, str], cwd: str, timeout: float
    ) -> None:
        keeper = [sys.executable, "-I", "-S", str(_KEEPER), str(os.getpid())]
        try:
            process = subprocess.Popen(
                [*keeper, *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**get_default_environment(), **env},
                cwd=cwd,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return self._finish(error)
        _in_thread(self._write, process.stdin)
        _in_thread(self._read, process.stdout)
        try:
            self._shake_hands(timeout)
        except Exception as error:  # noqa: BLE001 - each waiting call gets it
            self.end()
            self.opened.set_exception(error)
        else:
            self.opened.set_result(None)
        self._ending.wait()
        self._lines.put(None)  # the end of its input asks a server to exit
        with suppress(subprocess.TimeoutExpired):
            process.wait(FAREWELL_SECONDS)
        process.terminate()
        process.wait()
        self._finish(_closed())

    def _shake_hands(self, timeout: float) -> None:
        """The older revision comes first, since an old server may choke on the newer."""
        try:
            self._ask(next(self._ids), "initialize", _INITIALIZE).result(timeout)
        except MCPError:
            self._meta = _MODERN_META
            params = {"_meta": self._meta}
            self._ask(next(self._ids), "server/discover", params).result(timeout)
        else:
            self._send(method="notifications/initialized")

    def _ask(
        self,
        number: int,
        method: str,
        params: Mapping[str, Any],
        read: Callable[[Any], Any] = dict,
        on_progress: OnProgress | None = None,
    ) -> Future[Any]:
        request = self._unanswered[number] = _Request(Future(), read, on_progress)
        if self._is_over:
            self._fail_as_closed(number)
        else:
            self._send(id=number, method=method, params=params)
        return request.answer

    def _withdraw(self, number: int, answer: Future[Any]) -> None:
        if answer.cancelled() and self._unanswered.pop(number, None) is not None:
            self._send(method="notifications/cancelled", params={"requestId": number})

    def _fail_as_closed(self, number: int) -> None:
        if request := self._unanswered.pop(number, None):
            with suppress(InvalidStateError):  # it has just been cancelled
                request.answer.set_exception(_closed())

    def _send(self, **message: Any) -> None:
        self._lines.put(f"{compact({'jsonrpc': '2.0'} | message)}\n".encode())

    def _write(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while line := self._lines.get():
                pipe.write(line)
                pipe.flush()
        self.end()

    def _read(self, pipe: IO[bytes]) -> None:
        try:
            with pipe:
                while (line := pipe.readline(MAX_MESSAGE_BYTES)).endswith(b"\n"):
                    # Servers also print banners and logs here.
                    with suppress(ValueError, RecursionError):
                        self._receive(_parse(line.decode(errors="replace")))
        finally:
            self.end()

    def _receive(self, message: object) -> None:
        match message:
            case {"method": "ping", "id": str() | int() as number}:
                self._send(id=number, result={})
            case {"method": _, "id": str() | int() as number}:
                error = {"code": types.METHOD_NOT_FOUND, "message": _UNSUPPORTED}
                self._send(id=number, error=error)
            case {
                "method": "notifications/progress",
                "params": {"progressToken": int(number)} as params,
            }:
                request = self._unanswered.get(number)
                if request and request.on_progress:
                    news = types.ProgressNotificationParams.model_validate(params)
                    request.on_progress(news.progress, news.total, news.message)
            case {"id": int(number), **response} if {"result", "error"} & {*response}:
                if request := self._unanswered.pop(number, None):
                    with suppress(InvalidStateError):  # it has just been cancelled
                        _settle(request, response)


def _settle(request: _Request, response: Mapping[Any, Any]) -> None:
    try:
        if error := response.get("error"):
            raise MCPError.from_error_data(types.ErrorData.model_validate(error))
        result = request.read(response.get("result"))
    except Exception as failure:  # noqa: BLE001 - whoever waits for the answer gets it
        request.answer.set_exception(failure)
    else:
        request.answer.set_result(result)


def _call_result(result: Any) -> types.CallToolResult:
    if result.get("resultType") == "input_required":
        raise MCPError(types.INVALID_REQUEST, _UNSUPPORTED)
    return types.CallToolResult.model_validate({"content": []} | result)


def _closed() -> ConnectionClosedError:
    return ConnectionClosedError(types.CONNECTION_CLOSED, "Connection closed")


def _in_thread(function: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(
        target=function, args=arguments, name="toolgen-mcp", daemon=True
    ).start()
