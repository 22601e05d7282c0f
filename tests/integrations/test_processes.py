"""MCP servers in processes of their own: a shared store, cancelled calls, bad handlers."""

import asyncio
import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import pytest
from mcp import Client
from psycopg.conninfo import conninfo_to_dict

from tests.integrations.servers import (
    EMITTED,
    REVISIONS,
    SERVE,
    bearer,
    http_process,
    http_server,
    over_http,
    over_stdio,
    send,
)
from tests.stores.conftest import POSTGRES, postgres_database
from tests.support import ROOT, contract, run_python

AUTHENTICATED = ("served:toolbox", "--auth", "served:auth")
FIVE = {"cents": 5}
pytestmark = pytest.mark.full


@pytest.fixture(autouse=True)
def lines_of(tmp_path, monkeypatch):
    """Reads a file that the servers write, once it has that many lines."""
    monkeypatch.setenv("BANK", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))

    def read(name, count=1):
        path, give_up = tmp_path / name, time.monotonic() + 30
        path.touch()
        while path.read_text().count("\n") < count and time.monotonic() < give_up:
            time.sleep(0.01)
        return path.read_text().splitlines()

    return read


@pytest.fixture(params=["stdio", "http"])
def connect(request, bank_folder):
    if request.param == "stdio":
        yield lambda: over_stdio(bank_folder, *SERVE, "served:toolbox")
    else:
        with http_server(bank_folder, *SERVE, *AUTHENTICATED) as url:
            yield lambda: over_http(url, bearer("ann"))


def as_user(user, url, *request):
    return send(over_http(url, bearer(user)), *request)


@pytest.fixture(params=["sqlite", POSTGRES])
def store(request, tmp_path):
    if request.param == "sqlite":
        yield str(tmp_path / "store.db")
    else:
        with postgres_database(tmp_path) as database:
            yield f"postgresql://?{urlencode(conninfo_to_dict(database.address))}"


@pytest.mark.parametrize("program", [SERVE, EMITTED])
def test_servers_with_one_store_act_as_one(
    bank_folder, program, store, tmp_path, monkeypatch, lines_of
):
    monkeypatch.setenv("TOOLGEN_STORE", store)
    ann = "anns-secret-token"

    async def session(one, other):
        await as_user(ann, one, "look", {})
        unprepared = await as_user("bob", other, "close", FIVE)
        assert "look_first" in unprepared.content[0].text
        asked = await as_user(ann, other, "close", FIVE)

        await as_user("bob", one, "look", {})
        borrowed = await as_user("bob", one, "close", FIVE, asked)
        assert borrowed.result_type == "input_required"
        assert lines_of("ledger", 0) == []
        urls = [one, other] * 4
        await asyncio.gather(*(as_user(ann, u, "close", FIVE, asked) for u in urls))

    with ExitStack() as stack:
        servers = (http_server(bank_folder, *program, *AUTHENTICATED) for _ in "12")
        asyncio.run(session(*map(stack.enter_context, servers)))

    assert lines_of("ledger") == ["5"]
    assert not any(ann.encode() in f.read_bytes() for f in tmp_path.glob("store.db*"))


def test_an_answer_whose_server_died_may_have_happened(bank_folder, tmp_path, lines_of):
    arguments = (bank_folder, *SERVE, *AUTHENTICATED, "--store", tmp_path / "store.db")
    slow = FIVE | {"seconds": 60}

    async def session(doomed, process, other):
        asked = await as_user("ann", doomed, "pay", slow)
        first = asyncio.create_task(as_user("ann", doomed, "pay", slow, asked))
        await asyncio.to_thread(lines_of, "ledger")
        process.kill()
        await asyncio.gather(first, return_exceptions=True)
        return await as_user("ann", other, "pay", slow, asked)

    with http_process(*arguments) as doomed, http_server(*arguments) as other:
        repeat = asyncio.run(session(*doomed, other))

    assert "may have happened" in repeat.content[0].text
    assert lines_of("ledger") == ["5"]


def test_a_served_conversation_moves_into_the_store(bank_folder, tmp_path, lines_of):
    store = tmp_path / "store.db"
    server = over_stdio(
        bank_folder, *SERVE, "served:conversation", "--store", str(store)
    )

    assert not asyncio.run(send(server, "pay", FIVE)).is_error
    with closing(sqlite3.connect(store)) as database:
        assert database.execute("SELECT count(*) FROM toolgen_claims").fetchone() == (
            1,
        )


@pytest.mark.parametrize(
    ("toolbox", "store", "message"),
    [
        ("toolbox", "mysql://ann:hunter2@db/x", "or a postgresql:// URL"),
        ("toolbox", "host=db password=hunter2", "or a postgresql:// URL"),
        ("toolbox", "postgresql://ann:hunter2@[db", "takes a URL such as"),
        ("toolbox", "served.py", "cannot be used as a store"),
        ("with_store", "store.db", "has a store of its own"),
    ],
)
def test_a_store_that_cannot_be_used(bank_folder, toolbox, store, message):
    refused = run_python(*SERVE, f"served:{toolbox}", "--store", store, cwd=bank_folder)

    assert refused.returncode == 2
    assert message in refused.stderr
    assert "hunter2" not in refused.stderr


