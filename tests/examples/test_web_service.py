"""examples/web_service over HTTP, on two uvicorn workers."""

import json
import os
import re
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Barrier, Thread

import httpx
import pytest

from tests.support import ROOT, Project, free_port, run_python, running_server

pytestmark = pytest.mark.full

EXAMPLE = ROOT / "examples" / "web_service"
DESK = {"PYTHONPATH": str(ROOT / "examples" / "support_desk")}
REFUND = "Order SP-1024 came late. Please refund 2 euros."


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("web_service"))
    for path in filter(os.path.isfile, EXAMPLE.iterdir()):
        shutil.copy(path, project.root)
    assert project.run("build", ROOT / "specs").exit_code == 0
    return project.root


@contextmanager
def service(folder, data, workers, **settings):
    port = free_port()
    options = f"--workers {workers} --port {port} --timeout-keep-alive 600 --timeout-worker-healthcheck 120"
    with running_server(
        [sys.executable, "-m", "uvicorn", "app:app", *options.split()],
        data / "log",
        lambda output: output.count("startup complete") == workers,
        timeout=300,
        cwd=folder,
        env=os.environ | DESK | {"DESK_DATA": str(data)} | settings,
    ):
        yield f"http://127.0.0.1:{port}"


def connection(url):
    """It stays open, and so stays with the worker that accepted it."""
    return httpx.Client(
        base_url=url,
        headers={"Authorization": "Bearer customer"},
        limits=httpx.Limits(keepalive_expiry=None),
        timeout=120,
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def clients(folder, data):
    """Four, of which the first and third reach one worker, and the others the other."""
    with service(folder, data, workers=2) as url, ExitStack() as stack:
        by_worker, give_up = {}, time.monotonic() + 120
        while sum(len(held) == 2 for held in by_worker.values()) < 2:
            assert time.monotonic() < give_up, "one worker takes every connection"
            client = stack.enter_context(connection(url))
            held = by_worker.setdefault(client.get("/health").json()["worker"], [])
            if len(held) < 2:
                held.append(client)
            else:
                client.close()
        yield [client for pair in zip(*by_worker.values()) for client in pair]


def sql(path, query):
    with closing(sqlite3.connect(path, timeout=60)) as db, db:
        return db.execute(query).fetchall()


@pytest.fixture
def refunds(data, clients):
    """The cents of each refund that the test has made."""
    sql(data / "orders.db", "DELETE FROM refunds")
    return lambda: [
        cents for (cents,) in sql(data / "orders.db", "SELECT cents FROM refunds")
    ]


def events(response):
    assert response.headers["content-type"].startswith(
        "text/event-stream"
    ), response.text
    found = re.findall(r"event: (\w+)\ndata: (.*)\n\n", response.text)
    return [(kind, json.loads(data)) for kind, data in found]


def end_of(response):
    kind, chat = events(response)[-1]
    assert kind == "end"
    return chat


def say(client, chat, text, **options):
    return client.post(f"/chats/{chat['id']}/messages", json={"text": text}, **options)


def decide(client, chat, decision, **options):
    body = {
        "turn": chat["turn"],
        "decisions": {call["call_id"]: decision for call in chat["pending"]},
    }
    return client.post(f"/chats/{chat['id']}/decisions", json=body, **options)


def new_chat(client):
    return client.post("/chats").json()


def paused_chat(client):
    chat = end_of(say(client, new_chat(client), REFUND))
    assert chat["stop_reason"] == "needs_approval"
    return chat


def race(clients, chat):
    start = Barrier(len(clients))

    def approve(client):
        start.wait()
        return decide(client, chat, True)

    with ThreadPoolExecutor(len(clients)) as pool:
        return [*pool.map(approve, clients)]


def test_a_chat_streams_and_goes_on_from_worker_to_worker(clients, refunds):
    one, other = clients[:2]
    chat = new_chat(one)
    tool, *text, _ = events(say(one, chat, "Where is SP-1024?"))
    assert tool == ("tool", {"tool": "get_order_status", "status": "ok"})
    assert text == [
        ("text", word) for word in ("Order ", "SP-1024 ", "is ", "delivered.")
    ]

    chat = end_of(say(other, chat, "Then refund 3 euros."))
    (call,) = chat["pending"]
    assert (call["tool"], call["arguments"]["order_no"], refunds()) == (
        "refund_order_v2",
        "SP-1024",
        [],
    )
    assert chat.keys() == {"id", "turn", "stop_reason", "answer", "pending"}
    assert call.keys() == {"call_id", "tool", "arguments"}

    chat = end_of(decide(one, chat, True))
    assert (chat["stop_reason"], chat["answer"], refunds()) == (
        "done",
        "I have refunded €3.00.",
        [300],
    )
    assert other.get(f"/chats/{chat['id']}").json() == chat


def test_four_racing_approvals_refund_once(clients, refunds):
    responses = race(clients, paused_chat(clients[0]))

    assert sorted(response.status_code for response in responses) == [
        200,
        409,
        409,
        409,
    ]
    assert refunds() == [200]


def test_the_store_alone_keeps_four_racing_approvals_to_one_refund(
    clients, data, refunds
):
    """As when a worker dies before it saves: the lease lapses, and the chat is still paused."""
    chat = paused_chat(clients[0])
    sql(
        data / "chats.db",
        f"""CREATE TRIGGER forget BEFORE UPDATE ON chats WHEN OLD.id = '{chat["id"]}' AND NEW.turn > OLD.turn
        BEGIN SELECT RAISE(IGNORE); END""",
    )
    sql(
        data / "chats.db",
        f"""CREATE TRIGGER lapse AFTER UPDATE ON chats WHEN OLD.id = '{chat["id"]}'
        BEGIN UPDATE chats SET busy_until = 0 WHERE id = OLD.id; END""",
    )

    answers = [end_of(response)["answer"] for response in race(clients, chat)]

    assert "I have refunded €2.00." in answers
    assert end_of(decide(clients[1], chat, True))["answer"] == "I have refunded €2.00."
    assert refunds() == [200]


@pytest.mark.parametrize("decision", [False, "Offer a voucher."])
def test_a_refusal_refunds_nothing_and_is_final(clients, refunds, decision):
    chat = paused_chat(clients[0])

    assert end_of(decide(clients[1], chat, decision))["answer"].startswith(
        "That did not work."
    )
    assert (decide(clients[0], chat, True).status_code, refunds()) == (409, [])


def test_an_old_approval_does_not_approve_a_later_call(clients, refunds):
    first = paused_chat(clients[0])
    decide(clients[0], first, True)
    second = end_of(say(clients[0], first, "And refund 5 euros more."))

    assert second["pending"]
    assert (decide(clients[1], first, True).status_code, refunds()) == (409, [200])


def test_a_mistaken_request_leaves_the_chat_waiting(clients, refunds):
    client = clients[0]
    chat = paused_chat(client)

    assert say(client, chat, "Hello?").status_code == 409
    assert decide(client, chat, 1).status_code == 422
    assert (
        decide(client, chat | {"pending": [{"call_id": "none"}]}, True).status_code
        == 422
    )
    assert (decide(client, chat, True).status_code, refunds()) == (200, [200])


@pytest.mark.parametrize(("token", "status"), [("other", 404), ("unknown", 401)])
def test_nobody_else_can_see_resume_or_approve_a_chat(clients, refunds, token, status):
    client, stranger = clients[0], {"Authorization": f"Bearer {token}"}
    chat = paused_chat(client)

    assert client.get(f"/chats/{chat['id']}", headers=stranger).status_code == status
    assert say(client, chat, "Hello.", headers=stranger).status_code == status
    assert decide(client, chat, True, headers=stranger).status_code == status
    assert (client.get(f"/chats/{chat['id']}").json(), refunds()) == (chat, [])


@pytest.mark.parametrize("text", ["Where is SP-2048?", "Refund 2 euros of SP-2048."])
def test_the_tools_do_not_reach_the_order_of_another_customer(clients, text):
    chat = end_of(say(clients[0], new_chat(clients[0]), text))
    assert chat["answer"].startswith("That did not work.") and not chat["pending"]


def test_a_run_is_finished_and_saved_after_its_client_hangs_up(clients, refunds):
    chat = paused_chat(clients[0])
    path = f"/chats/{chat['id']}"
    body = {"turn": 1, "decisions": {chat["pending"][0]["call_id"]: True}}
    with (
        connection(clients[0].base_url) as client,
        client.stream("POST", f"{path}/decisions", json=body) as response,
    ):
        assert response.status_code == 200

    give_up = time.monotonic() + 120
    while (chat := clients[1].get(path).json())[
        "pending"
    ] and time.monotonic() < give_up:
        time.sleep(0.1)
    assert (chat["answer"], refunds()) == ("I have refunded €2.00.", [200])


@contextmanager
def failing_after_one_reply(calls, requests):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(
                json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            )
            self.send_response(200 if len(requests) == 1 else 400)
            self.end_headers()
            choice = {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
            self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


def test_with_a_real_client_a_failed_run_keeps_its_calls(folder, tmp_path):
    calls = [
        {
            "id": user,
            "function": {
                "name": "open_session",
                "arguments": json.dumps({"email": f"{user}@example.com"}),
            },
        }
        for user in ("other", "customer")
    ]
    requests, settings = [], {"DESK_PROVIDER": "ollama", "DESK_MODEL": "small"}
    with (
        failing_after_one_reply(calls, requests) as model_url,
        service(folder, tmp_path, 1, OLLAMA_BASE_URL=model_url, **settings) as url,
        connection(url) as client,
    ):
        chat = end_of(say(client, new_chat(client), "Hello."))
        say(client, chat, "Try again.")

    assert (chat["stop_reason"], requests[-1]["model"]) == ("error", "small")
    _, _, not_theirs, theirs, last = (
        m.get("content") for m in requests[-1]["messages"]
    )
    assert "customer_not_found" in not_theirs and "session_id" in theirs
    assert last == "Try again."


def test_half_a_setting_stops_the_start(folder, tmp_path):
    settings = {"DESK_DATA": str(tmp_path), "DESK_PROVIDER": "anthropic"}
    started = run_python("-c", "import app", cwd=folder, env=DESK | settings)
    assert started.returncode and "DESK_MODEL" in started.stderr


def test_the_page_shows_the_code_of_the_example():
    page = (ROOT / "docs" / "how-to" / "web-service.md").read_text("utf-8")
    source = "".join(path.read_text("utf-8") for path in EXAMPLE.glob("*.py"))
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert blocks and [block for block in blocks if block not in source] == []
