"""Asking the model, unless the very same request has been answered before."""

import hashlib
import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from toolgen.evaluating.clients import Client
from toolgen.findings import CannotRunError
from toolgen.runtime.agent.requests import Model
from toolgen.runtime.calls.running import blocking, complete
from toolgen.runtime.calls.stored import dump, load
from toolgen.runtime.providers.provider import Provider
from toolgen.runtime.providers.reply import Reply


class _Stored(Struct):
    reply: Reply


class Replies:
    """Safe under threads. Each reply is a file in `cache`, written whole or not at all."""

    def __init__(self, provider: Provider, client: Client, cache: Path | None) -> None:
        self.provider, self.client, self._cache = provider, client, cache
        #: The keys of the requests that this run has sent, and of those that it was spared.
        self.sent: list[str] = []
        self.reused: list[str] = []
        #: Once set, nothing more is sent.
        self.stopped = threading.Event()
        if cache and not cache.exists():
            cache.mkdir(parents=True)
            (cache / ".gitignore").write_text("*\n")

    def ask(self, history: list[Any], tools: list[Any], told: list[str]) -> Reply:
        """`told` is the prompt and each answer since. Unlike `history`, it holds no made-up id."""
        _, url, options, opening = self.client
        request = json.dumps(
            [self.provider.name, url, options, opening, tools, told], default=str
        )
        key = hashlib.sha256(request.encode()).hexdigest()
        path = self._cache / f"{key}.json" if self._cache else None
        if path:
            with suppress(
                FileNotFoundError, ValueError
            ):  # a damaged file is asked for anew
                reply = load(path.read_bytes(), _Stored).reply
                self.reused.append(key)
                return reply
        reply = self._send(history, tools)
        self.sent.append(key)
        if path:
            draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
            draft.write_text(json.dumps(dump(_Stored(reply))))
            draft.replace(path)
        return reply

    def _send(self, history: list[Any], tools: list[Any]) -> Reply:
        if self.stopped.is_set():
            raise CannotRunError("The run was stopped.")
        model = Model(self.provider, self.client.sdk, {**self.client.options}, blocking)

        async def last_item() -> Any:
            return [item async for item in model.ask(history, tools, stream=False)][-1]

        try:
            reply: Reply = complete(last_item())
        except Exception as error:
            kept = (
                " The replies so far are kept for the next run." if self._cache else ""
            )
            cause = f"{type(error).__name__}: {str(error).rstrip('.')}"
            raise CannotRunError(
                f"A request to the model failed. {cause}.{kept}"
            ) from error
        return reply
