import asyncio
import itertools
import threading
import time

import pytest

from tests.runtime.agent.driving import (
    DONE,
    PUT,
    START,
    STREAMS,
    calls,
    codes,
    echo,
    ways,
)
from tests.runtime.providers import streams, wire

each_stream = ways(forms=STREAMS)
both_streams = pytest.mark.parametrize(
    "agent", [("anthropic", form) for form in STREAMS], indirect=True, ids=STREAMS
)


@each_stream
def test_a_stream_tells_the_run_as_it_goes(agent, chat, ran):
    agent.play(calls(START, echo(125000), text="One moment."), DONE)
    result = agent.run(chat)
    kinds = [kind for kind, _ in itertools.groupby(e.type for e in agent.events)]
    assert kinds == ["text", "call", "outcome", "call", "outcome", "text"]
    said = "".join(event.text for event in agent.events if event.type == "text")
    assert said == "One moment.All done."
    assert [e.outcome for e in agent.events if e.type == "outcome"] == result.outcomes
    assert (result.stop_reason, result.answer) == ("done", "All done.")
    assert (ran, result.usage) == ([START, echo(125000)], (20, 4))
    assert result.messages == agent.model.history


def says_how_it_ended(event):
    if "type" in event:
        return event["type"] in ("message_delta", "response.completed")
    (first,) = event.get("choices") or event.get("candidates") or [event]
    return any(map(first.get, ("finish_reason", "finishReason", "messageStop")))


@pytest.mark.parametrize(
    "ending",
    [[], pytest.param([streams.DROP], marks=pytest.mark.full)],
    ids=["clean", "dropped"],
)
@each_stream
def test_a_stream_that_breaks_off_at_any_event_runs_no_call(agent, chat, ran, ending):
    turn = calls(START, echo(125000))
    whole = streams.events(agent.provider, wire.reply(agent.provider, **turn), {})
    last = next(n for n, event in enumerate(whole) if says_how_it_ended(event))
    for count in range(last + 1):
        agent.play(turn).on_stream = lambda events, n=count: events[:n] + ending
        if ending:
            with pytest.raises(
                Exception, match=r"(?i)connection|prematurely"
            ) as raised:
                agent.run(chat)
            messages = raised.value.messages
        else:
            result = agent.run(chat)
            assert result.stop_reason == "cut_off"
            messages = result.messages
        assert (ran, len(messages)) == ([], 1)


@ways("anthropic", "bedrock", "openai-chat", "openai-responses", forms=STREAMS)
def test_streamed_arguments_are_never_completed(agent, chat, ran):
    flawed = ['{"n": 125', '{"n": 1, "n": 2}', '{"n": 1}{"n": 2}']
    agent.play(calls(*[("echo", text) for text in flawed]), DONE).checks_turns = False
    result = agent.run(chat)
    assert (codes(result), ran) == (["malformed_json"] * 3, [])
    assert result.stop_reason == "done"


@each_stream
def test_an_error_in_a_stream_keeps_its_message(agent, chat, ran):
    said = {"message": "The model is overloaded."}
    error = {
        "anthropic": {"type": "error", "error": {"type": "overloaded_error", **said}},
        "openai-responses": {"type": "error", "code": "server_error", **said},
        "bedrock": {"modelStreamErrorException": said},
    }.get(agent.provider, {"error": {"code": 503, **said}})
    agent.play(calls(START)).on_stream = lambda events: [events[0], error]
    with pytest.raises(Exception, match="is overloaded"):
        agent.run(chat)
    assert ran == []


@both_streams
def test_progress_arrives_while_the_handler_runs(agent, toolbox, flavour):
    seen = threading.Event()

    def report(args, ctx):
        ctx.progress(1, 2, "Halfway.")
        return f"seen: {seen.wait(30)}"

    async def report_async(args, ctx):
        ctx.progress(1, 2, "Halfway.")
        return f"seen: {await asyncio.to_thread(seen.wait, 30)}"

    handler = report if flavour(report) is report else report_async
    agent.play(calls(PUT), DONE)
    with agent.stream(toolbox(put=handler).conversation()) as events:
        _, told = next(events), next(events)
        seen.set()
        assert next(events).outcome.text == "seen: True"
    assert (told.type, told.tool, told.call_id) == ("progress", "put", "call_0_0")
    assert (told.done, told.total, told.message) == (1, 2, "Halfway.")


def test_progress_that_nobody_watches_is_dropped(toolbox):
    chat = toolbox(put=lambda args, ctx: ctx.progress(1) or "put").conversation()
    assert chat.call("put").text == "put"


@each_stream
def test_leaving_a_stream_closes_the_connection(agent, chat):
    def endless(events):
        until = time.monotonic() + 30
        yield from (
            begun := [*itertools.takewhile(lambda e: "Bye" not in str(e), events)]
        )
        while time.monotonic() < until:
            time.sleep(0.005)
            yield begun[-1]

    def add_text(reply):
        reply["candidates"][0]["content"]["parts"].append({"text": "Bye."})

    turn = (
        {"text": "Hi. ", "edit": add_text}
        if agent.provider == "gemini"
        else {"text": "Hi. Bye."}
    )
    agent.play(turn).on_stream = endless
    with agent.stream(chat) as events:
        assert next(events).text == "Hi. "
    assert agent.model.was_left.wait(20)


