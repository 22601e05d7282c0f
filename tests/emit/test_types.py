"""mypy and pyright accept a generated package, and catch a user's mistakes with it."""

import inspect
import re
import shutil
import sys

import pytest

from tests.support import ROOT, Project, run_python
from toolgen.runtime.calls.conversation import Conversation
from toolgen.runtime.calls.toolbox import BaseToolbox
from toolgen.settings import BACKEND_NAMES, INTEGRATION_NAMES, STORE_NAMES

SETTINGS = f"""[tool.toolgen]
stores = {[*STORE_NAMES]}
integrations = {[*INTEGRATION_NAMES]}
backends = {[*BACKEND_NAMES]}
"""
PROGRAM = """
from generated import Context, Conversation, Handlers, Outcome, Toolbox, run_agent
from generated import RefundOrderV2Args


class User:
    balance: int


class Desk(Handlers[User]):
    def refund_order_v2_order_exists(
        self, args: RefundOrderV2Args, ctx: Context[User]
    ) -> bool:
        return ctx.context.balance > 0 or ctx.unmet(left=0)


class Public(Handlers[User | None]):
    pass


box = Toolbox(Desk(), approve=lambda call: True)
chat = box.conversation(context=User(), only=["get_*"])
status: str = chat.using(context=User()).call("get_order_status", {}).value.status
untyped: int = chat.call(input(), {}).value
plain: tuple[Toolbox, Conversation, Outcome] = box, chat, chat.call("open_session")
Toolbox(Public()).conversation()
Toolbox(Handlers()).conversation(3)
Toolbox(None).conversation()

box.conversation()  # wrong
box.conversation(context="someone")  # wrong
chat.using(context=4)  # wrong
Toolbox(Desk(), aprove=None)  # wrong
print(chat.call("get_order_status", {}).value.state)  # wrong
chat.call("get_order_status", {}, provider="claude")  # wrong
chat.respond("antropic", {})  # wrong
box.definitions("openai")  # wrong
run_agent(chat, "openai", None)  # wrong


async def later() -> int:
    return (await chat.acall("open_session", {})).value.session_id  # wrong
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("types"))
    shutil.copytree(ROOT / "specs", project.specs, dirs_exist_ok=True)
    (project.root / "pyproject.toml").write_text(SETTINGS)
    (project.root / "program.py").write_text(PROGRAM)
    project.build()
    return project.root


@pytest.mark.full
@pytest.mark.parametrize(
    "checker", ["mypy --strict", f"pyright --pythonpath {sys.executable}"]
)
def test_only_the_wrong_lines_are_errors(folder, checker):
    checked = run_python("-m", *checker.split(), "program.py", "generated", cwd=folder)
    errors = re.findall(r"(\w+\.pyi?):(\d+)(?::\d+ -|:) error", checked.stdout)
    lines = enumerate(PROGRAM.split("\n"), 1)
    wrong = {("program.py", str(n)) for n, line in lines if line.endswith("# wrong")}
    assert {*errors} == wrong, checked.stdout


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("_ToolboxOptions", BaseToolbox.__init__),
        ("_ConversationOptions", BaseToolbox.conversation),
        ("_CallOptions", Conversation.call),
    ],
)
def test_the_stub_declares_the_options_that_exist(options, method):
    template = (ROOT / "templates" / "toolbox.pyi.jinja").read_text()
    declared = re.search(rf"class {options}.*?\n(.*?)\n\n", template, re.DOTALL)[1]
    parameters = inspect.signature(method).parameters.values()
    keywords = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY]
    assert re.findall(r"(\w+):", declared) == keywords
