"""Who may reach the HTTP server, and what keeps its clients apart."""

import socket

import httpx2
import pytest

from tests.integrations.runners import fastmcp_server
from tests.integrations.scenario import OPEN, Case, Script, balance
from tests.integrations.servers import (
    REVISIONS,
    SERVE,
    bearer,
    http_server,
    in_thread,
    over_http,
    play,
)
from tests.support import run_python

HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}
full = pytest.mark.full


@pytest.fixture(scope="module")
def url(app):
    options = ("--auth", "deployment:auth", "--allow-host", "desk.example")
    with http_server(app, *SERVE, "desk:toolbox", *options) as address:
        yield address


def status(url, headers):
    headers = {"Accept": "application/json, text/event-stream"} | headers
    return httpx2.post(url, json=HELLO, headers=headers, verify=False).status_code


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({}, 200),
        ({"Host": "desk.example", "Origin": "https://desk.example"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Origin": "https://other.example"}, 403),
        (
            {"Origin": "https://other.example", "MCP-Protocol-Version": "2026-07-28"},
            403,
        ),
        (bearer("unknown"), 401),
    ],
)
def test_host_origin_and_token_are_checked(url, headers, expected):
    assert status(url, bearer("user-ann") | headers) == expected


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("user-ann-1", "user-ann-2", {"cents": 1500}),
        ("user-ann", "user-bob", "no_open_session"),
        ("bare-1", "bare-2", "no_open_session"),
    ],
)
def test_each_user_has_a_conversation(url, revision, first, second, expected):
    opening = Script([OPEN])
    play(opening, over_http(url, bearer(first)), revision)
    script = Script([balance(expected)], opening.session)
    play(script, over_http(url, bearer(second)), revision)
    script.verify()


@full
def test_tools_without_after_need_no_settings(app):
    script = Script(
        [Case("get_order_status", {"order_no": "SP-1025"}, {"status": "shipped"})]
    )
    with http_server(app, *SERVE, "deployment:stateless") as url:
        play(script, over_http(url))
        assert status(url, {"Host": "other.example"}) == 421
    script.verify()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("desk:toolbox --http", "use `after`"),
        # An address reserved for documentation, which the refusal keeps from being bound.
        ("deployment:stateless --http --host 192.0.2.1", "accept that with --no-auth"),
        ("desk:toolbox --port 8000", "--port needs --http"),
        *(
            pytest.param(*case, marks=full)
            for case in [
                ("deployment:one_conversation --http", "must not share"),
                ("desk:toolbox --http --auth desk:toolbox", "is not a pair"),
                ("desk:toolbox --conversation desk:toolbox", "is not a function"),
                ("desk:toolbox --conversation desk:absent", "Cannot load desk:absent"),
                ("absent:toolbox", "No module named 'absent'"),
            ]
        ),
    ],
)
@pytest.mark.full
def test_refusals_to_start(app, arguments, message):
    refused = run_python(*SERVE, *arguments.split(), cwd=app, timeout=60)

    assert refused.returncode == 2
    assert message in refused.stderr
    assert "Traceback" not in refused.stderr


@full
def test_a_port_that_is_taken(app):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        arguments = ("deployment:stateless", "--http", "--port", port)
        refused = run_python(*SERVE, *arguments, cwd=app, timeout=60)

    assert refused.returncode == 2
    assert f"Cannot listen on 127.0.0.1:{port}" in refused.stderr


def test_fastmcp_keeps_http_clients_apart(new_desk):
    with in_thread(fastmcp_server(new_desk()).http_app()) as url:
        first = Script([OPEN, balance({"cents": 1500})])
        play(first, over_http(url), "2025-11-25")
        second = Script([balance("no_open_session")], first.session)
        play(second, over_http(url), "2025-11-25")
        nameless = Script([balance(None)], first.session)
        play(nameless, over_http(url), "2026-07-28")

    first.verify()
    second.verify()
    ((text, is_error),) = nameless.answers
    assert is_error
    assert "does not say which conversation" in text


@pytest.mark.full
def test_fastmcp_takes_the_conversation_from_the_application(new_desk):
    box = new_desk()
    chats = {"ann": box.conversation(), "bob": box.conversation()}

    def by_header(context):
        return chats[context.request_context.request.headers["x-user"]]

    with in_thread(fastmcp_server(box, conversation=by_header).http_app()) as url:
        first = Script()
        play(first, over_http(url, {"x-user": "ann"}))
        second = Script([balance("no_open_session")], first.session)
        play(second, over_http(url, {"x-user": "bob"}))

    first.verify()
    second.verify()
