"""Importing typed functions, and calling them with no handler."""

import asyncio
import json
import re
import sys
from datetime import date, time, timedelta
from decimal import Decimal
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import pytest

from tests.backends import legacy
from tests.importing.test_import import read
from tests.support import Project

ID = UUID(int=7)
IMPORT = ("import", "--python", legacy.__name__, "--service", "legacy")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("functions"))
    findings = project.findings(*IMPORT)
    package = project.build()
    backends = import_module(".backends", package.__name__)

    def toolbox(holder):
        backend = backends.Functions(holder)
        return package.Toolbox(
            None, backends={"legacy": backend}, approve=lambda _: True
        )

    return SimpleNamespace(project=project, findings=findings, toolbox=toolbox)


@pytest.fixture(params=["call", "acall"])
def call(request, imported):
    legacy.calls.clear()
    chat = imported.toolbox(legacy).conversation()
    if request.param == "call":
        return chat.call
    return lambda *given: asyncio.run(chat.acall(*given))


def test_what_cannot_be_expressed_is_skipped_and_named(imported):
    errors = {f["tool"]: f for f in imported.findings if f["level"] == "error"}
    reasons = {
        "query": "pydantic cannot read `connection`",
        "untyped": "`value` has no type",
        "logged": "`function` has no type",
        "anything": "it takes any arguments",
        "unresolved": "'Nowhere' is not defined",
        "pages": "it is a generator",
    }
    assert errors.keys() == reasons.keys()
    lines = Path(legacy.__file__).read_text().splitlines()
    for name, reason in reasons.items():
        assert reason in errors[name]["message"]
        assert lines[errors[name]["line"] - 1].startswith(f"def {name}(")
    written = {path.stem for path in imported.project.specs.glob("*.yaml")}
    assert written == {
        "update_customer",
        "book",
        "adopt",
        "oddly_named",
        "crash",
        "export",
    }
    assert {f["tool"] for f in imported.findings} - {*errors} == {"oddly_named"}


def test_docstrings_describe_the_tool_and_its_effect_is_the_safe_one(imported):
    contract = read(imported.project, "update_customer.yaml")
    assert (
        contract["description"]
        == "Change a customer.\n\nOnly what is given changes.\n\nWarning: It sends mail."
    )
    assert contract["effect"] == "destructive"
    assert contract["via"] == {"service": "legacy", "function": "update_customer"}
    assert contract["output_schema"]["description"] == "The values as stored."
    for tool, argument, text in [
        ("update_customer", "changes", "The new values."),
        ("book", "slot", "When."),
        ("adopt", "pet", "The animal."),
    ]:
        schema = read(imported.project, f"{tool}.yaml")["input_schema"]
        assert schema["properties"][argument]["description"] == text


def test_what_was_left_out_stays_unset(call):
    changes = {"fullName": None, "addresses": [{"since": "2020-02-02"}]}
    outcome = call("update_customer", {"customer": str(ID), "changes": changes})

    [(customer, given, note)] = legacy.calls
    assert (customer, type(given), note) == (ID, legacy.Changes, legacy.UNSET)
    assert given.model_dump(exclude_unset=True) == {
        "name": None,
        "addresses": [{"since": date(2020, 2, 2)}],
    }
    assert json.loads(outcome.text)["tier"] == "free"


def test_an_async_function_gets_and_returns_its_own_types(call):
    slot = {"day": "2027-03-04", "start": "10:30", "length": "PT45M"}
    outcome = call("book", {"slot": slot, "price": 19.99})

    expected = legacy.Slot(date(2027, 3, 4), time(10, 30), timedelta(minutes=45))
    assert legacy.calls == [(expected, Decimal("19.99"))]
    assert json.loads(outcome.text) == {
        "slot": slot | {"start": "10:30:00"},
        "made": "2027-01-02T00:00:00",
        "price": "19.99",
    }
    exact = "0.1234567890123456789012"
    sent = f'{{"slot": {json.dumps(slot)}, "price": {exact}}}'
    assert json.loads(call("book", sent).text)["price"] == exact
    assert call("book", {"slot": slot, "price": 0}).code == "out_of_range"


