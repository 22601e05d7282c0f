"""Asking the model for one reply, through the client that the application has brought."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from inspect import isasyncgen, isawaitable
from typing import Any

from ..calls.endings import LOGGER
from ..calls.running import Callee, Invoke
from ..calls.threads import Job
from ..providers.provider import Provider
from ..providers.reading import error_in, plain
from ..providers.reply import Reply, ReplyError

_LANE = "the model"
_END: Any = object()


class Model:
    def __init__(
        self, provider: Provider, client: Any, options: dict[str, Any], invoke: Invoke
    ) -> None:
        if provider.api is None:
            raise ValueError(
                f"{provider.name} is not a model provider, so there is no loop to run."
            )
        self.api, self.options = provider.api, options
        #: The names of the tools that the options add to the request.
        self.foreign = {*_names_in(self.api.added_tools(options))}
        #: The options by which a request finds what the server has kept.
        self.carried: dict[str, Any] = {}
        #: Whether the options are still as given, with any demand for a call.
        self.is_forced = True
        #: The last reply, as it came.
        self.raw: Any = None
        self._provider, self._client, self._invoke = provider, client, invoke
        self._sender = Callee(self._send, _LANE)

    async def ask(
        self, history: list[Any], tools: list[Any], *, stream: bool
    ) -> AsyncGenerator[str | Reply, None]:
        """Yields any streamed text, and then the reply."""
        self.raw, said = None, []
        try:
            request = (self._client, [*history], tools, self.options, stream)
            sent = await self._invoke(self._sender, request)
            if stream:
                collector = self.api.collector()
                async with aclosing(self._events(sent)) as events:
                    async for event in events:
                        if text := collector.add(event):
                            said.append(text)
                            yield text
                self.raw = collector.reply()
            else:
                self.raw = sent
        except Exception as error:
            remedy = self.api.remedy(error)
            if remedy == "ask_again":
                LOGGER.warning("the model failed to write a call: %s", error)
                yield Reply([], "malformed")
            elif remedy == "stream" and not stream:
                async for item in self.ask(history, tools, stream=True):
                    yield item
            else:
                raise
        else:
            has_broken_off = stream and self.raw is None
            yield _broken_off("".join(said)) if has_broken_off else self._read()

    def carry(self, carried: Mapping[str, Any]) -> None:
        self.carried |= carried
        for option, id in carried.items():
            given = self.options.get(option)
            self.options[option] = given | {"id": id} if isinstance(given, dict) else id

    def stop_forcing(self) -> None:
        """A demand for a call binds every request that carries it, so the model could never end."""
        self.options, self.is_forced = self.api.unforced(self.options), False

    def _send(self, *request: Any) -> Any:
        """Only a request shows whether the client is async, and so needs no thread."""
        sent = self.api.send(*request)
        if isawaitable(sent):
            self._sender.async_form = self.api.send
        return sent

    def _read(self) -> Reply:
        reply = self._provider.read_reply(self.raw)
        if reply.error:
            raise ReplyError(reply.error)
        self.carry(reply.carried)
        limits = (self.options.get(option) for option in self.api.token_limits)
        used_up = any(
            isinstance(n, int) and reply.usage.output_tokens >= n for n in limits
        )
        return replace(reply, ending="cut_off") if used_up and reply.calls else reply

    async def _events(self, sent: Any) -> AsyncGenerator[Any, None]:
        stream = sent["stream"] if isinstance(sent, dict) else sent  # as boto3 wraps it
        is_async = hasattr(stream, "__aiter__")
        events = aiter(stream) if is_async else iter(stream)
        read = Callee(_anext if is_async else next, _LANE)
        jobs: list[Job] = []
        try:
            while True:
                event = await self._invoke(read, (events, _END), None, jobs)
                jobs.clear()
                if event is _END:
                    return
                data = plain(event)
                if data.get("error"):
                    raise ReplyError(error_in(data))
                yield data
        finally:
            await self._close(stream, jobs)

    async def _close(self, stream: Any, reading: list[Job]) -> None:
        """Or a run that is given up would leave the model writing, at the user's expense."""
        if isasyncgen(stream):
            await self._invoke(Callee(_cancel_a_read, _LANE), (stream,))
        elif close := getattr(stream, "aclose", None) or getattr(stream, "close", None):
            if reading:
                # A thread may still be in the stream, and closing would wait for it.
                reading[0].add_done_callback(lambda _: close())
            else:
                await self._invoke(Callee(close, _LANE), ())


async def _anext(events: Any, otherwise: object) -> Any:
    return await anext(events, otherwise)


async def _cancel_a_read(events: AsyncGenerator[Any, None]) -> None:
    """Closing Google's generator leaves the connection open. A cancellation reaches it."""
    with suppress(Exception):
        async with asyncio.timeout(0):
            async for _ in events:
                pass


def _broken_off(text: str) -> Reply:
    """Nothing of it is kept: a server would refuse half a thinking block."""
    LOGGER.warning("the stream ended before the reply did")
    return Reply([], "cut_off", text)


def _names_in(tools: Any) -> Iterator[str]:
    """Whatever the provider's envelope, a tool's name is its outermost `name`."""
    if isinstance(tools, list | tuple):
        for tool in tools:
            yield from _names_in(tool)
    elif isinstance(tool := plain(tools), Mapping):
        if not isinstance(name := tool.get("name"), str):
            yield from _names_in([*tool.values()])
        elif tool.get("type") != "namespace":
            yield name
    elif callable(tools):  # Gemini's SDK also takes functions
        yield getattr(tools, "__name__", "")
