"""Keeping the application's credentials out of results, messages and httpx's own logs."""

import html
import json
import logging
import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from ..runtime.core.jsontext import compact

HIDDEN = "[redacted]"

_CREDENTIAL = re.compile(
    r"auth|token|(?<!idempotency-)key|secret|pass|pwd|cookie|session|sig|credential|jwt"
)
_HARMLESS = re.compile(
    r"^(accept|content-|host$|origin$|referer$|prefer$|cache-|idempotency-)"
    r"|agent|version|account|tenant|project|organi[sz]ation|[-_]id$"
)
#: Under a name that says neither, a value of this length counts as a credential.
_LONG = 12
#: A shorter secret is hidden only as a whole word, or it would be found everywhere.
_DISTINCTIVE = 8
_LOGGERS = (
    "httpx",
    "httpx2",
    "httpcore.http11",
    "httpcore.http2",
    "httpcore.connection",
)


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        forms = {form for value in values if value for form in _spellings(value)}
        self._forms = sorted(forms, key=len, reverse=True)

    def _found_in(self, text: str) -> list[str]:
        return [form for form in self._forms if form in text]

    def text(self, text: str) -> str:
        found = self._found_in(text)
        return re.sub("|".join(map(_pattern, found)), HIDDEN, text) if found else text

    def binary(self, data: bytes) -> bytes:
        """Short secrets are left, since any large file holds them by chance."""
        for form in self._forms:
            if len(form) >= _DISTINCTIVE:
                data = data.replace(form.encode(), HIDDEN.encode())
        return data

    def data(self, value: Any, source: str | None = None) -> Any:
        """For parsed JSON. Its `source` is searched, unless an escape could hide a secret."""
        if not self._forms:
            return value
        text = compact(value) if source is None or "\\" in source else source
        return self._cleaned(value) if self._found_in(text) else value

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._cleaned(held) for key, held in value.items()}
        if isinstance(value, list):
            return [*map(self._cleaned, value)]
        if type(value) is int and len(str(value)) >= _DISTINCTIVE:
            return HIDDEN if str(value) in self._forms else value
        return self.text(value) if isinstance(value, str) else value


@lru_cache(maxsize=256)
def secrets_among(pairs: tuple[tuple[str, str], ...]) -> Secrets:
    """`pairs` are the headers and parameters that the application has set."""
    return Secrets(secret for pair in pairs for secret in _credentials(*pair))


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name.lower()))


def _credentials(name: str, value: str) -> Iterator[str]:
    name, value = name.lower(), value.strip()
    if name == "cookie":
        for cookie in value.split(";"):
            key, _, held = cookie.partition("=")
            yield from _credentials(key.strip(), unquote(held).strip('"'))
            yield from _credentials(key.strip(), held)
    elif is_credential(name) or (len(value) >= _LONG and not _HARMLESS.search(name)):
        scheme, _, token = value.partition(" ")
        yield from (value, token.strip())
        # As in `Token token="abc"`.
        yield from re.findall(rf'="?([^\s",=]{{{_DISTINCTIVE},}})', value)
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = b64decode(token).decode().partition(":")
                # Some services take their key as the user, with a dummy password or none.
                is_key = len(password) < 2 or len(user) >= 2 * _LONG > len(password)
                yield f"{user}:{password}"
                yield from [user] if is_key else []
                yield from [password] if len(password) >= 2 else []


def _spellings(secret: str) -> set[str]:
    in_json = json.dumps(secret)[1:-1]
    in_url = {quote(secret), quote(secret, safe=""), quote_plus(secret)}
    escapes = {in_json, in_json.replace("/", r"\/"), compact(secret)[1:-1]}
    return {secret, html.escape(secret), *in_url, *escapes}


def _pattern(form: str) -> str:
    if len(form) >= _DISTINCTIVE:
        return re.escape(form)
    return rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"


#: Gives the secrets of the request that this thread or task is sending.
SENDING: ContextVar[Callable[[], Secrets] | None] = ContextVar("sending", default=None)


def _hide_in_log(record: logging.LogRecord) -> bool:
    """httpx logs each URL, and httpcore the headers of each reply."""
    if secrets := SENDING.get():
        message = record.getMessage()
        if (hidden := secrets().text(message)) != message:
            record.msg, record.args = hidden, ()
    return True


def filter_logs() -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(
            _hide_in_log
        )  # only once, however often asked
