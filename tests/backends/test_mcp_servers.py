"""The gateway, in front of real servers."""

import asyncio
import json
import socket
from importlib import import_module

import pytest
from mcp.server.mcpserver import Context, Image, MCPServer
from starlette.responses import PlainTextResponse

from tests.integrations.servers import in_thread
from tests.support import Project, free_port

pytestmark = pytest.mark.full

#: More than the SDK's client takes in one event by default.
PICTURE = bytes(range(256)) * 8000


def new_server():
    server = MCPServer("shop")

    @server.tool()
    async def draw(ctx: Context) -> Image:
        await ctx.report_progress(1, 2, "half")
        return Image(data=PICTURE, format="png")

    @server.tool()
    def add(a: int, b: int = 1) -> int:
        return a + b

    @server.tool()
    async def nap() -> None:
        await asyncio.sleep(30)

    @server.tool()
    def echo(text: str) -> str:
        return text

    return server


class Front:
    """Refuses other tokens. With `is_legacy`, it also hides the newer revision."""

    def __init__(self, is_legacy=False):
        self.app, self.is_legacy = new_server().streamable_http_app(), is_legacy
        self.forgets_session = False

    async def __call__(self, scope, receive, send):
        headers, status = dict(scope.get("headers", ())), None
        if (
            scope["type"] == "http"
            and headers.get(b"authorization") != b"Bearer sesame"
        ):
            status = 401
        elif self.is_legacy and headers.get(b"mcp-method") == b"server/discover":
            status = 400
        elif self.forgets_session and scope["method"] == "POST":
            self.forgets_session, status = False, 404
        app = PlainTextResponse("hunter2", status) if status else self.app
        await app(scope, receive, send)


@pytest.fixture(scope="module")
def chat_with(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("http_gateway"))
    with in_thread(Front()) as url:
        header = "Authorization: Bearer sesame"
        assert (
            project.errors("import", url, "--service", "shop", "--header", header) == []
        )
    package = project.build()
    backends = import_module(".backends", package.__name__)

    def chat_with(url, token="sesame", **options):
        backend = backends.Mcp(
            url, **options, headers={"Authorization": f"Bearer {token}"}
        )
        box = package.Toolbox(None, backends={"shop": backend}, approve=lambda _: True)
        return box.conversation()

    return chat_with


@pytest.mark.parametrize("is_legacy", [False, True])
def test_over_http(chat_with, is_legacy):
    front, heard = Front(is_legacy), []
    with in_thread(front) as url, (chat := chat_with(url)).toolbox:
        chat.on_progress = lambda call, *news: heard.append(news)
        [picture] = chat.call("draw").attachments
        assert (picture.data == PICTURE, heard) == (True, [(1, 2, "half")])
        front.forgets_session = is_legacy
        assert json.loads(chat.call("add", {"a": 2}).text) == {"result": 3}
        assert chat.call("echo", {"text": "sesame"}).text == '{"result":"[redacted]"}'


def test_a_call_that_hangs_times_out_and_the_session_goes_on(chat_with):
    with in_thread(Front()) as url, (chat := chat_with(url, timeout=2)).toolbox:
        assert asyncio.run(chat.acall("nap")).code == "timeout"
        assert asyncio.run(chat.acall("add", {"a": 2})).status == "ok"


def test_a_refusal_names_its_status_and_no_secret(chat_with, caplog):
    caplog.set_level("INFO", "httpx2")
    with in_thread(Front()) as url:
        outcome = chat_with(f"{url}?key=hunter2", "hunter2").call("add", {"a": 2})
    assert outcome.status == "fault" and "HTTP 401" in outcome.text
    assert "hunter2" not in outcome.text + caplog.text


def test_a_server_that_is_down_ran_nothing(chat_with):
    with in_thread(Front()) as url:
        was_connected = chat_with(url)
        assert was_connected.call("add", {"a": 2}).status == "ok"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", port := free_port()))
        for chat in (was_connected, chat_with(f"http://127.0.0.1:{port}/mcp")):
            assert "It did not run" in chat.call("add", {"a": 2}).text
