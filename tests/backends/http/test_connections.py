"""The backend's own clients, against a server on loopback."""

import asyncio
import gc
import logging
import threading
import time

import httpx
import pytest

from tests.support import free_port

pytestmark = pytest.mark.full


def both_ways(chat, tool):
    return [chat.call(tool), asyncio.run(chat.acall(tool))]


@pytest.mark.filterwarnings("error")
def test_it_works_on_any_loop_and_leaves_no_connection_open(shop, service):
    before = threading.active_count()
    chat = shop.chat(shop.Http(service.url))

    async def use_and_close():
        async with chat.toolbox:
            return await asyncio.gather(*(chat.acall("get") for _ in range(3)))

    outcomes = [*both_ways(chat, "get"), *asyncio.run(use_and_close())]
    with chat.toolbox:
        outcomes += both_ways(chat, "post")
    assert [outcome.value for outcome in outcomes] == ["fine"] * 7
    gc.collect(0)
    give_up = time.monotonic() + 5
    while threading.active_count() > before:  # the server has one for each connection
        assert time.monotonic() < give_up
        time.sleep(0.005)


@pytest.mark.parametrize("client", [lambda: None, httpx.Client])
def test_each_user_has_their_own_token_and_no_others_cookie(
    shop, service, caplog, client
):
    caplog.set_level(logging.DEBUG)
    service.answer = lambda handler: handler.reply(
        b"fine", {"Set-Cookie": f"seen={handler.headers['x-token']}"}
    )
    http = shop.Http(
        service.url, headers=lambda ctx: {"X-Token": ctx.context}, client=client()
    )
    with shop.chat(http).toolbox as box:
        for token in ("token-of-ann", "token-of-bob"):
            box.conversation(token).call("get")
    sent = [(headers["x-token"], headers["cookie"]) for headers in service.requests]
    assert sent == [("token-of-ann", None), ("token-of-bob", None)]
    assert "seen=[redacted]" in caplog.text and "token-of" not in caplog.text


def test_headers_may_come_from_an_async_function(shop, service):
    async def headers(ctx):
        return {"X-Tool": ctx.tool}

    chat = shop.chat(shop.Http(service.url, headers=headers))
    with chat.toolbox:
        both_ways(chat, "get")
    assert [sent["x-tool"] for sent in service.requests] == ["get", "get"]


def test_the_timeout_is_for_the_whole_reply_unless_the_contract_has_one(shop, service):
    def drip(handler):
        handler.reply(b"", length=8)
        for _ in range(8):
            time.sleep(0.015)
            handler.wfile.write(b"a")
            handler.wfile.flush()

    service.answer = drip
    chat = shop.chat(shop.Http(service.url, timeout=0.06))
    with chat.toolbox:
        for outcome in both_ways(chat, "post"):
            assert outcome.code == "timeout" and "may have happened" in outcome.text
        assert chat.call("slow").value == "a" * 8


def test_a_reply_that_is_cut_off_is_no_result(shop, service):
    def cut_off(handler):
        handler.reply(b"half", length=8)
        handler.close_connection = True

    service.answer = cut_off
    chat = shop.chat(shop.Http(service.url))
    assert {outcome.code for outcome in both_ways(chat, "get")} == {"service_failed"}


def test_a_service_that_is_down_was_not_called(shop):
    chat = shop.chat(shop.Http(f"http://127.0.0.1:{free_port()}"))
    assert all("did not run" in outcome.text for outcome in both_ways(chat, "post"))
