"""A run that starts with only the search tool, through each provider's client."""

import re

from tests.runtime.agent.driving import (
    DONE,
    START,
    calls,
    codes,
    echo,
    erase,
    every_way,
    ways,
)


def search(query):
    return calls(("search_tools", {"query": query, "limit": 1}))


def offered(request):
    tools = str(request.get("toolConfig") or request["tools"])
    return re.findall(r"'name': '(\w+)'", tools)


@ways()
def test_found_tools_are_offered_with_their_prerequisites(agent, chat):
    model = agent.play(
        search("pick"), calls(START), calls(("pick", {"id": "s1"})), DONE
    )
    result = agent.run(chat, search=True, strict=True)
    assert (result.stop_reason, codes(result)) == ("done", [None] * 3)
    assert offered(model.requests[0]) == ["search_tools"]
    assert offered(model.requests[1]) == ["search_tools", "pick", "start"]
    assert model.requests[1:] and offered(model.requests[-1]) == offered(
        model.requests[1]
    )


@every_way
def test_a_found_tool_waits_for_approval_and_stays_found(agent, chat, ran):
    model = agent.play(search("echo"), search("erase"), calls(erase(1)), DONE)
    paused = agent.run(chat, search=True, pause=True)
    assert (paused.stop_reason, ran) == ("needs_approval", [])
    agent.resume(chat, paused, {paused.pending[0].call_id: True}, search=True)
    assert ran == [erase(1)]
    assert offered(model.requests[-1]) == ["search_tools", "echo", "erase"]


@every_way
def test_search_finds_nothing_outside_the_conversation(agent, toolbox, ran):
    model = agent.play(search("erase"), calls(erase(1), echo("x")), DONE)
    result = agent.run(toolbox().conversation(only=["echo"]), search=True)
    assert codes(result) == [None, "unknown_tool", "wrong_type"]
    assert result.outcomes[0].value["tools"] == []
    assert offered(model.requests[-1]) == ["search_tools", "echo"]