def test_a_decorated_function_takes_a_recursive_union(call):
    outcome = call("adopt", {"pet": {"kind": "dog", "pups": [{"kind": "dog"}]}})
    assert (outcome.status, outcome.value) == ("ok", None)
    assert legacy.calls == [legacy.Dog(kind="dog", pups=[legacy.Dog(kind="dog")])]


def test_parameters_of_every_kind_and_name(call):
    assert call("oddly_named", {}).status == "ok"
    sent = {"second": [2, "b"], "model_config": [3], "_from": "a/b", "in": 6}
    assert call("oddly_named", sent).status == "ok"
    assert legacy.calls == [
        (1, (0, ""), set(), Path(), 5),
        (1, (2, "b"), {3}, Path("a/b"), 6),
    ]


def test_a_models_validator_rejects_before_the_function_runs(call):
    outcome = call(
        "update_customer", {"customer": str(ID), "changes": {"fullName": "Al"}}
    )
    [problem] = json.loads(outcome.text)["error"]["problems"]
    assert (outcome.status, legacy.calls) == ("rejected", [])
    assert (problem["path"], problem["hint"]) == (
        "/changes/fullName",
        "Give the first and the last name.",
    )


def test_bytes_become_a_file(call):
    assert [file.data for file in call("export", {}).attachments] == [b"\xff"]


def test_an_exception_is_a_fault_whose_text_the_model_never_sees(call):
    outcome = call("crash", {})
    assert outcome.status == "fault" and "hunter2" not in outcome.text


def test_a_toolbox_names_the_functions_that_it_cannot_call(imported):
    with pytest.raises(ValueError) as raised:
        imported.toolbox(SimpleNamespace(book=legacy.untyped))
    assert "has no function `crash`" in str(raised.value)
    assert "`value` has no type" in str(raised.value)


def test_check_notices_a_changed_signature(imported, monkeypatch):
    def crash(loudly: bool = False) -> str:
        """Fail."""

    assert imported.project.findings(*IMPORT, "--check") == []
    crash.__module__ = legacy.__name__
    monkeypatch.setattr(legacy, "crash", crash)
    [change] = imported.project.findings(*IMPORT, "--check")
    assert change["message"].endswith("the argument `loudly` is new")


def test_the_methods_of_an_object_are_tools_too(project, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    (project.root / "counting.py").write_text(
        "print('loading')\n"
        "class Counter:\n"
        "    broken = property(lambda self: 1 / 0)\n"
        "    def add(self, amount: int) -> int:\n"
        "        'Add.'\n"
        "counter = Counter()\n"
    )
    assert project.findings("import", "--python", "counting:counter") == []
    assert [*read(project, "add.yaml")["input_schema"]["properties"]] == ["amount"]
    missing = project.run("import", "--python", "nowhere")
    assert missing.exit_code == 2 and "No module named 'nowhere'" in missing.output


def test_a_default_that_may_be_a_secret_is_not_imported(project, monkeypatch):
    (project.root / "vaulted.py").write_text("""
import os
from dataclasses import dataclass
from typing import Literal
from pydantic import BaseModel

KEY, Order = os.environ["VAULT"], Literal["up", "down"]
UP = "up"

class Base(BaseModel):
    host: str = "db"

class Login(Base):
    password: str = "s3cret-written-out"

@dataclass
class Proxy:
    scheme: str = "https"
    user: str = KEY

def look(
    dsn: str = f"postgres://me:{KEY}@db",
    api_key: str = "s3cret-written-out",
    login: Login = Login(),
    proxy: Proxy | None = None,
    language: str = "en",
    sort_key: Order = UP,
    max_tokens: int = 5,
) -> str:
    "Look it up."
""")
    monkeypatch.setenv("VAULT", "s3cret-from-outside")
    monkeypatch.syspath_prepend(project.root)
    result = project.run("import", "--python", "vaulted", "--service", "vault")
    assert result.exit_code == 0 and "`dsn` may be a secret" in result.output
    text = (project.root / "specs/look.yaml").read_text()
    assert "s3cret" not in text + result.output
    kept = re.findall(r"default: (.*)", text)
    assert sorted(kept) == ["5", "db", "en", "https", "null", "up"]
