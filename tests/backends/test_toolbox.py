"""A toolbox with a backend of the application's own."""

import asyncio
import json
import sys
import threading
from importlib import import_module
from types import SimpleNamespace

import pytest

from tests.support import Project, contract

COUNT = {"type": "integer", "default": 3}
PROPERTIES = {
    "note": {"type": ["string", "null"]},
    "limit": COUNT,
    "lines": {
        "type": "array",
        "items": {"type": "object", "properties": {"count": COUNT}},
    },
}
VIA = {"service": "legacy", "function": "run"}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    built = Project(tmp_path_factory.mktemp("seam")).build(
        contract("look", PROPERTIES, via=VIA),
        contract("change", PROPERTIES, via=VIA, effect="destructive"),
    )
    import_module(".backends", built.__name__)
    return built


def backend_of(package, call=lambda arguments, ctx: arguments, form="function", **more):
    class Own(package.backends.Backend):
        kind, closed = form, 0

        def endpoint(self, contract):
            return package.backends.Endpoint(call, **more)

        def close(self):
            self.closed += 1

    return Own()


def chat_with(package, *arguments, approve=None, **options):
    backends = {"legacy": backend_of(package, *arguments, **options)}
    return package.Toolbox(None, backends=backends, approve=approve).conversation()


@pytest.mark.parametrize(
    ("sent", "got"),
    [
        ("", {}),
        ({"note": None, "limit": None}, {"note": None}),
        ({"limit": 3}, {"limit": 3}),
        ({"lines": '[{}, {"count": "3"}]'}, {"lines": [{}, {"count": 3}]}),
    ],
)
def test_what_was_left_out_stays_out(package, sent, got):
    chat = chat_with(package)
    assert chat.call("look", sent).value == got
    pending = chat.check("change", sent)
    assert pending.arguments == got
    assert chat.approve(json.dumps(pending)).value == got


def test_a_strict_providers_nulls_stay_out(package):
    sent = {"note": "a", "limit": None, "lines": [{"count": None}]}
    outcome = chat_with(package).call("look", sent, provider="openai-chat")
    assert outcome.value == {"note": "a", "lines": [{}]}


def test_a_handler_wins_but_its_stub_does_not(package):
    class Mine(package.Handlers):
        def look(self, args, ctx):
            return f"mine, {args.limit}"

    box = package.Toolbox(Mine(), backends={"legacy": backend_of(package)})
    assert box.conversation().call("look").value == "mine, 3"
    assert [*box.vias] == ["change"]
    assert package.Toolbox(Mine(), only=["look"]).names == ("look",)


@pytest.mark.full
def test_a_missing_or_wrong_backend_is_named_before_any_tool_loads(project):
    package = project.build(contract("look", via=VIA))
    import_module(".backends", package.__name__)
    lacking = backend_of(package)
    lacking.lacks = lambda target: f"there is no {target}"
    for backends, said in [
        (None, r'`look`. Pass `backends={"legacy": Functions\(...\)}`$'),
        ({"legasy": backend_of(package)}, "in place of `legasy`"),
        ({"legacy": backend_of(package, form="http")}, "`via.function` of `look`"),
        ({"legacy": SimpleNamespace()}, "is a types.SimpleNamespace"),
        ({"legacy": lacking}, "cannot run `look`: there is no run"),
        (lacking, "one for each service"),
    ]:
        with pytest.raises(package.ToolboxError, match=said):
            package.Toolbox(None, backends=backends)
    assert f"{package.__name__}.validators.look" not in sys.modules


def test_each_caller_gets_its_own_form(package):
    async def acall(arguments, ctx):
        return "async"

    def call(arguments, ctx):
        return threading.current_thread().name

    both = chat_with(package, call, acall=acall)
    assert both.call("look").value == threading.current_thread().name
    assert asyncio.run(both.acall("look")).value == "async"
    assert asyncio.run(chat_with(package, call).acall("look")).value == "toolgen-look"
    assert chat_with(package, acall).call("look").value == "async"


def test_a_problem_rejects_the_call_before_approval(package):
    asked = []
    problem = package.Problem("/note", "bad_format", "Send another.")
    chat = chat_with(package, approve=asked.append, problems=lambda _: [problem])
    outcome = chat.call("change", {"note": "a"})
    assert (outcome.status, outcome.problems, asked) == ("rejected", (problem,), [])


@pytest.mark.parametrize(
    ("name", "options", "tool", "status", "retryable", "hint"),
    [
        ("ServiceError", {}, "change", "error", False, "Change the call"),
        ("ServiceError", {"retryable": True}, "change", "error", True, "again"),
        ("ServiceFault", {"ran": False}, "change", "fault", True, "did not run"),
        ("ServiceFault", {"ran": True}, "change", "fault", False, "may have happened"),
        ("ServiceFault", {"ran": True}, "look", "fault", True, "once more"),
        (
            "ServiceFault",
            {"ran": True, "hint": "Less."},
            "look",
            "fault",
            False,
            "Less",
        ),
    ],
)
def test_the_ways_to_end_a_call(package, name, options, tool, status, retryable, hint):
    def call(arguments, ctx):
        raise getattr(package.backends, name)("It said no.", **options)

    outcome = chat_with(package, call, approve=lambda _: True).call(tool)
    error = json.loads(outcome.text)["error"]
    assert (outcome.status, error["retryable"]) == (status, retryable)
    assert error["message"] == "It said no." and hint in error["hint"]


def test_leaving_the_toolbox_closes_every_backend(package):
    backend, broken = backend_of(package), backend_of(package)
    broken.close = lambda: 1 / 0
    box = package.Toolbox(None, backends={"legacy": backend, "other": broken})

    async def use():
        async with box:
            pass

    with pytest.raises(ZeroDivisionError), box:
        pass
    with pytest.raises(ZeroDivisionError):
        asyncio.run(use())
    assert backend.closed == 2


@pytest.mark.full
def test_another_via_voids_an_approval(package, project):
    chat = chat_with(package)
    pending = chat.check("change")
    moved = project.build(
        contract(
            "change", PROPERTIES, via=VIA | {"function": "a"}, effect="destructive"
        )
    )
    import_module(".backends", moved.__name__)
    box = moved.Toolbox(None, backends={"legacy": backend_of(moved)})
    outcome = box.conversation(state=chat.state()).approve(pending)
    assert "the tool changed" in outcome.text


@pytest.mark.full
def test_backends_are_copied_only_on_demand(project):
    project.build(contract("look"))
    assert not (project.out / "backends").exists()
    (project.root / "pyproject.toml").write_text('[tool.toolgen]\nbackends = ["http"]')
    project.build()
    assert (project.out / "backends" / "__init__.py").exists()
    assert "httpx" in (project.out / "requirements.txt").read_text()
