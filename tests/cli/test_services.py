"""`serve` and `call` with no Python."""

import asyncio
import json
import shlex
import sys

import pytest
from mcp import Client
from starlette.responses import PlainTextResponse

from tests.backends.test_mcp import SERVER, tool
from tests.integrations.servers import SERVE, in_thread, over_stdio
from tests.support import Project, contract, run_python

pytestmark = pytest.mark.full

COMMAND = f"one={shlex.join(SERVER)}"
SETTINGS = f"""
[tool.toolgen]
out = "no_python"
integrations = ["mcp"]

[tool.toolgen.services.one]
command = {json.dumps(SERVER)}
env = {{ THEIR_KEY = "key ${{MY_KEY}}", LEVEL = "debug" }}

[tool.toolgen.services.sums]
module = "sums"
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("services"))
    (project.root / "pyproject.toml").write_text(SETTINGS)
    (project.root / "sums.py").write_text("def double(n: int):\n    return 2 * n\n")
    via = {"service": "sums", "function": "double"}
    project.add(
        tool("look", tags=["safe"]),
        tool("remote", "far"),
        contract(
            "fetch", via={"service": "web", "http": {"method": "GET", "path": "/"}}
        ),
        contract("double", {"n": {"type": "integer"}}, via=via, tags=["safe"]),
        contract("by_hand"),
    )
    assert project.errors() == []
    return project


@pytest.fixture
def call(built, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setenv("MY_KEY", "open sesame")
    return lambda name, *more: built.run("call", name, *more, "--only", name)


def test_a_function_needs_only_its_own_service(call, monkeypatch):
    monkeypatch.delenv("MY_KEY")
    assert call("double", '{"n": "4"}').stdout == "8\n"


def test_flags_add_to_the_settings(call, monkeypatch):
    monkeypatch.setenv("EXTRA", "more")
    given = json.loads(call("look", "--env", "one=EXTRA").stdout)["env"]
    assert (given["THEIR_KEY"], given["LEVEL"], given["EXTRA"]) == (
        "key open sesame",
        "debug",
        "more",
    )
    assert "MY_KEY" not in given


def test_a_header_comes_from_the_environment(call):
    heard = []

    async def service(scope, receive, send):
        if scope["type"] == "http":
            heard.append(dict(scope["headers"])[b"authorization"])
            await PlainTextResponse("hello")(scope, receive, send)

    with in_thread(service) as url:
        header = "web=Authorization: token ${MY_KEY}"
        result = call("fetch", "--service", f"web={url}", "--header", header)
    assert (result.stdout, heard) == ("hello\n", [b"token open sesame"])


WEB = "--service web=http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("fetch", "with --service web=URL"),
        ("by_hand", "need Python: `by_hand`"),
        ("fetch --service wep=x", "Did you mean `web`?"),
        ("fetch --service web=example", "takes an http:// or https:// URL"),
        ("fetch --service hunter2", "NAME=TARGET"),
        (f"fetch {WEB} --header 'web=X-Api-Key: $NOT_SET'", "NOT_SET is not set"),
        (f"fetch {WEB} --header 'web=X-Api-Key: hunter2'", "looks like a secret"),
        (f"fetch {WEB}?api_key=hunter2", "looks like a secret"),
        ("fetch --service web=http://me:hunter2@127.0.0.1:9", "looks like a secret"),
        (f"fetch {WEB} --header 'X-Api-Key: $MY_KEY'", "with `SERVICE=`"),
        ("look --env TOKEN=hunter2", "not its value"),
        ("remote --service far=no-such-program", "no program `no-such-program`"),
        ("double --service sums=nowhere", "No module named 'nowhere'"),
        ("double --package elsewhere", "Run `toolgen build"),
        (f"app:box fetch {WEB}", "has its own backends"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_repeated(call, arguments, words):
    result = call(*shlex.split(arguments))
    assert result.exit_code == 2 and words in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('headers = "hunter2"', "must be a table of texts"),
        ('token = "hunter2"', "has no setting 'token'"),
        ('url = "a"\nmodule = "b"', "only one of"),
    ],
)
def test_a_mistake_in_the_settings_is_named(project, table, words):
    (project.root / "pyproject.toml").write_text(f"[tool.toolgen.services.a]\n{table}")
    result = project.run("call", "any")
    assert result.exit_code == 2 and words in result.stderr
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    "command",
    [
        SERVE,
        ("-m", "no_python.integrations.serve", "--service", COMMAND)
        + ("--service", "sums=sums"),
    ],
)
def test_serve_offers_the_chosen_contracts(built, monkeypatch, command):
    heard = []

    async def hear(*news):
        heard.append(news)

    async def session():
        server = over_stdio(built.root, *command, "--only", "tag:safe")
        async with Client(server) as client:
            listing = await client.list_tools()
            assert [each.name for each in listing.tools] == ["double", "look"]
            assert (await client.call_tool("double", {"n": 4})).content[0].text == "8"
            order = {"steps": 2, "pause": 0.05}
            looked = await client.call_tool("look", order, progress_callback=hear)
            assert "their.look" in looked.content[0].text
            assert heard == [(0, 9, "on"), (1, 9, "on")]
            assert (await client.call_tool("remote")).is_error

    monkeypatch.setenv("MY_KEY", "sesame")
    asyncio.run(session())


def test_only_narrows_a_toolbox_of_ones_own(desk):
    command = ("-m", "toolgen", "call", "desk:toolbox", "open_session")
    result = run_python(*command, "--only", "nothing*", cwd=desk.root)
    assert result.returncode == 2 and "nothing*" in result.stderr