def test_a_package_without_the_store_names_the_setting(project):
    (project.root / "pyproject.toml").write_text("tool.toolgen.integrations = ['mcp']")
    project.build(contract())
    code = "import generated\nbox = generated.Toolbox(None, only=[])"
    (project.root / "app.py").write_text(code)
    refused = run_python(*EMITTED, "app:box", "--store", "a.db", cwd=project.root)

    assert refused.returncode == 2
    assert 'needs `stores = ["sqlite"]`' in refused.stderr


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_cancelled_write_is_observed_and_so_is_its_end(connect, revision, lines_of):
    async def session():
        async with Client(connect(), mode=REVISIONS[revision]) as client:
            for n, (tool, count) in enumerate([("book", 2), ("book_async", 3)], 1):
                call = asyncio.create_task(
                    client.call_tool(tool, FIVE | {"seconds": 2})
                )
                await asyncio.to_thread(lines_of, "ledger", n)
                call.cancel()
                outcomes = await asyncio.to_thread(lines_of, "outcomes", count)
            return outcomes

    assert asyncio.run(session()) == ["cancelled", "ok late", "cancelled"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_the_write_of_a_client_that_leaves_is_observed(bank_folder, revision, lines_of):
    async def session(url):
        transport = over_http(url, bearer("ann"))
        async with Client(transport, mode=REVISIONS[revision]) as client:
            call = asyncio.create_task(client.call_tool("book", FIVE | {"seconds": 2}))
            await asyncio.to_thread(lines_of, "ledger")
        await asyncio.gather(call, return_exceptions=True)

    with http_server(bank_folder, *SERVE, *AUTHENTICATED) as url:
        asyncio.run(session(url))
        assert lines_of("outcomes", 2) == ["cancelled", "ok late"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_handler_cannot_stop_the_server(connect, revision, lines_of):
    ways = ["exit", "raise", "cancel", "cancel and return"]

    async def session():
        async with Client(connect(), mode=REVISIONS[revision]) as client:
            for how in ways:
                await asyncio.wait_for(client.call_tool("misbehave", {"how": how}), 30)
            return await client.call_tool("look", {})

    assert not asyncio.run(session()).is_error
    assert lines_of("outcomes") == ["internal_error"] * len(ways) + ["ok"]


def request_line(number, tool, **arguments):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
    return f"{json.dumps(request)}\n".encode()


LONG_AND_SLOW = """
import asyncio, os, pathlib
from generated import Handlers, Toolbox

class Tools(Handlers):
    async def long(self, args, ctx):
        return "x" * 90_000

    async def slow(self, args, ctx):
        await asyncio.sleep(0.5)
        pathlib.Path(os.environ["BANK"], "ended").write_text("slow\\n")
        return "Done."

toolbox = Toolbox(Tools())
"""


def test_calls_go_on_while_a_long_answer_waits_to_be_read(project, lines_of):
    project.build(contract("long"), contract("slow"))
    (project.root / "app.py").write_text(LONG_AND_SLOW)
    command = [sys.executable, *SERVE, "app:toolbox"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(request_line(1, "slow") + request_line(2, "long"))
        server.stdin.flush()
        ended = lines_of("ended")
        answers = server.communicate(timeout=60)[0].splitlines()
    assert ended == ["slow"]
    assert {json.loads(answer)["id"] for answer in answers} == {1, 2}


def test_a_hung_call_does_not_keep_a_stdio_server_running(bank_folder, lines_of):
    subprocess.run(
        [sys.executable, *SERVE, "served:toolbox"],
        cwd=bank_folder,
        input=request_line(1, "book", seconds=3600),
        timeout=60,
        check=True,
    )
    assert lines_of("outcomes") == ["cancelled"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_hung_call_does_not_keep_an_http_server_running(
    bank_folder, revision, lines_of
):
    async def call(url):
        transport = over_http(url, bearer("ann"))
        async with Client(transport, mode=REVISIONS[revision]) as client:
            await client.call_tool("book", {"seconds": 3600})

    async def session(url, process):
        hung = asyncio.create_task(call(url))
        await asyncio.to_thread(lines_of, "ledger")
        process.send_signal(signal.SIGTERM)
        await asyncio.to_thread(process.wait, 40)
        hung.cancel()
        await asyncio.gather(hung, return_exceptions=True)

    with http_process(bank_folder, *SERVE, *AUTHENTICATED) as server:
        asyncio.run(session(*server))
    assert lines_of("outcomes") == ["cancelled"]
