"""A real jupyter-server on loopback, through the document that it ships, with no handler."""

import asyncio
import os
import re
import shlex
import shutil
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
from mcp import Client

from tests.integrations.servers import over_stdio
from tests.support import ROOT, free_port, running_server
from tests.test_manual import follow

pytestmark = pytest.mark.full
DOCUMENT = Path(find_spec("jupyter_server").origin).parent / "services/api/api.yaml"
TOKEN = "a-token-for-this-test"


@pytest.fixture
def jupyter(tmp_path):
    """Its URL, and the folder that it serves."""
    files, port = tmp_path / "files", free_port()
    (files / "notes").mkdir(parents=True)
    command = [sys.executable, "-m", "jupyter_server", "--allow-root", "--no-browser"]
    command += ["--ip=127.0.0.1", f"--port={port}", f"--ServerApp.root_dir={files}"]
    command += ["--FileContentsManager.delete_to_trash=False"]
    own = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}
    with running_server(
        command,
        tmp_path / "jupyter.log",
        lambda log: "is running at" in log,
        timeout=120,
        env=os.environ | own | {"JUPYTER_TOKEN": TOKEN},
    ):
        yield f"http://127.0.0.1:{port}", files


def test_create_read_and_after_approval_delete_a_file(project, jupyter):
    url, files = jupyter
    flags = ["--service", "jupyter", "--path", "/api/contents/{path}"]
    assert project.errors("import", DOCUMENT, *flags) == []
    package = project.build()
    Http = import_module(".backends", package.__name__).Http

    def toolbox(token):
        http = Http(url, headers={"Authorization": f"token {token}"})
        return package.Toolbox(None, backends={"jupyter": http})

    path = {"path": "notes/café #1.txt"}
    file = files / path["path"]
    with toolbox(TOKEN) as box:
        chat = box.conversation()
        content = {"type": "file", "format": "text", "content": "Hello"}
        pending = chat.check("put_api_contents_by_path", path | content)
        assert chat.approve(pending).status == "ok" and file.read_text() == "Hello"
        assert chat.call("get_api_contents_by_path", path).value["content"] == "Hello"

        unapproved = chat.call("delete_api_contents_by_path", path)
        assert unapproved.code == "approval_required" and file.exists()
        deleted = chat.approve(chat.check("delete_api_contents_by_path", path))
        assert "204" in deleted.text and not file.exists()

        gone = chat.call("get_api_contents_by_path", path)
        assert gone.status == "error" and "does not exist" in gone.text
        outside = chat.call("get_api_contents_by_path", {"path": "../jupyter.log"})
        assert outside.status == "rejected"
    with toolbox("another-token") as box:
        assert (
            box.conversation().call("get_api_contents_by_path", path).code
            == "forbidden"
        )


def test_the_how_to(tmp_path, jupyter, monkeypatch):
    monkeypatch.setenv("JUPYTER_URL", jupyter[0])
    monkeypatch.setenv("JUPYTER_TOKEN", TOKEN)
    (tmp_path / "app").mkdir()
    assert follow("docs/how-to/rest-api.md", tmp_path / "app") == 8


def test_the_three_commands_of_the_readme(project, jupyter, monkeypatch):
    url, files = jupyter
    readme = (ROOT / "README.md").read_text("utf-8")
    block = re.search(r"```sh\n(toolgen import openapi.*?)```", readme, re.DOTALL)[1]
    lines = block.replace("https://shop.example.com/v1", url).splitlines()
    import_, build, serve = (shlex.split(line)[1:] for line in lines)
    shutil.copy(DOCUMENT, "openapi.yaml")
    assert (project.run(*import_).exit_code, project.run(*build).exit_code) == (0, 0)
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    (files / "a.txt").write_text("Hello")

    async def session():
        async with Client(over_stdio(project.root, "-m", "toolgen", *serve)) as client:
            return [
                (await client.call_tool(tool, {"path": "a.txt"})).content[0].text
                for tool in ("delete_api_contents_by_path", "get_api_contents_by_path")
            ]

    deleted, read = asyncio.run(session())
    assert "approval_required" in deleted and '"content":"Hello"' in read