@ways(forms=("astream_agent",))
def test_a_stream_can_be_cancelled_while_the_server_is_silent(
    agent, tools, stage, chat
):
    is_silent, may_end, has_ended = (threading.Event() for _ in range(3))

    def silent(events):
        yield events[0]
        is_silent.set()
        may_end.wait(20)
        has_ended.set()

    async def cancel():
        client = stage.client(agent.provider, True)

        async def read():
            async for _ in tools.astream_agent(
                chat, agent.provider, client, "Go", model="m"
            ):
                pass

        reading = asyncio.create_task(read())
        await asyncio.to_thread(is_silent.wait, 30)
        await asyncio.sleep(0.05)
        reading.cancel()
        await asyncio.wait([reading])
        return reading.cancelled(), has_ended.is_set()

    agent.model.on_stream = silent
    assert stage.wait(cancel()) == (True, False)
    may_end.set()


@pytest.mark.parametrize(
    ("last_seen", "expected"), [("call", []), ("progress", [PUT]), ("outcome", [PUT])]
)
@both_streams
def test_leaving_a_stream_starts_no_later_call(
    agent, toolbox, ran, last_seen, expected
):
    def put(args, ctx):
        ran.append(PUT)
        ctx.progress(1)
        return "put"

    observed = []
    agent.play(calls(PUT, START), DONE)
    chat = toolbox(put=put, observers=[observed.append]).conversation()
    with agent.stream(chat) as events:
        next(event for event in events if event.type == last_seen)
    assert (ran, len(agent.model.requests)) == (expected, 1)
    assert {outcome.tool for outcome in observed} == {name for name, _ in expected}


@ways("anthropic", forms=("run_agent", "arun_agent"))
def test_max_tokens_that_the_sdk_only_streams_just_works(agent, chat, ran):
    agent.play(calls(START), DONE)
    result = agent.run(chat, max_tokens=64_000)
    assert (result.answer, ran) == ("All done.", [START])
    assert [request["stream"] for request in agent.model.requests] == [True, True]


@ways("openai-chat", forms=("run_agent", "arun_agent"))
def test_asking_a_plain_run_to_stream_sends_nothing(agent, chat):
    with pytest.raises(ValueError, match="`stream_agent`"):
        agent.run(chat, stream=True)
    assert agent.model.requests == []


@ways("openai-chat", forms=STREAMS)
def test_the_request_for_usage_can_be_left_out(agent, chat):
    import openai

    assert agent.run(chat, stream_options=openai.omit).answer == "All done."
    assert "stream_options" not in agent.model.requests[0]


def whole(id, n):
    return {"id": id, "function": {"name": "echo", "arguments": f'{{"n": {n}}}'}}


def piece(index, text, **named):
    id = named.pop("id", None)
    return {"index": index, "id": id, "function": {"arguments": text, **named}}


@pytest.mark.parametrize(
    "pieces",
    [
        [whole("a", 1), whole("b", 2)],
        [whole("", 1) | {"index": 0}, whole("", 2) | {"index": 0}],
        [
            piece(0, '{"n":', id="a", name="echo"),
            piece(1, '{"n":', id="b", name="echo"),
            piece(0, "1}"),
            piece(1, "2}"),
        ],
        [
            piece(index, text, id=f"c{index}", name="echo")
            for index in (0, 1)
            for text in ("", '{"n"', f": {index + 1}}}")
        ],
        [
            {
                "index": n,
                "id": f"c{n}",
                "function": {"name": "echo", "arguments": {"n": n}},
            }
            for n in (1, 2)
        ],
    ],
    ids=["no index", "one index", "interleaved", "named in each piece", "as objects"],
)
@ways("openai-chat", forms=STREAMS)
def test_compatible_servers_number_their_calls_in_many_ways(agent, chat, ran, pieces):
    chunks = [streams.chat_chunk({"tool_calls": [each]}) for each in pieces]
    agent.model.on_stream = lambda _: [*chunks, streams.chat_chunk({}, "tool_calls")]
    agent.run(chat, max_steps=1)
    assert ran == [echo(1), echo(2)]


@ways("gemini", forms=STREAMS)
def test_gemini_text_is_joined_but_not_across_a_signature_or_a_thought(agent, chat):
    parts = [
        {"text": "Let me think.", "thought": True},
        {"text": "The answer "},
        {"text": "is", "thoughtSignature": wire.SIGNATURE},
        {"text": " forty-two."},
    ]
    agent.play(
        DONE | {"edit": lambda r: r["candidates"][0]["content"].update(parts=parts)}
    )
    result = agent.run(chat)
    assert result.messages[-1] == {"role": "model", "parts": parts}
    assert result.answer == "The answer is forty-two."


@pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)
def test_respond_refuses_a_chunk(chat, ran, provider):
    chunks = streams.events(provider, wire.reply(provider, [START], "Hello."), {})
    # Gemini's last chunk cannot be told from a whole reply, and Chat's is no JSON.
    for chunk in chunks[:-1] if provider in ("gemini", "openai-chat") else chunks:
        with pytest.raises(ValueError, match="`stream_agent`"):
            chat.respond(provider, chunk)
    assert ran == []
