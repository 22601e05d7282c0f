import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest

from tests.runtime.agent.driving import (
    DONE,
    PUT,
    START,
    calls,
    codes,
    echo,
    erase,
    every_way,
    through_json,
    ways,
)
from tests.runtime.providers import wire
from tests.support import Project, contract
from tests.toolboxes import CONTRACTS

once = ways("anthropic", forms=("run_agent",))


def approving(paused):
    return {pending.call_id: True for pending in paused.pending}


@ways()
def test_calls_keep_their_order_around_one_that_waits(agent, toolbox, chat, ran):
    agent.play(calls(echo(1), erase("2"), START, echo(3)), DONE)
    paused = agent.run(chat, pause=True)
    assert (paused.stop_reason, ran) == ("needs_approval", [echo(1)])
    (pending,) = paused.pending
    assert (pending.tool, pending.arguments) == erase(2)
    later = toolbox().conversation(state=through_json(chat.state()))
    result = agent.resume(later, paused, {pending.call_id: True})
    assert ran == [echo(1), erase(2), START, echo(3)]
    assert (result.stop_reason, result.state, result.pending) == ("done", None, [])
    assert (codes(result), result.messages) == ([None] * 3, agent.model.history)


@every_way
def test_a_call_without_a_decision_stays_pending(agent, chat, ran):
    agent.play(calls(erase(1), PUT, erase(2), erase(3)), DONE)
    paused = agent.run(chat, pause=True)
    first, second, third = approving(paused)
    paused = agent.resume(chat, paused, {second: True, third: "Keep the third."})
    assert ([*approving(paused)], ran) == ([first], [])
    assert (codes(paused), len(agent.model.requests)) == (["approval_refused"], 1)
    assert agent.resume(chat, paused, {first: False}).stop_reason == "done"
    assert ran == [PUT, erase(2)]
    refused, _, _, explained = agent.model.answers[0]
    assert "approval_refused" in refused.text
    assert "Keep the third." in explained.text


@every_way
def test_a_state_delivered_again_gets_the_stored_answers(agent, chat, ran):
    agent.play(calls(erase(1), START), calls(START, START), DONE)
    paused = agent.run(chat, pause=True)
    first = agent.resume(chat, paused, approving(paused))
    again = agent.resume(chat, paused, approving(paused))
    refused = agent.resume(chat, paused, dict.fromkeys(approving(paused), False))
    assert ran == [erase(1), START, START, START]
    assert first.messages == again.messages == refused.messages
    assert [o.value for o in first.outcomes] == [o.value for o in again.outcomes]


@once
def test_a_later_write_is_not_doubled_when_the_model_takes_another_road(
    agent, chat, ran
):
    agent.play(calls(erase(1)))
    paused = agent.run(chat, pause=True)
    for road in (
        [calls(START)],
        [calls(START, cut_off=True), calls(echo(1)), calls(START)],
        [calls(START, START, ids=["a", "a"])],
        [calls(erase(2), START)],
        [calls(erase(2)), calls(START)],
    ):
        agent.play(None, *road, DONE).checks_turns = False
        result = paused
        while result.pending:
            result = agent.resume(chat, result, approving(result))
        assert result.stop_reason == "done"
    assert ran == [erase(1), START, echo(1), erase(2)]


@once
def test_a_later_write_is_not_doubled_when_the_model_spells_it_otherwise(
    agent, chat, ran
):
    agent.play(calls(erase(1)))
    paused = agent.run(chat, pause=True)
    for n, tag in [(2, 1), ("2", 1), (2, 1.0)]:
        again = calls(("erase", {"n": n, "tags": [tag]}))
        agent.play(None, again, DONE).checks_turns = False
        result = paused
        while result.pending:
            result = agent.resume(chat, result, approving(result))
    assert ran == [erase(1), ("erase", {"n": 2, "tags": [1]})]


@once
def test_a_stored_answer_needs_no_tool_and_adds_none(agent, toolbox, chat, ran):
    agent.play(calls(erase(1)), DONE)
    paused = agent.run(chat, pause=True)
    first = agent.resume(chat, paused, approving(paused))
    narrowed = toolbox(only=["echo"]).conversation(state=chat.state())
    assert agent.resume(narrowed, paused, approving(paused)).messages == first.messages
    assert narrowed.call(*erase(2)).code == "unknown_tool"
    assert ran == [erase(1)]


@once
def test_a_write_that_was_retried_while_the_store_was_down_is_not_doubled(
    agent, tools, toolbox, ran
):
    class Flaky(import_module(f"{tools.__name__}.stores").MemoryStore):
        claims = 0

        def claim(self, key, made):
            self.claims += 1
            if self.claims == 2:
                raise ConnectionError
            return super().claim(key, made)

    chat = toolbox(store=Flaky()).conversation()
    agent.play(calls(erase(1)), calls(START), calls(START), DONE)
    paused = agent.run(chat, pause=True)
    first = agent.resume(chat, paused, approving(paused))
    assert codes(first) == [None, "store_unavailable", None]
    agent.play(calls(erase(1)), calls(START), DONE).checks_turns = False
    assert codes(agent.resume(chat, paused, approving(paused))) == [None, None]
    assert ran == [erase(1), START]


