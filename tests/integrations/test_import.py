"""`toolgen import` from a running MCP server."""

import shlex
import socket
import sys
from types import SimpleNamespace
from typing import Annotated, Literal

import pytest
import yaml
from fastmcp import FastMCP
from fastmcp.server.auth import StaticTokenVerifier
from mcp import types
from mcp.server import Server
from pydantic import BaseModel, Field

from tests.integrations.scenario import OFFERED
from tests.integrations.servers import SERVE, in_thread
from tests.support import run_python
from toolgen.integrations import _services


def toolgen(folder, *arguments, **options):
    return run_python("-m", "toolgen", *arguments, cwd=folder, timeout=120, **options)


def contracts(project):
    files = sorted(project.specs.glob("*.yaml"))
    return {path.stem: yaml.safe_load(path.read_text()) for path in files}


def paging_server(next_cursor):
    async def list_tools(request, params):
        page = int(params.cursor or 0)
        tool = types.Tool(
            name=f"tool_{page}", description="A.", input_schema={"type": "object"}
        )
        return types.ListToolsResult(tools=[tool], next_cursor=next_cursor(page))

    return Server("pages", on_list_tools=list_tools).streamable_http_app()


class Parcel(BaseModel):
    grams: int


def test_decorated_fastmcp_functions_become_contracts(project):
    server = FastMCP("post", auth=StaticTokenVerifier({"letmein": {"client_id": "a"}}))

    @server.tool(annotations={"readOnlyHint": True})
    def postage(
        grams: Annotated[int, Field(gt=0)],
        speed: Literal["fast", "slow"] = "slow",
        note: str | None = None,
    ) -> int:
        """Price a parcel."""

    @server.tool
    def collect() -> list[Parcel]:
        """Empty the box."""

    with in_thread(server.http_app()) as url:
        refused = project.run("import", url)
        imported = project.run(
            "import", url, "--header", "Authorization: Bearer letmein"
        )

    assert refused.exit_code == 2
    assert "HTTP 401" in refused.output
    assert imported.output == "Wrote 2 contracts to specs.\n"
    written = contracts(project)
    assert [each["effect"] for each in written.values()] == ["destructive", "read"]
    assert written["postage"]["output_schema"] == {"type": "integer"}
    assert written["collect"]["output_schema"]["type"] == "array"
    package = project.build()
    arguments = package.to_json(package.validate("postage", {"grams": 5}))
    assert arguments == {"grams": 5, "speed": "slow", "note": None}
    assert package.validate("postage", {"grams": 0}).code == "out_of_range"


def test_every_page_is_read(project):
    with in_thread(
        paging_server(lambda page: str(page + 1) if page < 2 else None)
    ) as url:
        assert project.run("import", url).exit_code == 0
    assert [*contracts(project)] == ["tool_0", "tool_1", "tool_2"]


#: Written by hand, since no SDK would send this listing.
ODD_SERVER = """
import json, sys
TOOLS = [
    {"name": "php", "inputSchema": {"type": "object", "properties": []}},
    {"name": "untyped", "inputSchema": {"properties": {"a": {"default": None}}}},
    {"inputSchema": {"type": "object"}},
]
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "odd", "version": "1"},
    },
    "tools/list": {"tools": TOOLS},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        error = {"code": -32601, "message": "Method not found"}
        answer = {"result": result} if result else {"error": error}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@pytest.mark.full
def test_an_odd_tool_does_not_end_the_import(project):
    command = shlex.join([sys.executable, "-c", ODD_SERVER])
    imported = toolgen(project.root, "import", "--stdio", command)

    assert imported.returncode == 1, imported.stderr
    assert "tools-list.json:3:1: error not-a-function" in imported.stdout
    assert {
        name: each["input_schema"] for name, each in contracts(project).items()
    } == {
        "php": {"type": "object"},
        "untyped": {"type": "object", "properties": {"a": {"default": None}}},
    }


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        ("win32", r"python C:\srv\s.py", ["python", r"C:\srv\s.py"]),
        ("win32", r'"C:\a b\py" C:\O\'Neil\s#1', [r"C:\a b\py", r"C:\O\'Neil\s#1"]),
        ("win32", r"py 'C:\a b'", ["py", r"C:\a b"]),
        ("linux", r"py a\ b", ["py", "a b"]),
    ],
)
def test_a_command_is_split_as_its_platform_would(
    monkeypatch, platform, command, words
):
    monkeypatch.setattr(_services, "sys", SimpleNamespace(platform=platform))
    assert _services.split_command(command) == words


def test_pages_that_never_end(project):
    with in_thread(paging_server(lambda page: "1")) as url:
        result = project.run("import", url)

    assert result.exit_code == 2
    assert "go round in a circle" in result.output
    assert not contracts(project)


@pytest.mark.full
def test_a_stdio_command_runs_in_this_environment(project, app):
    command = shlex.join([sys.executable, *SERVE, "desk:toolbox"])
    environment = {"PYTHONPATH": str(app)}
    imported = toolgen(project.root, "import", "--stdio", command, env=environment)

    assert imported.returncode == 0, imported.stderr
    assert [*contracts(project)] == OFFERED
    assert contracts(project)["open_session"]["effect"] == "write"


@pytest.mark.full
@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["no-such-program"], "No such file"),
        ([sys.executable, "-c", "pass"], "Connection closed"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], "within 3 s"),
    ],
)
def test_a_command_that_is_no_server(project, command, message):
    failed = toolgen(
        project.root, "import", "--stdio", shlex.join(command), "--timeout", 3
    )

    assert failed.returncode == 2
    assert message in failed.stderr
    assert "Traceback" not in failed.stderr


def test_a_url_is_not_shown_back(project):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/mcp?key=secret"
        result = project.run("import", url)

    assert result.exit_code == 2
    assert "Cannot list the tools" in result.output
    assert "secret" not in result.output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.json"], "does not exist"),
        (["--stdio", " "], "The command is empty"),
        (["--stdio", "python 'server.py"], "No closing quotation"),
        (["tools.json", "--header", "A: b"], "needs SOURCE to be a URL"),
        (["http://127.0.0.1:0", "--header", "token"], "'NAME: VALUE'"),
    ],
)
def test_bad_arguments(project, arguments, message):
    result = project.run("import", *arguments)
    assert result.exit_code == 2
    assert message in result.output


@pytest.mark.full
def test_the_filesystem_server_is_imported_built_and_tested(project, node_folder):
    program = node_folder / "node_modules" / ".bin" / "mcp-server-filesystem"
    command = shlex.join([str(program), str(project.root)])
    imported = toolgen(project.root, "import", "--stdio", command)
    assert imported.returncode == 0, imported.stdout + imported.stderr

    written = contracts(project)
    assert written["read_text_file"]["effect"] == "read"
    assert written["write_file"]["effect"] == "destructive"
    assert project.build().validate("write_file", {"path": "a"}).path == "/content"
    tested = run_python("-m", "pytest", "generated/tests", cwd=project.root)
    assert tested.returncode == 0, tested.stdout
