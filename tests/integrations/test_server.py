"""The MCP server in a process of its own, with the official clients."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest

from tests.integrations.scenario import (
    OFFERED,
    OPEN,
    REFUSED,
    SCENARIO,
    Case,
    Script,
    balance,
    refund,
    refunded,
)
from tests.integrations.servers import (
    EMITTED,
    REVISIONS,
    SERVE,
    bearer,
    client_for,
    http_server,
    make_calls,
    over_http,
    over_stdio,
    play,
)
from tests.support import ROOT

AUTHENTICATED = ("desk:toolbox", "--auth", "deployment:auth")
full = pytest.mark.full


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("program", [SERVE, pytest.param(EMITTED, marks=full)])
def test_the_scenario_over_stdio(app, program, revision):
    script = Script()
    listed = play(script, over_stdio(app, *program, "desk:toolbox"), revision)

    script.verify()
    assert [tool.name for tool in listed] == OFFERED
    assert all(tool.output_schema for tool in listed)
    assert '"order_no": "SP-1026"' in script.question


@full
@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("program", [SERVE, EMITTED])
def test_the_scenario_over_http(app, program, revision):
    script = Script()
    with http_server(app, *program, *AUTHENTICATED) as url:
        listed = play(script, over_http(url, bearer("user-ann")), revision)

    script.verify()
    assert url.startswith("http://127.0.0.1:")
    assert [tool.name for tool in listed] == OFFERED


@pytest.mark.full
def test_a_piped_request_is_answered_and_prints_stay_off_the_wire(app):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": "get_order_status", "arguments": {"order_no": "SP-1024"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    request["params"] = params | {"_meta": meta}
    served = subprocess.run(
        [sys.executable, *SERVE, "deployment:noisy"],
        cwd=app,
        input=f"not JSON\n{json.dumps(request)}\n",
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )

    result, printed = json.loads(served.stdout)["result"], served.stderr
    assert result["structuredContent"]["status"] == "delivered"
    for text in (
        "printed on import",
        "written on import",
        "by a handler",
        "first stdout",
    ):
        assert text in printed
    assert "a child" in printed
    assert "EOFError" in printed


@full
@pytest.mark.parametrize(
    ("arguments", "cases"),
    [
        (["desk:toolbox"], [refund(9, "approval_required"), refunded(0)]),
        (["desk:toolbox", "--host-approves"], [refund(9, {"refunded_cents": 9})]),
        (
            ["deployment:careful", "--host-approves"],
            [refund(1000, REFUSED), refund(9, {"refunded_cents": 9})],
        ),
    ],
)
def test_the_flags_for_a_client_that_cannot_ask(app, arguments, cases):
    script = Script([OPEN, *cases])
    play(script, over_stdio(app, *SERVE, *arguments), elicitation_callback=None)
    script.verify()


@full
@pytest.mark.parametrize(
    ("arguments", "headers"),
    [
        (AUTHENTICATED, lambda n: bearer(f"user-{n}")),
        (
            ("desk:toolbox", "--conversation", "deployment:by_header"),
            lambda n: {"x-user": str(n)},
        ),
    ],
)
def test_fifty_clients_make_five_thousand_calls(app, arguments, headers):
    sessions, all_open = {}, asyncio.Barrier(50)

    def total(cents):
        line = {"unit_cents": cents}
        return Case("calculate_total", {"lines": [line]}, {"net_cents": cents})

    async def one_client(url, n):
        opening, revision = Script([OPEN]), [*REVISIONS][n % 2]
        async with client_for(opening, over_http(url, headers(n)), revision) as client:
            await make_calls(opening, client)
            sessions[n] = opening.session
            await all_open.wait()
            others = [session for m, session in sessions.items() if m != n]
            cases = [
                case
                for turn in range(33)
                for case in (
                    total(n * 1000 + turn + 1),
                    balance({"cents": 1500}),
                    balance("no_open_session", others[(n + turn) % 49]),
                )
            ]
            script = Script(cases, opening.session)
            await make_calls(script, client)
        return opening, script

    async def all_clients(url):
        return await asyncio.gather(*(one_client(url, n) for n in range(50)))

    with http_server(app, *SERVE, *arguments) as url:
        scripts = [each for pair in asyncio.run(all_clients(url)) for each in pair]

    for script in scripts:
        script.verify()
    assert sum(len(script.answers) for script in scripts) == 5000


def play_in_typescript(node_folder, server):
    client = shutil.copy(ROOT / "tests" / "integrations" / "client.mjs", node_folder)
    job = {"server": server, "cases": [case._asdict() for case in SCENARIO]}
    report = json.loads(
        subprocess.check_output(["node", client, json.dumps(job)], timeout=120)
    )
    script = Script()
    script.answers, script.asked = report["answers"], report["asked"]
    script.verify()
    return report["tools"]


@full
def test_the_typescript_client_over_stdio(app, node_folder):
    server = {
        "command": sys.executable,
        "args": [*SERVE, "desk:toolbox"],
        "cwd": str(app),
    }
    assert play_in_typescript(node_folder, server) == OFFERED


@full
def test_the_typescript_client_over_http(app, node_folder):
    with http_server(app, *SERVE, *AUTHENTICATED) as url:
        server = {"url": url, "headers": bearer("user-ann")}
        assert play_in_typescript(node_folder, server) == OFFERED