@every_way
def test_a_delivery_does_not_overtake_one_that_is_under_way(agent, toolbox, ran):
    running, may_end = threading.Event(), threading.Event()

    def slowly(args, ctx):
        running.set()
        assert may_end.wait(30)
        ran.append(erase(args.n))
        return "erased"

    def script(answers):
        """It sends again a write that it is told has not run."""
        if not answers:
            return calls(erase(1), START)
        has_not_run = "not_run" in answers[-1][-1].text
        return calls(START) if has_not_run and may_resend.is_set() else DONE

    may_resend = threading.Event()
    chat = toolbox(erase=slowly).conversation()
    agent.script(script)
    paused = agent.run(chat, pause=True)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.resume, chat, paused, approving(paused))
        try:
            assert running.wait(30)
            second = agent.resume(chat, paused, approving(paused))
            assert (codes(second), ran) == (["not_run", "not_run"], [])
            assert "may have happened" in second.outcomes[0].text
            assert [o.started_before for o in second.outcomes] == [True, False]
            may_resend.set()
            third = agent.resume(chat, paused, approving(paused))
        finally:
            may_end.set()
    assert codes(third) == ["not_run", "not_run", None]
    assert (codes(first.result()), ran) == ([None, None], [START, erase(1)])


@ways()
def test_pending_calls_have_ids_that_no_other_call_of_the_run_had(agent, chat, ran):
    twice = calls(erase(1), erase(2), ids=["same", "same"])
    agent.play(twice, calls(erase(3), ids=["same"]), DONE).checks_turns = False
    first = agent.run(chat, pause=True)
    second = agent.resume(chat, first, approving(first))
    assert len(approving(first) | approving(second)) == 3
    with pytest.raises(ValueError, match="not waiting"):
        agent.resume(chat, second, approving(first))
    assert agent.resume(chat, second, approving(second)).stop_reason == "done"
    assert ran == [erase(1), erase(2), erase(3)]


@once
def test_a_mistake_in_resuming_runs_nothing(agent, tools, toolbox, chat, ran):
    agent.play(calls(erase(1)), DONE)
    paused = agent.run(chat, pause=True)
    state, yes = paused.state, approving(paused)
    for message, options in {
        "'other', which is not waiting": {"decisions": yes | {"other": True}},
        "takes a bool or a str": {"decisions": dict.fromkeys(yes, 1)},
        "`results` names the call": {"results": dict.fromkeys(yes, "ok")},
        "format version 1": {"resume": state | {"version": 2}},
        "not the `state` of a paused run": {"resume": chat.state()},
        "either a prompt": {"prompt": "Go"},
        "go with `resume`": {"prompt": "Go", "resume": None},
    }.items():
        with pytest.raises((ValueError, TypeError), match=message):
            agent.run(
                chat, **{"prompt": None, "resume": state, "decisions": yes} | options
            )
    with pytest.raises(ValueError, match="another conversation"):
        agent.resume(toolbox().conversation(), paused, yes)
    with pytest.raises(ValueError, match="paused with the provider 'anthropic'"):
        tools.run_agent(chat, "bedrock", None, resume=state, decisions=yes)
    assert ran == []
    agent.run(chat, None, resume=json.dumps(state), decisions=yes)
    assert ran == [erase(1)]


@once
def test_a_run_resumes_with_its_conversations_context_and_tools(
    agent, tools, toolbox, ran
):
    store = import_module(f"{tools.__name__}.stores").MemoryStore()

    def opened(context, **options):
        guarded = toolbox(
            store=store, erase_unlocked=lambda _, ctx: ctx.context, **options
        )
        return guarded.conversation(context=context, id="ticket")

    agent.play(calls(erase(1)), DONE)
    for later, code in [
        (opened(False), "locked"),
        (opened(True, only=["echo"]), "not_run"),
    ]:
        paused = agent.run(opened(True), pause=True)
        assert codes(agent.resume(later, paused, approving(paused))) == [code]
    assert ran == []


@once
def test_a_call_behind_another_is_judged_when_its_turn_comes(agent, toolbox, ran):
    chat = toolbox(
        erase_unlocked=lambda args, _: args.n == 1 or bool(ran)
    ).conversation()
    agent.play(
        calls(erase(1), erase(2), erase(-3), START, ("pick", {"id": "s3"})), DONE
    )
    result, asked = agent.run(chat, pause=True), []
    while result.pending:
        asked.append([pending.arguments["n"] for pending in result.pending])
        result = agent.resume(chat, result, approving(result))
    assert (asked, codes(result)) == ([[1], [2]], [None, "not_positive", None, None])
    assert chat.toolbox.stats()["erase"].calls == 3


