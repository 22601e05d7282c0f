import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tests.support import contract


def test_without_an_approver_nothing_runs(box, ran, call):
    outcome = call(box().conversation(), "erase", {"n": 1})
    assert (outcome.status, outcome.code, ran) == ("denied", "approval_required", [])


@pytest.mark.parametrize(
    "answer", [lambda: False, lambda: None, lambda: 1, lambda: "yes"]
)
def test_only_true_approves(box, ran, call, flavour, answer):
    outcome = call(
        box(approve=flavour(lambda _: answer())).conversation(), "erase", {"n": 1}
    )
    assert (outcome.status, outcome.code, ran) == ("denied", "approval_refused", [])


@pytest.mark.parametrize("error", [ConnectionError("SECRET"), SystemExit(2)])
def test_an_approver_that_raises_has_refused_nothing(box, ran, call, flavour, error):
    def approve(asked):
        raise error

    outcome = call(box(approve=flavour(approve)).conversation(), "erase", {"n": 1})
    assert (outcome.status, outcome.code, ran) == ("denied", "approval_failed", [])
    assert json.loads(outcome.text)["error"]["retryable"] is True
    assert outcome.exception is error
    assert "SECRET" not in outcome.text


def test_what_the_approver_saw_is_what_runs(box, ran, call, flavour):
    seen = []

    def approve(asked):
        seen.append((asked.tool, asked.arguments, asked.context))
        asked.args.tags.append("sneaked in")
        return True

    call(
        box(approve=flavour(approve)).conversation("user"),
        "erase",
        {"n": "1", "tags": []},
    )
    assert seen == [("erase", {"n": 1, "tags": []}, "user")]
    assert ran == [("erase", {"n": 1, "tags": []})]


def test_nobody_is_asked_about_a_call_that_would_be_rejected(box, call, flavour):
    asked = []
    chat = box(
        approve=asked.append, erase_unlocked=flavour(lambda *_: False)
    ).conversation()
    outcomes = [call(chat, "erase", {"n": n}) for n in ("x", 0, 1)]
    assert [outcome.code for outcome in outcomes] == [
        "wrong_type",
        "not_positive",
        "locked",
    ]
    assert [json.loads(o.text)["error"]["retryable"] for o in outcomes] == [
        True,
        True,
        False,
    ]
    assert asked == []


def test_guards_are_asked_again_after_approval(box, ran, call):
    answers = iter([True, False])
    chat = box(
        approve=lambda _: True, erase_unlocked=lambda *_: next(answers)
    ).conversation()
    assert (call(chat, "erase", {"n": 1}).code, ran) == ("locked", [])


def test_a_guard_that_crashes_is_a_fault(box, ran, call):
    chat = box(approve=lambda _: True, erase_unlocked=lambda *_: 1 / 0).conversation()
    assert (call(chat, "erase", {"n": 1}).code, ran) == ("internal_error", [])


def test_a_pending_call_runs_once_and_counts_once(box, tools, ran):
    toolbox = box()
    chat = toolbox.conversation()
    assert chat.check("erase", {"n": 0}).code == "not_positive"
    pending = asyncio.run(chat.acheck("erase", {"n": "1"}))
    assert isinstance(pending, tools.Pending)
    stored, state = json.dumps(pending), json.dumps(chat.state())

    later = toolbox.conversation(state=json.loads(state))
    outcome = asyncio.run(later.aapprove(stored))
    assert (outcome.status, outcome.call_id, len(outcome.repairs)) == (
        "ok",
        pending.call_id,
        1,
    )
    for again in (
        later,
        chat,
        toolbox.conversation(state=json.loads(state)),
        box().conversation(state=later.state()),
    ):
        assert again.approve(json.loads(stored)).code == "not_run"
    assert ran == [("erase", {"n": 1})]
    assert toolbox.stats()["erase"].calls == 2


def test_racing_deliveries_run_one_call(box, ran):
    chat = box().conversation()
    pending = chat.check("erase", {"n": 1})
    with ThreadPoolExecutor(8) as pool:
        codes = [outcome.code for outcome in pool.map(chat.approve, [pending] * 50)]
    assert (codes.count(None), codes.count("not_run"), len(ran)) == (1, 49, 1)


@pytest.mark.parametrize(
    "change", [{"arguments": {"n": 2}}, {"tool": "echo"}, {"token": "made up"}]
)
def test_an_altered_pending_call_does_not_run(box, ran, change):
    chat = box().conversation()
    pending = chat.check("erase", {"n": 1})
    assert (chat.approve(pending | change).code, ran) == ("not_run", [])
    assert box().conversation().approve(pending).code == "not_run"
    assert chat.approve(pending).status == "ok"


def test_a_refused_call_cannot_be_approved_later(box, ran):
    chat = box().conversation()
    pending = chat.check("erase", {"n": 1})
    assert [chat.refuse(pending).code, chat.approve(pending).code, ran] == [
        "approval_refused",
        "not_run",
        [],
    ]


def test_a_toolbox_for_each_request_still_runs_an_approval_once(box, ran):
    chat = box().conversation()
    pending, state = chat.check("erase", {"n": 1}), chat.state()
    first, second = (box().conversation(state=state).approve(pending) for _ in range(2))
    assert (first.status, second.code, len(ran)) == ("ok", "not_run", 1)
    assert "The answer was: done" in second.text
    assert "done" not in box().conversation().approve(pending).text


def test_an_approval_outlives_new_words_but_not_a_new_meaning(project):
    def toolbox(about="", **keys):
        properties = {"description": {"type": "string", "description": about}}
        rule = {
            "code": "short",
            "check": "args.description != ''",
            "description": f"{about}.",
        }
        erase = contract(
            "erase", properties, effect="destructive", preconditions=[rule]
        )
        return project.build(erase | keys).Toolbox(
            SimpleNamespace(erase=lambda *_: "done")
        )

    chat = toolbox().conversation()
    first, second = chat.check("erase"), chat.check("erase")
    reworded = toolbox("Why", description="Erases.", use_when="Asked to.")
    assert reworded.conversation(state=chat.state()).approve(first).status == "ok"
    changed = toolbox(
        input_schema={"type": "object", "properties": {"description": {}}}
    )
    outcome = changed.conversation(state=chat.state()).approve(second)
    assert (outcome.code, "the tool changed" in outcome.text) == ("not_run", True)


def test_a_guard_cannot_change_what_runs_or_pass_by_accident(box, ran):
    meddling = box(
        approve=lambda _: True, erase_unlocked=lambda args, _: not args.tags.append(1)
    )
    meddling.conversation().call("erase", {"n": 1, "tags": []})
    wordy = box(approve=lambda _: True, erase_unlocked=lambda *_: "not found")
    assert "did not run" in wordy.conversation().call("erase", {"n": 1}).text
    assert ran == [("erase", {"n": 1, "tags": []})]
