"""`toolgen eval` through the real SDKs, against a scripted model on loopback."""

import json
import re
import subprocess
from functools import partial

import pytest

from tests.runtime.providers import wire
from tests.runtime.providers.server import Model, serving
from tests.support import contract
from tests.toolboxes import INTEGER, STRING, rule, shape

ROWS = {"type": "array", "items": shape(id=STRING)}
FIND = contract("find", {"name": STRING}, output_schema=shape(rows=ROWS))
PAY = contract(
    "pay",
    {
        "id": STRING,
        "cents": INTEGER,
        "fast": {"type": "boolean", "default": False},
        "note": STRING,
    },
    ["id", "cents"],
    effect="destructive",
    via={"service": "bank", "http": {"method": "POST", "path": "/pay"}},
    preconditions=[
        rule("unseen", after="find", match={"id": "rows[].id"}),
        rule("nothing", check="args.cents > 0"),
        rule("poor", guard="can_pay"),
    ],
)
RIGHT = {"id": "b7", "cents": 5}


def pay(**changes):
    return {"calls": [("pay", RIGHT | changes)]}


SILENT, LOOK = {"text": "Hello."}, {"calls": [("find", {})]}
#: What the model does, turn by turn, for each prompt.
SCRIPTS = {
    "exact": [pay()],
    "repaired": [pay(cents="5", fast=False)],
    "prepared": [LOOK, pay()],
    "amiss": [pay(cents=6)],
    "extra": [pay(note="Hi")],
    "recovering": [pay(cents=0), pay(cents="many"), pay()],
    "resigned": [pay(cents="many"), SILENT],
    "confused": [{"calls": [("wave", {})]}],
    "silent": [SILENT],
    "long": [SILENT | {"cut_off": True}],
}


class Scripted:
    def __init__(self):
        self.provider, self.requests, self.scripts = "openai-chat", [], dict(SCRIPTS)
        self.failing_prompt, self.answers = None, {}

    def respond(self, request):
        prompt = re.search(r"do (\w+)!", json.dumps(request))[1]
        self.requests.append(request)
        assert prompt != self.failing_prompt, "overloaded"
        turns = self.scripts[prompt]
        turns = turns(json.dumps(request)) if callable(turns) else turns
        model = Model(self.provider, lambda answers: turns[len(answers)])
        model.checks_turns = False
        reply = model.respond(request)
        self.answers[prompt] = model.answers
        return reply


@pytest.fixture
def model():
    model = Scripted()
    with serving(model) as model.url:
        yield model


@pytest.fixture
def run(project, model, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"):
        monkeypatch.setenv(name, "us-east-1")
    examples = [{"prompt": f"do {name}!", "arguments": RIGHT} for name in SCRIPTS]
    project.add(FIND, contract("wave"), PAY | {"examples": examples})

    def run(*options, provider="openai-chat"):
        model.provider = "openai-chat" if provider == "ollama" else provider
        url = model.url + ("/v1" if model.provider.startswith("openai") else "")
        connection = ["--provider", provider, "--model", "m", "--base-url", url]
        return project.run("eval", "specs", *connection, *options)

    return run


def report(result):
    assert result.exit_code in (0, 1), result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    "provider",
    ["openai-chat"]
    + [
        pytest.param(name, marks=pytest.mark.full)
        for name in (*wire.MODEL_PROVIDERS, "ollama")
        if name != "openai-chat"
    ],
)
def test_the_counts_are_the_same_from_the_cache(run, model, project, provider):
    (project.root / "system.txt").write_text("Be brief.")
    options = ["--system", "system.txt", "--temperature", "0.5", "--max-tokens", "777"]
    first = report(run("--format", "json", *options, provider=provider))
    (row,) = first["tools"]
    counts = ("cases", "right_tool", "right_arguments", "rejected", "recovered")
    assert [row[name] for name in counts] == [10, 7, 3, 2, 1]
    assert row["confused_with"] == {"wave": 1, "(no tool)": 1}
    assert row["wrong_arguments"] == {"cents": 1, "note": 1}
    assert (row["unfinished"], row["enough_cases"]) == (1, False)
    assert row["intervals"]["right_tool"] == pytest.approx([0.3968, 0.8922], abs=1e-4)
    assert row["input_tokens"] and len(first["misses"]) == 7
    assert "b7" in str(model.answers["prepared"])
    assert all(
        part in json.dumps(model.requests[0]) for part in ("Be brief.", "0.5", "777")
    )
    sent = len(model.requests)
    assert report(run("--format", "json", *options, provider=provider)) == first
    assert len(model.requests) == sent


def test_a_failed_run_keeps_what_it_has_paid_for(run, model):
    model.failing_prompt = "confused"
    failed = run("--jobs", "1")
    assert failed.exit_code == 2 and "overloaded" in failed.stderr
    model.failing_prompt, model.requests = None, []
    assert run().exit_code == 0
    prompts = json.dumps(model.requests)
    assert "do confused!" in prompts and "do recovering!" not in prompts


def test_the_text_names_confusions_and_doubts_and_thresholds_fail_it(run):
    assert run("--min-right-tool", "70%", "--max-rejected", "0.2").exit_code == 0
    result = run("--min-right-arguments", "0.5")
    assert result.exit_code == 1
    assert re.search(r"pay +10 +7 \(40-89%\) +3 .* 1 of 2", result.stdout)
    for words in (
        "pay: wave in its place",
        "Too few cases",
        "right arguments in 30.0%",
    ):
        assert words in result.stdout


