"""One request and its reply, apart from the I/O, so that sync and async calls share it."""

from collections.abc import Mapping
from secrets import token_hex
from time import monotonic
from types import TracebackType
from typing import Any, Self

import httpx
from msgspec import Struct

from ...runtime.calls.backend_errors import ServiceFault
from ...runtime.calls.context import Context
from ...runtime.core.via import Operation
from ..redaction import SENDING, Secrets, secrets_among
from . import replies
from .drafts import Draft
from .styles import Pair, escaped, query_text

#: The only headers in which an argument overrules the application.
_NEGOTIATED = ("accept", "content-type", "user-agent")
_BEFORE_SENDING = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
)


class Terms(Struct, frozen=True):
    """What the application decides of one request."""

    base_url: str
    #: By their names in lower case.
    headers: Mapping[str, str]
    params: list[Pair]
    #: Credentials that are neither.
    secrets: list[Pair]
    sends_cookies: bool
    seconds: float
    max_reply_bytes: int


class Exchange:
    """The I/O goes inside its `with`, which keeps any exception for `result` to judge."""

    def __init__(
        self,
        http: Operation,
        draft: Draft,
        terms: Terms,
        client: httpx.Client | httpx.AsyncClient,
    ) -> None:
        self._draft, self._terms = draft, terms
        self._deadline = monotonic() + terms.seconds
        params = terms.params
        if client.params:
            given = dict(params)
            params = params + [
                pair for pair in client.params.multi_items() if pair[0] not in given
            ]
        self._params = params
        self.request = self._request(http, client)
        self._url = self.request.url
        self._response: httpx.Response | None = None
        self._raw = bytearray()
        self._coding = ""
        self._error: Exception | None = None

    def _request(
        self, http: Operation, client: httpx.Client | httpx.AsyncClient
    ) -> httpx.Request:
        draft, terms = self._draft, self._terms
        headers = {**draft.headers, **dict(client.headers.items()), **terms.headers}
        if http.accept:
            headers["accept"] = http.accept
        headers.pop("content-type", None)
        if draft.payload:
            headers["content-type"] = draft.payload.media_type
        headers |= {k: v for k, v in draft.headers.items() if k in _NEGOTIATED}
        headers["accept-encoding"] = "gzip"
        content = draft.payload.content if draft.payload else None
        parts = None
        if draft.payload and isinstance(content, list):
            boundary = token_hex(16)
            headers["content-type"] = f"{draft.payload.media_type}; boundary={boundary}"
            # Without a part, httpx would write no body at all.
            parts, content = content, (
                None if content else f"--{boundary}--\r\n".encode()
            )
        limits = {
            phase: terms.seconds if own is None else min(own, terms.seconds)
            for phase, own in client.timeout.as_dict().items()
        }
        request = httpx.Request(
            http.method,
            self._target(),
            headers=headers,
            cookies=client.cookies if terms.sends_cookies else None,
            content=content if isinstance(content, bytes) else None,
            files=parts,
            extensions={"timeout": limits},
        )
        if draft.cookies:
            _add_cookies(request, draft.cookies)
        return request

    def _target(self) -> str:
        path, query = self._draft.path, self._draft.query
        if self._params:
            own = dict(self._params)
            query = [pair for pair in query if pair[0] not in own]
            query += [(name, escaped(value)) for name, value in self._params]
        if query:
            path += ("&" if "?" in path else "?") + query_text(query)
        return self._terms.base_url + path

    def _secrets(self) -> Secrets:
        """Read from the request itself, since a client's `auth` adds to it as it is sent."""
        request = self._response.request if self._response else self.request
        drafted = self._draft.headers
        own = [(k, v) for k, v in request.headers.items() if drafted.get(k) != v]
        if self._draft.cookies:
            sent = {f"{escaped(name)}={text}" for name, text in self._draft.cookies}
            cookies = request.headers["cookie"].split("; ")
            own = [pair for pair in own if pair[0] != "cookie"]
            own += [("cookie", cookie) for cookie in cookies if cookie not in sent]
        if request.url is not self._url:
            before = self._url.params.multi_items()
            own += [p for p in request.url.params.multi_items() if p not in before]
        return secrets_among((*own, *self._params, *self._terms.secrets))

    def __enter__(self) -> Self:
        self._token = SENDING.set(self._secrets)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        SENDING.reset(self._token)
        if isinstance(error, httpx.HTTPStatusError) and not error.response.is_success:
            self._response = error.response  # raised by a hook of the application's
        elif isinstance(error, Exception):
            self._error = error
        return isinstance(error, Exception)

    def wants_body(self, response: httpx.Response) -> bool:
        """Take the head of the reply, and say whether its raw body is to be read."""
        self._response = response
        if not replies.shows_body(response.status_code):
            return False
        if response.is_stream_consumed:  # by a hook or a mock transport
            self.take(response.content)
            return False
        self._coding = response.headers.get("content-encoding", "")
        return True

    def take(self, chunk: bytes) -> None:
        if len(self._raw) + len(chunk) > self._terms.max_reply_bytes:
            raise replies.too_large(self._terms.max_reply_bytes)
        if monotonic() > self._deadline:  # httpx only limits the wait for each chunk
            raise TimeoutError
        self._raw += chunk

    def result(self, ctx: Context[Any], has_schema: bool) -> Any:
        response, secrets = self._response, self._secrets()
        body = self._body()
        if response is not None and not response.is_success:
            raise replies.failure_of(response, body, secrets)
        if response is None or self._error:
            # Not chained, since httpx's exceptions hold the request and may quote it.
            raise self._fault(secrets)
        return replies.result_of(response, body, secrets, ctx, has_schema)

    def _body(self) -> bytes:
        limit = self._terms.max_reply_bytes
        try:
            raw = b"" if self._error else bytes(self._raw)
            if len(body := replies.decompressed(raw, self._coding, limit)) > limit:
                raise replies.too_large(limit)
        except replies.Unreadable as error:
            self._error = error
            return b""
        return body

    def _fault(self, secrets: Secrets) -> ServiceFault:
        error = self._error
        if isinstance(error, replies.Unreadable):
            message = f"The service's reply {error}, so it was not read."
            hint = "Ask for less, or tell the user."
            return ServiceFault(message, ran=True, code=error.code, hint=hint)
        cause = secrets.text(f"{type(error).__name__}: {error}")
        if isinstance(error, _BEFORE_SENDING):
            message = "The service could not be reached."
            return ServiceFault(message, ran=False, cause=cause)
        if isinstance(error, httpx.TimeoutException | TimeoutError):
            message = "The service took too long."
            return ServiceFault(message, ran=True, code="timeout", cause=cause)
        message = "The exchange with the service broke off."
        return ServiceFault(message, ran=True, cause=cause)


def _add_cookies(request: httpx.Request, cookies: list[Pair]) -> None:
    """After the application's own, none of which they can replace."""
    own = [c.strip() for c in request.headers.get("cookie", "").split(";") if c.strip()]
    taken = {cookie.partition("=")[0] for cookie in own}
    more = [f"{escaped(name)}={text}" for name, text in cookies if name not in taken]
    request.headers["cookie"] = "; ".join(own + more)
