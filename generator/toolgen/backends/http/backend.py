"""`Http`: what the application gives it, and the sending of a request."""

import asyncio
import math
from base64 import b64encode
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import partial
from inspect import isawaitable
from time import monotonic
from typing import Any, TypeAlias

import httpx
from msgspec import Struct

from ...runtime.calls.backend import Backend, Endpoint
from ...runtime.calls.backend_errors import ServiceFault
from ...runtime.calls.context import Context
from ...runtime.calls.running import is_async
from ...runtime.core.contract import Contract
from ...runtime.core.jsontext import MAX_BYTES
from ...runtime.core.via import Operation, is_token
from ..redaction import filter_logs
from .clients import OwnClients
from .drafts import Drafter, is_header_value
from .exchange import Exchange, Terms

Values: TypeAlias = Mapping[str, str]
#: The same for every call, or a function of the call's context.
Supplied: TypeAlias = Values | Callable[[Context[Any]], Values | Awaitable[Values]]


class _Tool(Struct, frozen=True):
    http: Operation
    drafter: Drafter
    has_schema: bool


class Http(Backend):
    """Sends each call of a tool with `via.http` to a service, once."""

    kind = "http"

    def __init__(
        self,
        base_url: str | httpx.URL,
        *,
        headers: Supplied | None = None,
        params: Supplied | None = None,
        client: httpx.Client | httpx.AsyncClient | None = None,
        timeout: float = 30.0,
        max_reply_bytes: int = MAX_BYTES,
        secrets: Iterable[str] = (),
    ) -> None:
        """`headers` and `params` go with every request, and hold the credentials.

        `timeout` is for contracts without `timeout_seconds`. `secrets` are further texts
        to keep out of results and logs, such as a key in the base URL's path.
        """
        url = _checked_url(base_url)
        if not isinstance(client, httpx.Client | httpx.AsyncClient | None):
            raise TypeError("`client` takes an `httpx.Client` or `httpx.AsyncClient`.")
        if not (0 < timeout < math.inf and max_reply_bytes > 0):
            raise ValueError("`timeout` and `max_reply_bytes` take a number above 0.")
        self._awaits = any(callable(f) and is_async(f) for f in (headers, params))
        if self._awaits and isinstance(client, httpx.Client):
            raise TypeError("An async `headers` or `params` needs an async `client`.")
        self._headers = headers if callable(headers) else _headers(headers or {})
        self._params = params if callable(params) else _texts(params or {}, "params")
        # Out of the URL, which httpx would log with them.
        self._login = _login(url)
        self._url_params = url.params.multi_items()
        self._base_url = str(url.copy_with(userinfo=b"", query=None)).rstrip("/")
        listed = [secrets] if isinstance(secrets, str) else secrets
        self._secrets = [("secret", secret) for secret in listed]
        self._client, self._own = client, OwnClients()
        # Calls with credentials of their own must not share a session's cookie.
        self._sends_cookies = not (callable(headers) or callable(params))
        self._timeout, self._max_reply_bytes = timeout, max_reply_bytes
        filter_logs()

    def endpoint(self, contract: Contract) -> Endpoint:
        assert contract.via and contract.via.http
        drafter = Drafter(contract, contract.via.http)
        tool = _Tool(contract.via.http, drafter, contract.output_schema is not None)
        call, acall = partial(self._call, tool), partial(self._acall, tool)
        if isinstance(self._client, httpx.Client):
            return Endpoint(call, None, drafter.problems)
        if self._client or self._awaits:
            return Endpoint(acall, None, drafter.problems)
        return Endpoint(call, acall, drafter.problems)

    def close(self) -> None:
        """A client that the application gave is left open."""
        self._own.close()

    async def aclose(self) -> None:
        await self._own.aclose()

    def _call(self, tool: _Tool, arguments: dict[str, Any], ctx: Context[Any]) -> Any:
        client = self._client
        if not isinstance(client, httpx.Client):
            client = self._own.for_thread()
        try:
            terms = self._terms(ctx, *self._supplied(ctx))
        except Exception as error:
            raise _no_credentials(error) from error
        with Exchange(tool.http, tool.drafter.draft(arguments), terms, client) as one:
            response = client.send(one.request, stream=True, follow_redirects=False)
            try:
                if one.wants_body(response):
                    for chunk in response.iter_raw():
                        one.take(chunk)
            finally:
                response.close()
        return one.result(ctx, tool.has_schema)

    async def _acall(
        self, tool: _Tool, arguments: dict[str, Any], ctx: Context[Any]
    ) -> Any:
        client = self._client
        if not isinstance(client, httpx.AsyncClient):
            client = await self._own.for_loop()
        try:
            supplied = [await v if isawaitable(v) else v for v in self._supplied(ctx)]
            terms = self._terms(ctx, *supplied)
        except Exception as error:
            raise _no_credentials(error) from error
        with Exchange(tool.http, tool.drafter.draft(arguments), terms, client) as one:
            async with asyncio.timeout(terms.seconds):
                response = await client.send(
                    one.request, stream=True, follow_redirects=False
                )
                try:
                    if one.wants_body(response):
                        async for chunk in response.aiter_raw():
                            one.take(chunk)
                finally:
                    await response.aclose()
        return one.result(ctx, tool.has_schema)

    def _supplied(self, ctx: Context[Any]) -> list[Any]:
        return [f(ctx) if callable(f) else f for f in (self._headers, self._params)]

    def _terms(self, ctx: Context[Any], headers: Any, params: Any) -> Terms:
        if headers is not self._headers:
            headers = _headers(headers)
        if params is not self._params:
            params = _texts(params, "params")
        seconds = self._timeout
        if ctx.deadline is not None:
            seconds = max(ctx.deadline - monotonic(), 0.001)
        return Terms(
            self._base_url,
            self._login | headers,
            [*self._url_params, *params.items()],
            self._secrets,
            self._sends_cookies,
            seconds,
            self._max_reply_bytes,
        )


# No message below quotes a value, since it may be a credential.


def _checked_url(base_url: str | httpx.URL) -> httpx.URL:
    try:
        url = httpx.URL(base_url)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.fragment:
        raise ValueError("The base URL must be like `https://host/api`, with no `#`.")
    return url


def _login(url: httpx.URL) -> dict[str, str]:
    login = b64encode(f"{url.username}:{url.password}".encode()).decode()
    return {"authorization": f"Basic {login}"} if url.userinfo else {}


def _texts(values: object, what: str) -> dict[str, str]:
    if not isinstance(values, Mapping):
        raise TypeError(f"`{what}` must be a mapping, not a {type(values).__name__}.")
    for name, value in values.items():
        if not isinstance(value, str):
            kind = type(value).__name__
            raise TypeError(f"`{name}` in `{what}` must be a str, not a {kind}.")
    return dict(values)


def _headers(values: object) -> dict[str, str]:
    headers = _texts(values, "headers")
    for name, value in headers.items():
        if not is_token(name):
            raise ValueError("A name in `headers` is not one that a header can have.")
        if not is_header_value(value):
            raise ValueError(
                f"The header `{name}` must be one line of ASCII, with no space at either end."
            )
    return {name.lower(): value for name, value in headers.items()}


def _no_credentials(error: Exception) -> ServiceFault:
    """What a function raised may quote a credential, so only its type is logged."""
    message = "The application could not supply its credentials."
    cause = f"{type(error).__name__} from `headers` or `params`"
    return ServiceFault(message, ran=False, cause=cause)
