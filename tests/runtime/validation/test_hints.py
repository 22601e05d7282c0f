"""What a model is told about the cause of a rejection."""

import base64
import json
import random

import pytest

from tests.support import Project, contract

STRING = {"type": "string"}
FORMATS = ("uri", "uri-reference", "iri", "duration", "date", "date-time", "time")
ENCODERS = {
    "base64": base64.b64encode,
    "base64url": base64.urlsafe_b64encode,
    "base32": base64.b32encode,
    "base16": base64.b16encode,
}
BASE64 = STRING | {"contentEncoding": "base64"}
PATCH = {
    "type": "object",
    "required": ["id"],
    "properties": dict.fromkeys(("id", "title", "body"), STRING),
}
RULE = {
    "description": "Order {order-no} has {box.size} of {{size}}, not {3}.",
    "hint": "Ask about {args.order-no} and {note}.",
}
ORDER = {
    "order-no": STRING,
    "note": STRING,
    "box": {"type": "object", "properties": {"size": {}}},
}


def ruled(name, **rule):
    return contract(name, ORDER, preconditions=[{"code": "unmet"} | RULE | rule])


@pytest.fixture(scope="module")
def project_and_package(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("hints"))
    properties = {name: STRING | {"format": name} for name in FORMATS}
    properties |= {n: STRING | {"contentEncoding": n} for n in (*ENCODERS, "binary")}
    properties["few"] = PATCH | {"minProperties": 2}
    properties["many"] = PATCH | {"maxProperties": 2}
    return project, project.build(
        contract("tool", properties),
        contract("upload", {"file": BASE64}, output_schema=BASE64),
        ruled("checked", check="args.note == 'ok'"),
        ruled("ordered", after="tool"),
        ruled("guarded", guard="allowed"),
    )


@pytest.fixture
def package(project_and_package):
    return project_and_package[1]


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("uri", "https://example.com/a b", "Percent-encode"),
        ("uri", "https://example.com/é", "Percent-encode"),
        ("uri", "https://example.com/?a[]=100%", "Percent-encode"),
        ("uri-reference", "/a b", "Percent-encode"),
        ("iri", "https://example.com/é b", "Percent-encode"),
        ("uri", "example.com/a%20b", "Start with a scheme, such as https://. Send"),
        ("duration", "PT1.5H", "Use whole numbers"),
        ("duration", "-P1D", "A duration cannot be negative"),
        ("duration", "P1W2D", "Weeks stand alone"),
        ("duration", "P1H", "Put T before"),
        ("date", "2030-02-30", "That day is not in the calendar"),
        ("date-time", "2030-01-31T09:30:00", "End with Z"),
        ("time", "09:30:00", "End with Z"),
        ("base64", "data:text/plain;base64,aGk=", "Leave the `data:` prefix out"),
        ("base64", "aGk", "Pad it with ="),
        ("base64", "aGk=\n", "Leave spaces and line breaks out"),
        ("few", {"id": "1"}, "Add 1 more of `title`, `body`."),
        (
            "many",
            dict.fromkeys(PATCH["properties"], ""),
            "Leave out 1 of `title`, `body`.",
        ),
    ],
)
def test_a_hint_starts_with_the_cause(package, key, value, cause):
    assert package.validate("tool", {key: value}).hint.startswith(cause)


@pytest.mark.parametrize("encoding", ENCODERS)
def test_an_encoding_is_enforced(package, encoding):
    for size in range(12):
        text = ENCODERS[encoding](random.Random(size).randbytes(size)).decode()
        assert getattr(package.validate("tool", {encoding: text}), encoding) == text
        for flawed in (f"{text}!", f"{text}A", f"={text}"):
            assert package.validate("tool", {encoding: flawed}).code == "bad_format"


def test_other_encodings_are_notes(package):
    assert package.validate("tool", {"binary": "!"}).binary == "!"


def test_base64_is_enforced_on_the_short_cut_and_in_results(package):
    tool = package.CATALOG.tool("upload")
    assert tool.read_unrepaired('{"file": "aGk="}').file == tool.results.read("aGk=")[0]
    assert tool.read_unrepaired('{"file": "hi there"}') is None
    with pytest.raises(ValueError, match="bad_format"):
        tool.results.read("hi there")


def test_base64_has_a_test_case_and_is_told_to_every_model(project_and_package):
    project, package = project_and_package
    cases = json.loads((project.out / "tests/cases/upload.json").read_text())
    assert "bad_format" in [case.get("rejects") for case in cases]
    box = package.Toolbox(Handlers(), only=["upload"])
    for provider in ("anthropic", "openai-chat", "gemini", "bedrock", "mcp"):
        assert "base64" in json.dumps(box.definitions(provider))


class Handlers:
    def tool(self, args, ctx):
        return "done"

    upload = checked = ordered = guarded = tool

    def guarded_allowed(self, args, ctx):
        return False


@pytest.mark.parametrize("tool", ["checked", "ordered", "guarded"])
def test_a_precondition_is_filled_with_the_arguments(package, tool):
    call = {"order-no": "{note}", "box": {"size": [True]}}
    outcome = package.Toolbox(Handlers()).conversation().call(tool, call)
    error = json.loads(outcome.text)["error"]
    assert error["message"] == "Order {note} has [true] of {size}, not {3}."
    assert error["problems"][0]["hint"] == "Ask about {note} and `note`."


def test_a_definition_has_the_names_in_their_place(package):
    (shown,) = package.Toolbox(Handlers(), only=["checked"]).definitions("anthropic")
    assert "Order `order-no` has `box.size` of {size}, not {3}." in shown["description"]


def test_a_placeholder_that_names_no_argument_is_a_warning(project):
    project.add(ruled("tool", guard="allowed", hint="Mind {nte}."))
    (found,) = (
        f for f in project.findings("lint", "specs") if "placeholder" in f["rule"]
    )
    assert (found["level"], found["message"]) == (
        "warning",
        "`{nte}` names no argument",
    )
    assert "Did you mean `note`?" in found["hint"]
