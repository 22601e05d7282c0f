import random
from datetime import timedelta

import pytest

from tests.report.logs import FAULT, START, call, calls, flag, rejected, timed, tools

NOT_FOUND = {"status": "error", "code": "not_found"}


@pytest.fixture
def kinds(project):
    def diagnosed(lines):
        return [found["kind"] for found in tools(project, lines)["search"]["diagnoses"]]

    return diagnosed


def healthy(total, **fields):
    return calls(total, (total // 50, rejected()), (total // 30, NOT_FOUND), **fields)


def unclear(total, **fields):
    return calls(total, (total * 3 // 10, rejected("/sort", "not_in_enum")), **fields)


def test_planted_troubles_are_found_and_healthy_tools_left_alone(project):
    loose = timed(healthy(400, tool="loose"))
    flags = [flag(line) for line in loose if line.status == "ok"][:50]
    changed = healthy(200, tool="changed") + unclear(
        200, tool="changed", fingerprint="next"
    )
    lines = [*loose, *flags, *timed(changed), *timed(unclear(400, tool="unclear"))]
    lines += timed(calls(400, (40, FAULT), tool="faulty"))
    lines += timed(healthy(400, tool="fine"))
    lines += timed(
        healthy(200, tool="edited") + healthy(200, tool="edited", fingerprint="next")
    )
    found = {name: tool["diagnoses"] for name, tool in tools(project, lines).items()}
    assert {name: [d["kind"] for d in each] for name, each in found.items()} == {
        "unclear": ["unclear-field"],
        "changed": ["regression", "unclear-field"],
        "loose": ["loose-validation"],
        "faulty": ["faulty-implementation"],
        "fine": [],
        "edited": [],
    }
    assert found["unclear"][0]["path"] == "/sort"
    assert "30.0% of calls (120 of 400)" in found["unclear"][0]["message"]
    assert found["changed"][0]["message"] == (
        "The rejection rate rose from 2.0% to 30.0% when the contract changed from "
        "`first` to `next`, on 2026-03-01 03:20 UTC."
    )


@pytest.mark.parametrize(
    ("failures", "expected"),
    [
        ([(30, rejected("/session", "no_open_session"))], "unmet-precondition"),
        ([(4, rejected(f"/field{n}")) for n in range(10)], "hard-to-call"),
        ([(40, rejected("", "malformed_json"))], "hard-to-call"),
        ([(50, NOT_FOUND)], "frequent-errors"),
        ([(40, rejected("", "truncated_call"))], "setup"),
        ([(100, {"status": "denied", "code": "approval_required"})], "setup"),
    ],
)
def test_other_troubles(kinds, failures, expected):
    assert kinds(timed(calls(100, *failures))) == [expected]


def test_a_misnamed_field_is_one_trouble(project):
    paths = {"/q": "unknown_argument", "/query": "missing_argument"}
    lines = calls(100, (30, rejected("/q", "unknown_argument") | {"paths": paths}))
    [found] = tools(project, lines)["search"]["diagnoses"]
    assert found["path"] == "/query"
    assert found["hint"].startswith("The model sends `/q`.")


def test_nothing_is_said_of_too_few_calls(kinds):
    assert kinds(calls(19, (19, rejected()))) == []
    assert kinds(calls(20, (20, rejected()))) == ["unclear-field"]
    assert kinds(calls(20, (4, FAULT))) == []
    assert kinds(timed(healthy(500) + unclear(19, fingerprint="next"))) == []


def test_a_mended_contract_is_not_blamed(kinds):
    assert kinds(timed(unclear(500) + healthy(50, fingerprint="next"))) == []


def test_a_rolled_back_contract_is_not_blamed(kinds):
    assert (
        kinds(timed(healthy(200) + unclear(200, fingerprint="next") + healthy(200)))
        == []
    )


def test_a_straggler_on_the_old_contract_hides_nothing(kinds):
    lines = timed(healthy(200) + unclear(200, fingerprint="next"))
    assert "regression" in kinds([*lines, call(time=START + timedelta(days=9))])


def test_a_canary_is_compared_with_the_rest(kinds):
    rollout = healthy(2000) + unclear(60, fingerprint="next")
    random.Random(0).shuffle(rollout)
    assert kinds(timed(healthy(100) + rollout)) == ["regression", "unclear-field"]


def test_a_regression_is_traced_past_a_later_edit(project):
    lines = (
        healthy(99) + unclear(99, fingerprint="bad") + unclear(99, fingerprint="later")
    )
    regression = tools(project, timed(lines))["search"]["diagnoses"][0]
    assert "from `first` to `bad`" in regression["message"]


def test_an_outage_is_found_while_it_lasts(project, kinds):
    lines = healthy(6000) + calls(60, (40, FAULT))
    [outage] = tools(project, timed(lines))["search"]["diagnoses"]
    assert outage["kind"] == "sudden-rise"
    assert "around 2026-03-05 03:00 UTC" in outage["message"]
    assert kinds(timed(lines + healthy(600))) == []
    assert kinds(timed(lines, timedelta(milliseconds=10))) == []


def test_chance_alone_gets_no_diagnosis(project):
    chance = random.Random(0)
    ends, weights = [{}, rejected(), NOT_FOUND, FAULT], [91.5, 3, 5, 0.5]
    lines = []
    for number in range(100):
        drawn = chance.choices(ends, weights, k=chance.choice([20, 50, 150, 600]))
        lines += timed([call(f"tool{number}", **end) for end in drawn])
    assert [
        name for name, tool in tools(project, lines).items() if tool["diagnoses"]
    ] == []