@once
def test_a_paused_run_can_be_dropped_without_asking_the_model(agent, chat):
    agent.play(calls(erase(1)), DONE)
    paused = agent.run(chat, pause=True)
    dropped = agent.resume(chat, paused, {"call_0_0": False}, max_steps=0)
    assert (dropped.stop_reason, len(agent.model.requests)) == ("max_steps", 1)
    assert agent.run(chat, dropped.messages).stop_reason == "done"


@once
def test_only_a_run_without_an_approver_that_asks_to_pause_does(agent, toolbox, chat):
    agent.play(calls(erase(1)), DONE)
    assert codes(agent.run(chat)) == ["approval_required"]
    refusing = toolbox(approve=lambda call: False).conversation()
    assert codes(agent.run(refusing, pause=True)) == ["approval_refused"]


@ways("openai-chat", "anthropic", "bedrock", forms=("stream_agent",), quick=1)
def test_unreadable_arguments_behind_a_waiting_call_stay_unreadable(agent, chat, ran):
    flawed = [("echo", text) for text in ('{"n": 1', '{"n": NaN}', '{"n": "\ud800"}')]
    agent.play(calls(erase(1), *flawed), DONE).checks_turns = False
    paused = agent.run(chat, pause=True)
    agent.resume(chat, paused, approving(paused))
    assert ["malformed_json" in a.text for a in agent.model.answers[0][1:]] == [
        True
    ] * 3
    assert ran == [erase(1)]


@pytest.mark.full
@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"description": "Says it in other words."}, None),
        ({"preconditions": []}, "not_run"),
    ],
)
@once
def test_an_approval_outlasts_a_rewording_but_no_other_change(
    agent, chat, tmp_path, stage, change, code
):
    agent.play(calls(erase(1)), DONE)
    paused = agent.run(chat, pause=True)
    (written,) = (each for each in CONTRACTS if each["name"] == "erase")
    package = Project(tmp_path).build(contract(**written | change))

    class Handlers:
        def erase(self, args, ctx):
            return "erased"

        def erase_unlocked(self, args, ctx):
            return True

    later = package.Toolbox(Handlers()).conversation(state=chat.state())
    client = stage.client("anthropic", False)
    options = {"resume": paused.state, "decisions": approving(paused), "model": "m"}
    assert codes(package.run_agent(later, "anthropic", client, **options)) == [code]


@ways("bedrock")
def test_bytes_in_a_paused_history_come_back_as_bytes(agent, chat):
    image = {"image": {"format": "png", "source": {"bytes": b"\x89PNG\xff"}}}
    redacted = {
        "reasoningContent": {"redactedContent": base64.b64encode(b"\xff\0").decode()}
    }
    turn = calls(
        erase(1), edit=lambda r: r["output"]["message"]["content"].insert(0, redacted)
    )
    agent.play(turn, DONE)
    paused = agent.run(chat, [{"role": "user", "content": [image]}], pause=True)
    result = agent.resume(chat, paused, approving(paused))
    assert result.messages[0]["content"] == [image]
    assert result.messages[1]["content"][0]["reasoningContent"] == {
        "redactedContent": b"\xff\0"
    }


@ways("anthropic", "openai-responses", "openai-chat", "gemini", quick=0)
def test_sdk_objects_in_a_paused_history_are_sent_as_before(agent, chat):
    from anthropic.types import TextBlock
    from google.genai import types
    from openai.types.chat import ChatCompletionMessage
    from openai.types.responses import EasyInputMessage

    image = types.Part.from_bytes(data=b"\xfb\xff\xfe", mime_type="image/png")
    prompt = {
        "anthropic": {"role": "user", "content": [TextBlock(type="text", text="Go")]},
        "openai-responses": EasyInputMessage(role="user", content="Go"),
        "openai-chat": ChatCompletionMessage.construct(role="user", content="Go"),
        "gemini": types.Content(role="user", parts=[image, types.Part(text="Go")]),
    }[agent.provider]
    agent.play(calls(erase(1)), DONE)
    paused = agent.run(chat, [prompt], pause=True)
    before = agent.model.history[0]
    assert agent.resume(chat, paused, approving(paused)).stop_reason == "done"
    assert agent.model.history[0] == before


@ways("bedrock", forms=("run_agent",))
def test_a_run_that_was_paused_in_format_1_resumes(agent, tools, toolbox, ran):
    """Never write the file again. It paused on erase(1), with `start` and erase(2) behind it."""
    saved = json.loads(Path(__file__).with_name("paused_run_1.json").read_bytes())
    store = import_module(f"{tools.__name__}.stores").MemoryStore()
    chat = toolbox(store=store).conversation(id="ticket")
    agent.model.checks_turns = False
    result = agent.run(chat, None, resume=saved, decisions={"call_1_1": True})
    assert ran == [erase(1), START, erase(2)]
    assert result.messages[0]["content"][0]["image"]["source"] == {"bytes": b"\x89PNG"}
    assert [a.is_error for a in agent.model.answers[1]] == [False] * 4 + [True]
    assert wire.calls_in(result.messages)[0] == ("call_0_0", *PUT)
