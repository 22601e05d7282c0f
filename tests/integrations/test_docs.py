"""The examples in docs/integrations, run as they are written."""

import asyncio
import os
import shlex
import sys

import pytest
from langchain_core.language_models import GenericFakeChatModel
from markdown_it import MarkdownIt

from tests.integrations import runners
from tests.integrations.scenario import OPEN, Script, refund, refunded
from tests.integrations.servers import bearer, http_server, over_http, over_stdio, play
from tests.support import ROOT, run_python


def blocks(page, language):
    text = (ROOT / "docs" / "integrations" / f"{page}.md").read_text("utf-8")
    return [t.content for t in MarkdownIt().parse(text) if t.info == language]


def python_arguments(command):
    program, *arguments = shlex.split(command)
    return arguments if program == "python" else ["-m", program, *arguments]


@pytest.fixture
def run_page(loaded_app, new_desk, monkeypatch):
    """Runs a page's Python on a new desk, and returns its variables."""
    monkeypatch.setattr(loaded_app, "toolbox", new_desk())
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)  # `run_sync` would otherwise leave one open

    def run(page, **variables):
        code = "\n".join(blocks(page, "python"))
        code = code.replace("from desk ", "from integrated_desk ")
        exec(code.replace("from generated", "from integrated"), variables)  # noqa: S102
        return variables

    yield run
    asyncio.set_event_loop(None)
    loop.close()


class ToolCallingModel(GenericFakeChatModel):
    script: Script

    def bind_tools(self, tools):
        return self

    def invoke(self, messages):
        if messages[-1].type == "tool":
            self.script.hear(messages[-1].content, messages[-1].status == "error")
        return super().invoke(messages)


def langchain_model(script):
    return ToolCallingModel(messages=runners.replies_of(script), script=script)


@pytest.mark.parametrize(
    ("page", "model", "refusal"),
    [
        ("pydantic-ai", runners.pydantic_model, "denied"),
        ("openai-agents", runners.openai_model, "not approved"),
        ("langchain", langchain_model, "approval_refused"),
    ],
)
def test_an_agent_page(run_page, page, model, refusal):
    script = Script(
        [
            OPEN,
            refund(5, "approval_refused", approve=False),
            refund(9, {"refunded_cents": 9}, approve=True),
            refunded(9),
        ]
    )

    def user_types(question):
        assert "SP-1024" in question
        return "y" if script.decide() else "n"

    run_page(page, model=model(script), user=None, input=user_types)
    script.verify(refusal)


def test_the_fastmcp_page(run_page):
    script = Script()
    listed = play(script, run_page("fastmcp")["server"]._mcp_server)

    script.verify()
    assert "opening_hours" in [tool.name for tool in listed]


@pytest.mark.full
def test_the_mcp_page(app, monkeypatch):
    commands = [*map(python_arguments, blocks("mcp", "sh"))]
    for command in commands[:2]:
        script = Script()
        play(script, over_stdio(app, *command))
        script.verify()

    (app / "web.py").write_text(*blocks("mcp", "python"))
    monkeypatch.setenv("DESK_KEY", "sesame")
    for command in commands[2:]:
        script = Script()
        with http_server(app, *command) as url:
            play(script, over_http(url, bearer("sesame")))
        script.verify()


@pytest.mark.full
def test_the_import_page(project):
    (project.root / "post.py").write_text(*blocks("../importing", "python"))
    [commands] = [text for text in blocks("../importing", "sh") if "post.py" in text]
    command = python_arguments(commands.splitlines()[0])
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    imported = run_python(*command, cwd=project.root, env={"PATH": path})

    assert imported.returncode == 0, imported.stderr
    assert (project.specs / "postage.yaml").read_text() in blocks(
        "../importing", "yaml"
    )
