"""No write runs away."""

import json

import pytest

from tests.runtime.agent.driving import (
    DONE,
    FORMS,
    PUT,
    START,
    calls,
    codes,
    echo,
    erase,
    every_way,
    ways,
)


def gemini_config(as_objects):
    from google.genai import types

    if not as_objects:
        return {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}
    mode = types.FunctionCallingConfigMode.ANY
    calling = types.FunctionCallingConfig(mode=mode, allowed_function_names=["start"])
    return types.GenerateContentConfig(
        tool_config=types.ToolConfig(function_calling_config=calling)
    )


def allowed(mode, tool):
    return {"mode": mode, "tools": [{"type": "function", **tool}]}


NAME, FUNCTION = {"name": "start"}, {"function": {"name": "start"}}
ALLOWED = {"type": "allowed_tools"}
#: The provider, a choice that forces a call, and the choice that is sent after one.
CHOICES = [
    ("anthropic", {"type": "any"}, {"type": "auto"}),
    (
        "anthropic",
        {"type": "tool", **NAME, "disable_parallel_tool_use": True},
        {"type": "auto", "disable_parallel_tool_use": True},
    ),
    ("openai-responses", "required", "auto"),
    ("openai-responses", {"type": "function", **NAME}, "auto"),
    (
        "openai-responses",
        ALLOWED | allowed("required", NAME),
        ALLOWED | allowed("auto", NAME),
    ),
    ("openai-chat", "required", "auto"),
    ("openai-chat", {"type": "function", **FUNCTION}, "auto"),
    (
        "openai-chat",
        ALLOWED | {"allowed_tools": allowed("required", FUNCTION)},
        ALLOWED | {"allowed_tools": allowed("auto", FUNCTION)},
    ),
    ("bedrock", {"any": {}}, None),
    ("bedrock", {"tool": NAME}, None),
    ("gemini", False, {"functionCallingConfig": {"mode": "AUTO"}}),
    ("gemini", True, {"functionCallingConfig": {"mode": "AUTO"}}),
]


def choice_in(request):
    config = request.get("toolConfig", {})
    return (
        config.get("toolChoice")
        if "tools" in config
        else config or request["tool_choice"]
    )


@pytest.mark.parametrize(
    ("agent", "forcing", "after"),
    [((provider, FORMS[n % 4]), *rest) for n, (provider, *rest) in enumerate(CHOICES)],
    indirect=["agent"],
)
def test_a_call_is_forced_only_until_one_has_succeeded(agent, chat, forcing, after):
    if agent.provider == "gemini":
        options = {"config": gemini_config(as_objects=forcing)}
    elif agent.provider == "bedrock":
        options = {"toolConfig": {"toolChoice": forcing}}
    else:
        options = {"tool_choice": forcing}
    given = repr(options)
    agent.play(calls(echo("no number")), calls(START), DONE)
    agent.run(chat, **options)
    first, second, third = map(choice_in, agent.model.requests)
    assert first == second != third == after
    assert repr(options) == given


@ways("openai-chat")
def test_forcing_does_not_come_back_after_a_pause_or_an_error(agent, chat):
    agent.play(calls(START), calls(erase(1)), calls(PUT), DONE).failing_request = 4
    paused = agent.run(chat, pause=True, tool_choice="required")
    with pytest.raises(Exception, match="overloaded") as raised:
        agent.resume(chat, paused, {"call_1_0": False}, tool_choice="required")
    agent.run(chat, raised.value.messages, tool_choice="required")
    assert [*map(choice_in, agent.model.requests)] == ["required"] + ["auto"] * 4


@ways()
def test_twins_run_once_and_different_calls_that_share_an_id_all_run(agent, chat, ran):
    made = calls(START, START, echo(1), echo(2), START, ids=["a", "a", "a", "a", "b"])
    agent.play(made, DONE).checks_turns = False
    assert agent.run(chat).stop_reason == "done"
    assert ran == [START, echo(1), echo(2), START]
    ids = [json.loads(agent.model.answers[0][n].text)["id"] for n in (0, 1, 4)]
    assert ids == ["s1", "s1", "s4"]


@ways("openai-chat", "gemini", quick=1)
def test_equal_calls_without_ids_are_no_twins(agent, chat, ran):
    agent.play(calls(START, START, ids=["", ""]), DONE).checks_turns = False
    agent.run(chat)
    assert ran == [START, START]


@every_way
def test_a_write_does_not_run_on_a_third_step_in_a_row(agent, chat, ran):
    agent.play(calls(START))
    result = agent.run(chat)
    assert (result.stop_reason, ran) == ("repeated_call", [START, START])
    assert codes(result) == [None, None, "not_run"]
    agent.play(DONE).checks_turns = False
    assert agent.run(chat, result.messages).stop_reason == "done"


@every_way
def test_a_write_is_the_same_however_its_arguments_are_spelled(agent, toolbox, ran):
    agent.play(calls(erase(1)), calls(erase("1")), calls(erase(1.0)), DONE)
    result = agent.run(toolbox(approve=lambda call: True).conversation())
    assert (result.stop_reason, ran) == ("repeated_call", [erase(1)] * 2)


@every_way
def test_a_write_may_recur_with_another_step_between(agent, chat, ran):
    agent.play(*[calls(START), calls(START), calls(echo(1))] * 2, DONE)
    assert (agent.run(chat).stop_reason, ran.count(START)) == ("done", 4)


@every_way
def test_repeats_are_counted_across_pauses(agent, chat, ran):
    agent.play(calls(erase(1)))
    result = agent.run(chat, pause=True)
    for step in range(2):
        result = agent.resume(chat, result, {f"call_{step}_0": True})
    assert (result.stop_reason, ran) == ("repeated_call", [erase(1)] * 2)
