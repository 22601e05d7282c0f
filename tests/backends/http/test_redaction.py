"""Credentials, when the service or httpx repeats them."""

import json
import logging
import traceback
from base64 import b64decode

import httpx
import pytest

KEY = "k3y/Zq+9x=Wv"
MARK = "Zq"  # which every spelling of the key holds


class InTheQuery(httpx.Auth):
    def auth_flow(self, request):
        request.url = request.url.copy_add_param("access_token", KEY)
        yield request


WAYS = [
    {"headers": {"Authorization": f"Bearer {KEY}"}},
    {"headers": {"Authorization": f'Token token="{KEY}"'}},
    {"headers": {"X-Magic": KEY}},
    {"headers": {"X-Key": MARK}},
    {"headers": {"Cookie": f"lang=en; sid={KEY}"}},
    {"headers": lambda ctx: {"X-Api-Key": KEY}},
    {"params": {"api_key": KEY}},
    {"base": f"http://ann:{MARK}-password@shop.test"},
    {"base": f"http://shop.test/?key={MARK}-in-the-url"},
    {"base": f"http://shop.test/bot{MARK}12345678", "secrets": [f"{MARK}12345678"]},
    {"client": {"headers": {"X-Token": KEY}}},
    {"client": {"params": {"token": KEY}}},
    {"client": {"cookies": {"session": KEY}}},
    {"client": {"auth": (KEY, "")}},
    {"client": {"auth": InTheQuery()}},
]


def everything_in(request):
    found = [str(request.url), *request.url.params.values(), *request.headers.values()]
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme == "Basic":
        found += b64decode(token).decode().split(":")
    return [*found, token, *token.split('"')]


def as_json(status):
    def reply(request):
        text = json.dumps({said: said for said in everything_in(request)})
        disguised = text.replace("/", r"\/").replace("Z", r"\u005a")
        headers = {"content-type": "application/json"}
        return httpx.Response(status, headers=headers, content=disguised)

    return reply


def as_text(request):
    return httpx.Response(200, text=" ".join(everything_in(request)))


def as_an_exception(request):
    raise httpx.ReadError(" ".join(everything_in(request)), request=request)


@pytest.mark.parametrize("options", WAYS)
def test_a_credential_reaches_no_text_log_or_exception(shop, caplog, options):
    caplog.set_level(logging.DEBUG)
    for reply in (as_json(200), as_json(422), as_text, as_an_exception):
        chat = shop.mocked(reply, **options)
        outcome = chat.call("get")
        assert MARK in "".join(everything_in(chat.sent[0]))
        raised = traceback.format_exception(outcome.exception)
        seen = f"{outcome.text} {outcome.value} {caplog.text} {raised}"
        assert "[redacted]" in seen and MARK not in seen
    assert "HTTP Request: GET" in caplog.text


def test_an_attachment_is_cleaned(shop):
    headers = {"content-type": "application/octet-stream"}
    chat = shop.mocked(
        lambda request: httpx.Response(200, headers=headers, content=f"a {KEY}"),
        headers={"X-Key": KEY},
    )
    assert chat.call("get").attachments[0].data == b"a [redacted]"


def test_what_is_no_credential_stays_in_a_result(shop):
    headers = {
        "X-Api-Version": "2022-11-28.preview",
        "X-Shop": "acme",
        "Stripe-Account": "acct_1234567890",
        "Idempotency-Key": "0123456789abcdef",
    }
    said = [
        *headers.values(),
        "a trace of the model's own",
        "a theme of its own",
        "kept",
    ]
    chat = shop.mocked(
        lambda request: httpx.Response(200, json=said), headers=headers | {"Key": "ke"}
    )
    arguments = {"id": "7", "trace": said[-3], "theme": said[-2]}
    assert chat.call("find", arguments).value == said


def test_the_applications_own_requests_are_logged_as_before(shop, caplog):
    caplog.set_level(logging.INFO)
    shop.mocked(params={"key": MARK}).call("get")
    client = httpx.Client(transport=httpx.MockTransport(as_text))
    client.get(f"http://shop.test/?key={MARK}")
    assert caplog.text.count(MARK) == 1


def test_headers_that_cannot_be_had_stop_the_call(shop, caplog):
    chat = shop.mocked(headers=lambda ctx: {"X-Key": f"{KEY}\n"})
    outcome = chat.call("post")
    assert "did not run" in outcome.text and not chat.sent
    assert "`X-Key` must be one line" in str(outcome.exception.__cause__)
    assert MARK not in caplog.text
