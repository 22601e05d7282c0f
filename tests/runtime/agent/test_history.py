"""Whatever the model wrote, the server takes the history back."""

import pytest

from tests.runtime.agent.driving import DONE, START, calls, codes, echo, erase, ways
from tests.runtime.providers import histories, wire
from tests.runtime.providers.server import Model

NAN = ("echo", {"n": float("nan")})
#: Turns that a server would refuse, each with the providers whose server could send it.
FLAWED = {
    "cut off": (
        calls(("echo", '{"n": 12'), cut_off=True),
        "anthropic openai-responses openai-chat bedrock",
    ),
    "malformed": (
        calls(("echo", "{n: 1}")),
        "anthropic openai-responses openai-chat bedrock",
    ),
    "empty": (calls(("echo", "")), "openai-responses openai-chat"),
    "a list": (calls(("echo", [1])), "anthropic openai-responses openai-chat bedrock"),
    "nan": (calls(NAN), " ".join(wire.MODEL_PROVIDERS)),
    "surrogate": (calls(("echo", {"n": "\ud800"})), " ".join(wire.MODEL_PROVIDERS)),
    "null id": (calls(echo(1), ids=[None]), "openai-responses openai-chat"),
    "empty id": (calls(echo(1), ids=[""]), "openai-chat"),
    "repeated id": (calls(echo(1), echo(2), ids=["a", "a"]), "anthropic bedrock"),
    "name": (calls(("functions.echo", {})), "bedrock"),
    "blank text": (calls(echo(1), text="\n\n"), "bedrock"),
}
CASES = [
    (provider, turn, name)
    for name, (turn, providers) in FLAWED.items()
    for provider in providers.split()
]


@pytest.mark.parametrize(
    ("agent", "turn"),
    [
        pytest.param(
            ((provider, form)),
            turn,
            id=f"{name}-{provider}-{form}",
            marks=() if form == "run_agent" else pytest.mark.full,
        )
        for provider, turn, name in CASES
        for form in ("run_agent", "astream_agent")
    ],
    indirect=["agent"],
)
def test_a_flawed_turn_is_mended_and_the_model_hears_why(agent, chat, turn):
    model = agent.play(turn, DONE)
    model.checks_turns = False
    result = agent.run(chat)
    assert result.stop_reason == "done"
    assert [a.text for a in model.answers[0]] == [o.text for o in result.outcomes]
    # The server would have refused it as it was.
    as_sent = wire.turn_of(agent.provider, wire.reply(agent.provider, **turn))
    with pytest.raises((AssertionError, ValueError)):
        histories.check(agent.provider, {}, as_sent)


@ways()
def test_only_the_flawed_call_is_changed(agent, chat, ran):
    agent.play(calls(echo(1), NAN, echo("2"), text="Hm."), DONE).checks_turns = False
    result = agent.run(chat)
    mended = wire.reply(agent.provider, [echo(1), ("echo", {}), echo("2")], "Hm.")
    turn = wire.turn_of(agent.provider, mended)
    assert result.messages[1 : 1 + len(turn)] == turn
    assert (codes(result), ran) == ([None, "malformed_json", None], [echo(1), echo(2)])


@ways()
def test_an_id_of_an_earlier_turn_is_changed_only_where_it_has_to_be(agent, chat):
    agent.play(*[calls(echo(n), ids=["same"]) for n in (1, 2)], DONE).checks_turns = (
        False
    )
    first, second = (call.id for call in wire.calls_in(agent.run(chat).messages))
    assert (first, second != first) == (
        "same",
        agent.provider in ("anthropic", "bedrock"),
    )


@ways("bedrock")
def test_a_name_that_bedrock_refuses_is_still_unknown(agent, chat, ran):
    agent.play(calls(("functions.start", {})), DONE).checks_turns = False
    assert (codes(agent.run(chat)), ran) == (["unknown_tool"], [])


@ways("bedrock")
def test_writers_models_get_no_status(agent, chat):
    for model, is_flagged in [("us.writer.palmyra-x5-v1:0", False), ("m", True)]:
        agent.play(calls(echo("x")), DONE)
        assert agent.run(chat, model=model).stop_reason == "done"
        assert agent.model.answers[0][0].is_error is is_flagged


@ways("openai-responses")
def test_items_that_the_server_keeps_are_not_sent_again(agent, chat, ran):
    agent.play(calls(START), calls(erase(1), erase(2), ids=["a", "a"]), DONE)
    paused = agent.run(chat, pause=True, conversation="conv")
    yes = {pending.call_id: True for pending in paused.pending}
    result = agent.resume(chat, paused, yes, conversation="conv")
    more = [*result.messages, {"role": "user", "content": "Thanks."}]
    assert agent.run(chat, more, conversation="conv").stop_reason == "done"
    assert [len(request["input"]) for request in agent.model.requests] == [1, 1, 2, 1]
    assert ran == [START, erase(1), erase(2)]


@pytest.mark.parametrize("given", [{}, {"container": {"skills": []}}])
@ways("anthropic")
def test_the_container_is_carried_forward_and_across_a_pause(agent, chat, given):
    container = {"id": "box", "expires_at": "2030-01-01T00:00:00Z"}
    opening = calls(START, edit=lambda reply: reply.update(container=container))
    agent.play(opening, calls(erase(1)), DONE)
    paused = agent.run(chat, pause=True, **given)
    agent.resume(chat, paused, {"call_1_0": True}, **given)
    expected = {"skills": [], "id": "box"} if given else "box"
    assert [r["container"] for r in agent.model.requests[1:]] == [expected] * 2


@ways("anthropic")
def test_citations_and_the_servers_own_calls_go_back_untouched(agent, chat):
    cited = {"type": "char_location", "cited_text": "x", "document_index": 0}
    blocks = [
        {"type": "redacted_thinking", "data": "abc"},
        {
            "type": "server_tool_use",
            "id": "s",
            "name": "web_search",
            "input": {"query": "x"},
        },
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": []},
        {"type": "text", "text": "Cited.", "citations": [cited, cited]},
    ]
    agent.play(calls(START, edit=lambda reply: reply["content"].extend(blocks)), DONE)
    result = agent.run(chat)
    assert (codes(result), result.messages[1]["content"][-4:]) == ([None], blocks)


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [
        ("anthropic", "container is required"),
        ("openai-responses", "duplicate item"),
        ("bedrock", "status is refused"),
    ],
)
def test_the_loopback_server_refuses_a_loop_that_only_appends(chat, provider, refusal):
    def add_container(reply):
        reply.update({"container": {"id": "box"}} if provider == "anthropic" else {})

    model = Model(provider, lambda _: calls(echo("x"), edit=add_container))
    request = {
        "tools": [],
        "toolConfig": {"tools": []},
        "modelId": "writer.x",
        "messages": [{"role": "user"}],
    }
    request |= {"conversation": "conv"} if provider == "openai-responses" else {}
    reply = model.respond(request)
    history = model.history + chat.respond(provider, reply)
    with pytest.raises(AssertionError, match=refusal):
        model.respond(request | {"messages": history})
