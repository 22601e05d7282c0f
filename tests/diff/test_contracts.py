"""Everything in a contract but its schemas, and tools that come and go."""

import pytest

from tests.support import contract
from toolgen.diff import sides

LOGIN = contract("login")
CHECK = {"code": "small", "description": "D.", "check": "args.n < 5"}
AFTER = {"code": "small", "description": "D.", "after": "login"}
PROMISE = {"check": "args.n > 0", "description": "D."}
ERROR = {"code": "lost", "message": "Lost."}


def tool(**keys):
    return contract(properties={"n": {"type": "integer"}}, required=["n"], **keys)


def sunset(day):
    return {"deprecated": {"sunset": day}}


def pre(rule):
    return {"preconditions": [rule]}


def via(**http):
    return {"via": {"service": "shop", "http": {"method": "GET", "path": "/a"} | http}}


def when(check):
    return {"approval": {"when": check}}


BREAKING = [
    ({"approval": "always"}, {}, "approval-loosened"),
    ({"approval": "always"}, when("args.n > 1"), "approval-loosened"),
    (when("args.n > 1"), {"approval": "never"}, "approval-loosened"),
    (
        {"effect": "destructive"},
        {"effect": "destructive", "approval": "never"},
        "approval-loosened",
    ),
    (when("args.n > 9"), when("args.n > 1"), "approval-rule-changed"),
    (pre(AFTER | {"after": ["login", "tool"]}), pre(AFTER), "precondition-changed"),
    (via(), {}, "via-changed"),
    (via(), via(method="DELETE"), "via-changed"),
    (via(), via(arguments={"n": "header"}), "via-changed"),
    (via(method="PUT"), via(method="PUT", body={"required": True}), "via-changed"),
    (via(), via(accept="text/csv"), "via-changed"),
    ({}, {"effect": "write"}, "effect-changed"),
    ({"effect": "destructive"}, {}, "effect-changed"),
    ({}, {"idempotent": False}, "idempotence-lost"),
    ({}, pre(CHECK), "precondition-added"),
    (pre(CHECK), pre(CHECK | {"check": "args.n < 6"}), "precondition-changed"),
    (pre(CHECK), pre(AFTER), "precondition-changed"),
    ({"postconditions": [PROMISE]}, {}, "postcondition-removed"),
    ({"errors": [ERROR]}, {}, "error-removed"),
    (sunset("2031-01-02"), sunset("2031-01-01"), "sunset-earlier"),
    ({}, sunset("2030-06-14"), "sunset-earlier"),
]
COMPATIBLE = [
    ({}, when("args.n > 1"), "approval-tightened"),
    (when("args.n > 1"), {"approval": "always"}, "approval-tightened"),
    (pre(AFTER), pre(AFTER | {"after": ["login", "tool"]}), "precondition-relaxed"),
    ({}, {"tags": ["admin"]}, "tags-changed"),
    ({"x-owner": "a"}, {"x-owner": "b"}, "label-changed"),
    ({}, {"title": "A tool"}, "label-changed"),
    ({}, via(), "via-added"),
    (pre(CHECK), {}, "precondition-removed"),
    ({}, {"postconditions": [PROMISE]}, "postcondition-added"),
    ({}, {"errors": [ERROR]}, "error-added"),
    (
        {"errors": [ERROR]},
        {"errors": [ERROR | {"retryable": True}]},
        "retryable-changed",
    ),
    (
        {"effect": "write"},
        {"effect": "write", "idempotent": True},
        "idempotence-gained",
    ),
    ({}, {"timeout_seconds": 5}, "timeout-changed"),
    ({}, {"max_result_chars": 5000}, "result-limit-changed"),
    ({}, sunset("2030-06-15"), "deprecation-changed"),
    (sunset("2031-01-01"), sunset("2031-01-02"), "deprecation-changed"),
    (sunset("2031-01-01"), {}, "deprecation-changed"),
    ({}, {"description": "Does another thing."}, "wording-changed"),
    ({}, {"use_when": "Always."}, "wording-changed"),
    (pre(CHECK), pre(CHECK | {"hint": "Less."}), "wording-changed"),
    (
        {"errors": [ERROR]},
        {"errors": [ERROR | {"message": "Gone."}]},
        "wording-changed",
    ),
    (
        {"postconditions": [PROMISE]},
        {"postconditions": [PROMISE | {"description": "E."}]},
        "wording-changed",
    ),
]


@pytest.mark.parametrize(
    ("old", "new", "rule", "level"),
    [(*case, "error") for case in BREAKING] + [(*case, "info") for case in COMPATIBLE],
)
def test_a_change_has_one_finding(versions, old, new, rule, level):
    found = versions.diff([LOGIN, tool(**old)], [LOGIN, tool(**new)])
    assert [(f.rule, f.level, f.tool) for f in found] == [(rule, level, "tool")]


def test_layout_and_examples_are_no_change(versions):
    new = tool(
        description="Does a\nthing.",
        examples=[{"arguments": {"n": 1}}],
        **pre(CHECK | {"check": "(args.n<5)"}),
    )
    versions.new.write("moved/elsewhere.json", new)
    assert versions.diff(tool(**pre(CHECK))) == []


