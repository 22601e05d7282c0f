"""The step that the loop repeats, in a loop of one's own."""

import asyncio
import json
import sys
from functools import partial
from importlib import import_module

import pytest

from tests.runtime.agent.driving import START, echo, erase, through_json
from tests.runtime.providers import histories, streams, wire


@pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)
def test_a_step_pauses_and_resumes(toolbox, chat, ran, provider):
    made = [echo(float("nan")), erase(1), START, ("weather", {})]
    step = chat.step(
        provider, wire.reply(provider, made), pause=True, foreign=["weather"]
    )
    assert step.outcomes == []
    step.run()
    assert ([p.call_id for p in step.pending], ran) == (["call_0_1"], [])
    assert [call.call_id for call in step.foreign_calls] == ["call_0_3"]
    given = {"call_0_1": True}, {"call_0_3": "Rain."}
    later = toolbox().conversation(state=chat.state())
    resumed = asyncio.run(later.resume_step(through_json(step.state)).arun(*given))
    assert resumed.messages == step.run(*given).messages
    assert (ran, resumed.pending, resumed.foreign_calls) == ([erase(1), START], [], [])
    histories.check(provider, {}, resumed.messages)
    (whole,) = histories.steps(resumed.messages)
    assert len(histories.answers_to(provider, *whole)) == 4


def test_editing_a_pending_call_for_display_changes_nothing(chat, ran):
    reply = wire.reply("anthropic", [erase(1)])
    step = chat.step("anthropic", reply, pause=True).run()
    step.pending[0].arguments["n"] = 2
    step.run({"call_0_0": True})
    assert ran == [erase(1)]


def test_running_a_step_again_runs_nothing_twice(chat, ran):
    step = chat.step("anthropic", wire.reply("anthropic", [START]))
    assert step.run().messages == step.run().messages
    assert ran == [START]


@pytest.mark.parametrize("cut_off", [False, True])
def test_a_step_that_has_not_run_has_no_state(chat, cut_off):
    step = chat.step("anthropic", wire.reply("anthropic", [START], cut_off=cut_off))
    assert step.ending == ("cut_off" if cut_off else "finished")
    with pytest.raises(ValueError, match="once it has been run"):
        json.dumps(step.state)


def test_a_step_resumes_only_in_its_own_conversation(toolbox, chat):
    step = chat.step("gemini", wire.reply("gemini", [erase(1)]), pause=True).run()
    with pytest.raises(ValueError, match="another conversation"):
        toolbox().conversation().resume_step(step.state)


def test_a_reply_that_the_sdk_has_parsed_goes_back_as_it_came(chat):
    from openai.types.responses import ParsedResponse

    sent = wire.reply("openai-responses", text="Hello.")
    reply = ParsedResponse.construct(**sent)
    reply.output[-1].content[0].parsed = {"local": True}
    assert chat.step("openai-responses", reply).messages == sent["output"]


def lines_run(work):
    """A measure of work that does not depend on how busy the machine is."""
    count, before = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    ("provider", "many"),
    [
        ("openai-chat", 100),
        *(pytest.param(p, 4000, marks=pytest.mark.full) for p in wire.MODEL_PROVIDERS),
    ],
)
def test_the_work_grows_only_as_fast_as_the_calls(tools, toolbox, provider, many):
    api = (
        import_module(f"{tools.__name__}._runtime.providers")
        .provider_named(provider)
        .api
    )

    def collect_pause_and_resume(count):
        made = [(erase, echo)[n % 2](n + 1) for n in range(count)]
        sent = wire.reply(provider, made, ids=["same"] * count)
        collector = api.collector()
        for event in streams.events(provider, sent, {}):
            collector.add(event if isinstance(event, dict) else {})
        chat = toolbox().conversation()
        step = chat.step(provider, collector.reply(), pause=True).run()
        yes = {pending.call_id: True for pending in step.pending}
        step = chat.resume_step(step.state).run(yes)
        assert [outcome.code for outcome in step.outcomes] == [None] * count
        assert len(wire.answers_in(provider, step.answers)) == count

    collect_pause_and_resume(2)  # which loads the tools
    small, large = (
        lines_run(partial(collect_pause_and_resume, n)) for n in (many // 10, many)
    )
    assert large < 11 * small
