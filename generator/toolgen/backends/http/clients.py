"""The httpx clients that a backend makes when the application gives it none."""

import asyncio
import os
import ssl
import threading
from collections.abc import AsyncGenerator
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx


class OwnClients:
    """Each is made on first use, so they can be used again after `close`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: By process, since a forked child must not share its parent's connections.
        self._sync: dict[int, httpx.Client] = {}
        #: By loop, since a connection works only on the loop that opened it.
        self._async: dict[
            asyncio.AbstractEventLoop,
            tuple[httpx.AsyncClient, AsyncGenerator[httpx.AsyncClient, None]],
        ] = {}

    def for_thread(self) -> httpx.Client:
        with self._lock:
            if os.getpid() not in self._sync:
                self._sync[os.getpid()] = httpx.Client(**_options())
            return self._sync[os.getpid()]

    async def for_loop(self) -> httpx.AsyncClient:
        loop = asyncio.get_running_loop()
        if loop not in self._async:
            lifetime = self._lifetime(loop)
            self._async[loop] = await anext(lifetime), lifetime
        return self._async[loop][0]

    async def _lifetime(
        self, loop: asyncio.AbstractEventLoop
    ) -> AsyncGenerator[httpx.AsyncClient, None]:
        """A loop closes its generators as it ends, and with this one the connections."""
        client = httpx.AsyncClient(**_options())
        try:
            yield client
        finally:
            self._async.pop(loop, None)
            await client.aclose()

    def close(self) -> None:
        if client := self._sync.pop(os.getpid(), None):
            client.close()
        for loop, (_, lifetime) in [*self._async.items()]:
            if loop.is_running():
                asyncio.run_coroutine_threadsafe(_end(lifetime), loop)

    async def aclose(self) -> None:
        if held := self._async.get(asyncio.get_running_loop()):
            await _end(held[1])
        self.close()


async def _end(lifetime: AsyncGenerator[Any, None]) -> None:
    if not lifetime.ag_running:  # type: ignore[attr-defined]
        await lifetime.aclose()


def _options() -> dict[str, Any]:
    # A cookie that the service sets for one user must not go out with another's call.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return {"timeout": None, "cookies": no_cookies, "verify": _certificates()}


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes longer than most calls do."""
    return httpx.create_ssl_context()