def test_a_file_has_cases_with_several_right_values_and_with_no_tool(run, project):
    project.add(PAY)
    case = {"tool": "pay", "arguments": {"id": "b7"}, "accept": {"cents": [5, 6]}}
    cases = [
        case | {"prompt": "do amiss!"},
        case | {"prompt": "do extra!", "ignore": ["note"]},
        {
            "prompt": "do exact!",
            "tool": "pay",
            "arguments": RIGHT | {"fast": True},
            "optional": ["fast"],
        },
        {"prompt": "do silent!", "tool": None},
        {"prompt": "do confused!", "tool": None},
    ]
    (project.root / "more.jsonl").write_text("\n".join(map(json.dumps, cases)))
    scores = report(run("--cases", "more.jsonl", "--format", "json"))
    assert scores["tools"][0]["right_arguments"] == 3
    assert (scores["no_tool"]["cases"], scores["no_tool"]["right_tool"]) == (2, 1)


@pytest.mark.parametrize("file", ["more.yaml", "more.json", "more.jsonl"])
def test_a_decimal_in_a_case_keeps_all_its_digits(run, model, project, file):
    amount = "1234567890.123456789012"
    decimal = {"type": "number", "format": "decimal"}
    project.add(PAY, contract("send", {"amount": decimal, "fee": {"type": "number"}}))
    model.scripts["send"] = [{"calls": [("send", {"amount": amount, "fee": 0.1})]}]
    arguments = f'{{"amount": {amount}, "fee": 0.10}}'
    case = f'{{"prompt": "do send!", "tool": "send", "arguments": {arguments}}}'
    (project.root / file).write_text(case if file.endswith("jsonl") else f"[{case}]")
    assert report(run("--cases", file, "--format", "json"))["misses"] == []


@pytest.mark.parametrize(
    ("wanted", "sent", "misses"),
    [(True, 1, 1), ([{"a": 0}], [{"a": False}], 1), (1, 1.0, 0), ("e\u0301", "é", 0)],
)
def test_values_are_compared_by_what_they_mean(
    run, model, project, wanted, sent, misses
):
    project.add(PAY, contract("put", {"value": {}}))
    model.scripts["put"] = [{"calls": [("put", {"value": sent})]}]
    case = {"prompt": "do put!", "tool": "put", "arguments": {"value": wanted}}
    (project.root / "more.jsonl").write_text(json.dumps(case))
    result = run("--cases", "more.jsonl", "--format", "json")
    assert len(report(result)["misses"]) == misses


def test_a_call_that_http_would_refuse_is_rejected(run, model, project):
    via = {"service": "bank", "http": {"method": "GET", "path": "/bills/{id}"}}
    examples = [{"prompt": "do bill!", "arguments": {"id": "b7"}}]
    project.add(
        PAY, contract("bill", {"id": STRING}, ["id"], via=via, examples=examples)
    )
    model.scripts["bill"] = [{"calls": [("bill", {"id": id})]} for id in ("", "b7")]
    (row,) = report(run("--format", "json"))["tools"]
    assert (row["rejected"], row["recovered"]) == (1, 1)

    (project.root / "more.yaml").write_text(
        "- {prompt: Hi, tool: bill, arguments: {id: ..}}"
    )
    result = run("--cases", "more.yaml")
    assert result.exit_code == 1 and "bad_format at /id" in result.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prompt: Hi", "not a list"),
        ("- {prompt: Hi}", "`tool`"),
        ("- {prompt: Hi, tool: pai}", "Did you mean `pay`"),
        ("- {prompt: Hi, tool: find, argument: {}}", "`argument`"),
        ("- {prompt: Hi, tool: find, ignore: [nam]}", "Did you mean `name`"),
        ("- {prompt: Hi, tool: find, accept: {name: [a, [b]]}}", "wrong_type"),
    ],
)
def test_a_faulty_case_is_named_before_anything_is_sent(
    run, model, project, text, message
):
    (project.root / "more.yaml").write_text(text)
    result = run("--cases", "more.yaml")
    assert (result.exit_code, model.requests) == (1, [])
    assert result.stdout.startswith("more.yaml:1:") and message in result.stdout


def test_old_and_new_contracts_are_tried_on_the_same_cases(run, model, project):
    git = partial(subprocess.run, cwd=project.root, check=True, capture_output=True)
    project.add(PAY | {"description": "Clear words."})
    git(["git", "init"])
    git(["git", "add", "specs"])
    git(
        [
            "git",
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
            "commit",
            "-m",
            ".",
        ]
    )
    examples = [{"prompt": f"{n}: do read!", "arguments": RIGHT} for n in range(6)]
    added = contract("added", examples=[{"prompt": "do silent!", "arguments": {}}])
    project.add(PAY | {"examples": examples}, added)
    model.scripts["read"] = lambda sent: [pay() if "Clear words" in sent else SILENT]

    result = run("--against", "HEAD", "--fail-if-worse", "--format", "json")
    against = report(result)["against"]
    assert (result.exit_code, against["cases"], against["left_out"]) == (1, 6, 1)
    assert against["right_tool"] == {
        "before": 6,
        "after": 0,
        "gained": 0,
        "lost": 6,
        "p_value": 2 / 64,
        "verdict": "worse",
    }
    assert "0 gained, 6 lost; worse (p = 0.031)" in run("--against", "HEAD").stdout


@pytest.mark.full
def test_a_missing_key_is_named(project, model, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(project.root))  # which has no saved login
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
    project.add(contract("wave", examples=[{"prompt": "do exact!", "arguments": {}}]))
    result = project.run("eval", "specs", "--provider", "anthropic", "--model", "m")
    assert result.exit_code == 2 and "ANTHROPIC_API_KEY" in result.stderr
