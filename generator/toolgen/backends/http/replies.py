"""From a service's reply to a result, or to the way in which the call failed."""

import gzip
import re
import zlib
from email.utils import format_datetime, parsedate_to_datetime
from io import BytesIO
from typing import Any

import httpx
import msgspec

from ...runtime.calls.backend_errors import BackendError, ServiceError, ServiceFault
from ...runtime.calls.context import Context
from ...runtime.core.jsontext import compact, number_of, read_numbers
from ...runtime.core.via import essence, is_json
from ...runtime.core.wording import clip
from ..redaction import Secrets

_MAX_MESSAGE = 1000
_UNAUTHORIZED = (401, 407)
_TEXT_TYPE = re.compile(
    r"^text/|[/+-](xml|yaml|toml|csv|sql|javascript|graphql|urlencoded)$|json"
)


class Unreadable(Exception):
    """The body is too large, or cannot be decompressed. The message says which."""

    def __init__(self, why: str, code: str = "service_failed") -> None:
        super().__init__(why)
        self.code = code


def too_large(limit: int) -> Unreadable:
    return Unreadable(f"is larger than {limit:,} bytes", "reply_too_large")


def decompressed(data: bytes, coding: str, limit: int) -> bytes:
    """httpx would do this too, but with no bound on what a small chunk grows to."""
    coding = coding.strip().lower()
    if not data or coding in ("", "identity"):
        return data
    try:
        if coding in ("gzip", "x-gzip"):
            return gzip.GzipFile(fileobj=BytesIO(data)).read(limit + 1)
        if coding == "deflate":
            inflater = zlib.decompressobj()
            data = inflater.decompress(data, limit + 1)
            if inflater.eof or len(data) > limit:
                return data
    except (OSError, EOFError, zlib.error):
        pass
    raise Unreadable("cannot be decompressed")


def shows_body(status: int) -> bool:
    """The other bodies hold stack traces, or say things about the credentials."""
    return status // 100 in (2, 4) and status not in (*_UNAUTHORIZED, 403)


def result_of(
    response: httpx.Response,
    body: bytes,
    secrets: Secrets,
    ctx: Context[Any],
    has_schema: bool,
) -> Any:
    """Of a 2xx. Where an output schema decides, a reply without a value is None."""
    media_type = essence(response.headers.get("content-type", ""))
    if body and media_type and not _TEXT_TYPE.search(media_type):
        _attach(ctx, secrets.binary(body), secrets.text(media_type))
        ending = " Its reply is a file."
    else:
        value = _value(response, body, secrets, has_schema or not media_type)
        is_blank = value is None or (isinstance(value, str) and not value.strip())
        if not is_blank or (has_schema and body):
            return value
        ending = ""
    return None if has_schema else _answered(response.status_code) + ending


def _attach(ctx: Context[Any], data: bytes, media_type: str) -> None:
    try:
        ctx.attach(data, media_type)
    except ValueError:  # a malformed type must not make a finished write a fault
        ctx.attach(data, "application/octet-stream")


def _value(
    response: httpx.Response, body: bytes, secrets: Secrets, may_be_json: bool
) -> Any:
    """Parsed JSON, or else text: services also label JSON lines and plain words as JSON."""
    media_type = response.headers.get("content-type", "")
    charset = response.encoding if ";" in media_type else None  # which is slow to find
    text = body.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    if may_be_json or is_json(media_type):
        try:
            return secrets.data(read_numbers(text, number_of), text)
        except (ValueError, msgspec.DecodeError, RecursionError):
            pass
    return secrets.text(text)


def failure_of(response: httpx.Response, body: bytes, secrets: Secrets) -> BackendError:
    """Of any status but 2xx."""
    status = response.status_code
    message = _answered(status)
    if status in _UNAUTHORIZED:
        hint = "The application's credentials were refused. Tell the user."
        return ServiceFault(message, ran=False, code="unauthorized", hint=hint)
    if status == 403:
        hint = "The application is not allowed to do this. Tell the user."
        return ServiceError(message, code="forbidden", hint=hint)
    if status == 304:
        return ServiceError(message, hint="Nothing has changed. Do not send it again.")
    if status // 100 == 3:
        # A service may answer a form that it has acted on with 301, 302 or 303.
        ran, hint = status < 307, "Redirects are not followed. Tell the user."
        return ServiceFault(message, ran=ran, code="redirected", hint=hint)
    if status // 100 != 4:
        return ServiceFault(message, ran=True)
    said = _value(response, body, secrets, may_be_json=True)
    if said := " ".join((said if isinstance(said, str) else compact(said)).split()):
        message += f" It said: {clip(said, _MAX_MESSAGE)}"
    if status == 429:
        hint = f"Send it again {_when(response.headers.get('retry-after', ''))}."
        return ServiceError(message, code="rate_limited", hint=hint, retryable=True)
    if status == 408:
        return ServiceError(message, hint="Send it again.", retryable=True)
    return ServiceError(message)


def _answered(status: int) -> str:
    """With the standard phrase, since the service's own could hold anything."""
    phrase = httpx.codes.get_reason_phrase(status)
    return f"The service answered {status} {phrase}".rstrip() + "."


def _when(retry_after: str) -> str:
    if re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,6})?", retry_after):
        return f"in {retry_after} seconds"
    try:
        return f"after {format_datetime(parsedate_to_datetime(retry_after))}"
    except (ValueError, OverflowError):
        return "in a minute; the service did not say when"
