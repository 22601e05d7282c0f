"""Calls to tools that are not the toolbox's go to the application."""

import json

import pytest

from tests.runtime.agent.driving import (
    DONE,
    START,
    calls,
    codes,
    erase,
    every_way,
    ways,
)
from tests.runtime.providers import wire

WEATHER = ("weather", {"city": "Oslo"})


def with_weather(provider):
    """The options that add a function of the user's own to the request."""
    named = {"name": "weather", "description": "Tells the weather."}
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    function = named | {"parameters": schema}
    declared = {"functionDeclarations": [named | {"parametersJsonSchema": schema}]}
    specified = {"toolSpec": named | {"inputSchema": {"json": schema}}}
    return {
        "anthropic": {"tools": [named | {"input_schema": schema}]},
        "openai-responses": {
            "tools": [{"type": "function", "strict": False, **function}]
        },
        "openai-chat": {"tools": [{"type": "function", "function": function}]},
        "gemini": {"config": {"tools": [declared]}},
        "bedrock": {"toolConfig": {"tools": [specified]}},
    }[provider]


def adding(*items):
    return {"edit": lambda reply: reply["output"].extend(items)}


@ways()
def test_a_function_of_the_users_is_answered_by_the_application(agent, chat, ran):
    options = with_weather(agent.provider)
    agent.play(calls(WEATHER, START, ("invented", {}), WEATHER), DONE)
    paused = agent.run(chat, **options)
    assert (paused.stop_reason, codes(paused)) == (
        "foreign_call",
        [None, "unknown_tool"],
    )
    first, second = paused.foreign_calls
    as_sent = json.dumps(WEATHER[1]) if "openai" in agent.provider else WEATHER[1]
    assert first == ("weather", as_sent, "call_0_0")
    paused = agent.resume(
        chat, paused, results={second.call_id: {"degrees": 3}}, **options
    )
    assert paused.foreign_calls == [first]
    result = agent.resume(chat, paused, results={first.call_id: "Rain."}, **options)
    texts = [answer.text for answer in agent.model.answers[0]]
    assert (texts[0], texts[3]) == ("Rain.", '{"degrees":3}')
    assert (result.stop_reason, ran) == ("done", [START])


@ways("bedrock", forms=("run_agent",))
def test_a_result_is_never_blank_and_never_altered(agent, chat):
    options = with_weather(agent.provider)
    agent.play(calls(WEATHER), DONE)
    paused = agent.run(chat, **options)
    for value in (float("nan"), b"an image"):
        with pytest.raises(TypeError, match="'call_0_0' is not JSON"):
            agent.resume(chat, paused, results={"call_0_0": {"v": value}}, **options)
    agent.resume(chat, paused, results={"call_0_0": " "}, **options)
    assert "empty" in agent.model.answers[0][0].text


@every_way
def test_approvals_and_results_can_be_given_together(agent, chat, ran):
    options = with_weather(agent.provider)
    agent.play(calls(erase(1), WEATHER), DONE)
    paused = agent.run(chat, pause=True, **options)
    assert (paused.stop_reason, len(paused.foreign_calls)) == ("needs_approval", 1)
    result = agent.resume(
        chat, paused, {"call_0_0": True}, results={"call_0_1": "Rain."}, **options
    )
    assert (result.stop_reason, ran) == ("done", [erase(1)])


@every_way
def test_a_foreign_call_that_was_cut_off_is_not_handed_over(agent, chat):
    agent.play(calls(WEATHER, cut_off=True), DONE)
    result = agent.run(chat, **with_weather(agent.provider))
    assert (result.stop_reason, codes(result)) == ("done", ["truncated_call"])
    assert not any(tool.calls for tool in chat.toolbox.stats().values())


@ways("anthropic")
def test_a_call_to_a_toolset_is_not_to_our_tool_of_that_name(agent, chat, ran):
    agent.play(
        calls(START, edit=lambda r: r["content"][-1].update(toolset_name="browser")),
        DONE,
    )
    paused = agent.run(chat)
    result = agent.resume(chat, paused, results={"call_0_0": "Started."})
    (answer,) = result.messages[2]["content"]
    assert (answer["content"], answer["toolset_name"], ran) == (
        "Started.",
        "browser",
        [],
    )


@ways("openai-responses")
def test_a_call_from_another_namespace_is_not_ours(agent, chat, ran):
    agent.play(calls(START, edit=lambda r: r["output"][-1].update(namespace="crm")))
    assert (agent.run(chat).foreign_calls, ran) == ([("start", "{}", "call_0_0")], [])


@ways("openai-chat")
def test_a_custom_call_in_chat_is_not_ours(agent, chat, ran):
    custom = {
        "id": "c",
        "type": "custom",
        "custom": {"name": "start", "input": "now, please"},
    }
    agent.play(
        {"edit": lambda r: r["choices"][0]["message"].update(tool_calls=[custom])}, DONE
    )
    paused = agent.run(chat)
    assert paused.foreign_calls == [("start", "now, please", "c")]
    result = agent.resume(chat, paused, results={"c": "Started."})
    assert result.messages[2] == {
        "role": "tool",
        "tool_call_id": "c",
        "content": "Started.",
    }
    assert ran == []


CUSTOM = {
    "type": "custom_tool_call",
    "id": "i1",
    "call_id": "c",
    "name": "start",
    "input": "now",
}
ASKING = {
    "type": "mcp_approval_request",
    "id": "ask",
    "name": "drop",
    "arguments": "{}",
    "server_label": "db",
}
SEARCH = {
    "type": "tool_search_call",
    "id": "i2",
    "call_id": "s",
    "arguments": {},
    "execution": "client",
}


@ways("openai-responses")
def test_other_kinds_of_call_in_a_response_take_their_own_items(agent, chat, ran):
    agent.play(adding(CUSTOM, ASKING, SEARCH), DONE)
    paused = agent.run(chat)
    assert [call.call_id for call in paused.foreign_calls] == ["c", "ask", "s"]
    with pytest.raises(TypeError, match="cannot answer a `mcp_approval_request`"):
        agent.resume(chat, paused, results={"ask": "yes"})
    items = {
        "ask": {
            "type": "mcp_approval_response",
            "approval_request_id": "ask",
            "approve": True,
        },
        "s": {"type": "tool_search_output", "call_id": "s", "tools": []},
    }
    result = agent.resume(chat, paused, results={"c": "Started.", **items})
    output = {"type": "custom_tool_call_output", "call_id": "c", "output": "Started."}
    assert (result.messages[5:8], ran) == ([output, *items.values()], [])


@ways("openai-responses")
def test_an_item_that_the_server_ran_or_cut_off_is_not_handed_over(agent, chat):
    shell = {
        "type": "shell_call",
        "id": "i",
        "call_id": "sh",
        "action": {"commands": ["rm -r b"]},
    }
    output = {"type": "shell_call_output", "id": "o", "call_id": "sh", "output": []}
    agent.play(adding(shell, output, SEARCH | {"execution": "server"}))
    assert agent.run(chat).stop_reason == "done"
    agent.play(adding(shell) | {"cut_off": True})
    result = agent.run(chat)
    assert (result.stop_reason, result.foreign_calls) == ("cut_off", [])
    assert shell not in result.messages


def test_respond_leaves_a_call_to_a_toolset_unanswered(chat, ran):
    reply = wire.reply("anthropic", [("put", {}), START])
    reply["content"][1]["toolset_name"] = "browser"
    answers = wire.answers_in("anthropic", chat.respond("anthropic", reply))
    assert ([answer.id for answer in answers], ran) == (["call_0_1"], [START])