def test_a_check_changes_when_a_new_field_takes_the_name_that_it_reads(versions):
    def with_keys(*keys):
        fields = {key: {"type": "integer", "default": 0} for key in keys}
        return contract("tool", fields, **pre(CHECK | {"check": "args.user_id > 0"}))

    errors = versions.rules(
        with_keys("userId"), with_keys("userId", "user_id"), "error"
    )
    assert errors == ["precondition-changed"]


@pytest.mark.parametrize(
    "check", ["args.start_at < args.end_at", "args.startAt < args.endAt"]
)
def test_a_check_on_dates_changes_when_they_become_strings(versions, check):
    def period(**format):
        moment = {"type": "string"} | format
        rule = CHECK | {"check": check}
        keys = ["startAt", "endAt"]
        return contract("tool", dict.fromkeys(keys, moment), keys, **pre(rule))

    errors = versions.rules(period(format="date-time"), period(), "error")
    assert errors == ["precondition-changed"]


def test_the_wording_of_a_parameter_is_reported_on_its_own(versions):
    old, new = (
        contract(
            properties={"n": {"anyOf": [{"type": "integer", "description": text}]}}
        )
        for text in ("Seconds.", "Minutes.")
    )
    assert versions.rules(old, new) == ["wording-changed"]


def test_lost_strictness_names_the_providers(versions):
    old = contract(properties={"n": {"type": "integer"}})
    new = contract(properties={"n": {"type": "integer"}, "extra": {"type": "object"}})
    (lost,) = (f for f in versions.diff(old, new) if f.rule == "strictness-lost")
    assert "openai-responses" in lost.message
    assert "strictness-lost" not in versions.rules(new, old)


@pytest.mark.parametrize(
    ("keys", "rule"),
    [
        ({}, "tool-removed"),
        ({"deprecated": {}}, "tool-removed"),
        (sunset("2030-06-15"), "tool-removed"),
        (sunset("2030-06-14"), "tool-retired"),
    ],
)
def test_a_tool_may_go_only_after_its_sunset(versions, keys, rule):
    (found,) = versions.diff([LOGIN, tool(**keys)], [LOGIN])
    assert found.rule == rule
    assert found.file == str(versions.old.specs / "tool.1.json")


def test_a_new_version_beside_the_old_is_compatible(versions):
    new = [tool(), contract(version=2), LOGIN]
    assert versions.rules(tool(), new) == ["tool-added", "version-added"]


@pytest.mark.parametrize("asks", [{"effect": "destructive"}, when("args.n > 1")])
def test_a_new_version_cannot_drop_approval_unnoticed(versions, asks):
    rules = versions.rules(tool(**asks), [tool(**asks), tool(version=2)])
    assert sorted(rules) == ["approval-differs", "version-added"]


@pytest.mark.parametrize(
    ("was", "now"), [({"x-a": 1}, {"x-a": True}), ({"x-a": None}, {})]
)
def test_an_extension_is_compared_as_json(versions, was, now):
    assert versions.rules(tool(**was), tool(**now)) == ["label-changed"]


def test_a_new_version_in_place_of_the_old_is_not(versions):
    assert versions.rules(tool(), tool(version=2)) == ["tool-added", "tool-removed"]


def test_the_fix_names_the_next_free_version(versions):
    (found,) = versions.diff(
        [tool(), tool(version=2)], [tool(effect="write"), tool(version=2)]
    )
    assert "`version: 3`" in found.hint


@pytest.mark.parametrize("narrower", [{"type": "integer"}, False])
def test_a_shared_file_changes_the_tools_that_use_it(versions, narrower):
    versions.old.write("_types.json", {"$defs": {"N": True}})
    versions.new.write("_types.json", {"$defs": {"N": narrower}})
    shared = {"n": {"$ref": "_types.json#/$defs/N"}}
    tools = [contract("one", shared), contract("two", shared), LOGIN]
    found = [
        (f.tool, f.rule) for f in versions.diff(tools, tools) if f.level == "error"
    ]
    assert found == [("one", "input-narrowed"), ("two", "input-narrowed")]


def test_an_untouched_contract_is_parsed_once(versions, monkeypatch):
    parsed, analyse = [], sides.analyse
    monkeypatch.setattr(
        sides,
        "analyse",
        lambda r, *a, **k: parsed.append(r.file) or analyse(r, *a, **k),
    )
    versions.diff([LOGIN, tool()], [LOGIN, tool(effect="write")])
    assert parsed == ["tool.1.json"]


def test_a_broken_new_contract_is_an_error_and_no_removal(versions):
    assert versions.rules(tool(), tool(effect="sometimes")) == ["bad-value"]


def test_a_broken_old_contract_is_undecided(versions):
    assert versions.rules(tool(effect="sometimes"), tool()) == ["undecided"]


def test_a_break_is_named_even_if_it_spoils_an_example(versions):
    examples = [{"arguments": {"n": 1}}]
    rules = versions.rules(tool(examples=examples), contract(examples=examples))
    assert {*rules} == {"bad-example", "input-narrowed"}
