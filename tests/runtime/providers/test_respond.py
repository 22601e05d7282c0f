import asyncio
import json
from types import SimpleNamespace

import pytest

from tests.runtime.providers import wire

each_provider = pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)


def codes(provider, messages):
    answers = wire.answers_in(provider, messages)
    return [
        json.loads(a.text)["error"]["code"] if '"error"' in a.text else None
        for a in answers
    ]


@each_provider
def test_every_call_is_answered_in_order(box, provider):
    calls = [
        ("echo", {"n": 1}),
        ("nope", {}),
        ("echo", {"n": "x"}),
        ("echo", None),
        ("erase", {"n": 1}),
    ]
    reply = wire.reply(provider, calls)
    expected = [None, "unknown_tool", "wrong_type", None, "approval_required"]
    chat = box().conversation()
    for messages in (
        chat.respond(provider, reply),
        asyncio.run(chat.arespond(provider, json.dumps(reply))),
    ):
        assert codes(provider, messages) == expected
        assert [a.id for a in wire.answers_in(provider, messages)] == [
            f"call_0_{n}" for n in range(5)
        ]
    assert chat.respond(provider, wire.reply(provider, text="Hello.")) == []


@each_provider
def test_no_call_of_a_cut_off_reply_runs(box, ran, provider):
    reply = wire.reply(
        provider, [("echo", {"n": 1}), ("echo", {"n": 12})], cut_off=True
    )
    assert (
        codes(provider, box().conversation().respond(provider, reply))
        == ["truncated_call"] * 2
    )
    assert ran == []


@each_provider
def test_a_stop_reason_that_is_not_known_counts_as_cut_off(box, ran, provider):
    text = json.dumps(wire.reply(provider, [("echo", {})], cut_off=True))
    for reason in ("max_tokens", "incomplete", "length", "MAX_TOKENS"):
        text = text.replace(f'"{reason}"', '"filtered_somehow"')
    assert (codes(provider, box().conversation().respond(provider, text)), ran) == (
        ["truncated_call"],
        [],
    )


def test_part_of_a_reply_is_refused(box):
    message = wire.reply("openai-chat", [("echo", {})])["choices"][0]["message"]
    with pytest.raises(ValueError, match="whole reply"):
        box().conversation().respond("openai-chat", message)


def test_gemini_gets_an_id_back_only_if_it_sent_one(box):
    parts = [{"functionCall": {"name": "echo"}}]
    reply = {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
    (message,) = box().conversation().respond("gemini", reply)
    assert message["parts"] == [
        {"functionResponse": {"name": "echo", "response": {"output": "done"}}}
    ]


def test_mcp_results_carry_structured_content_only_on_success(box):
    chat = box(count=lambda *_: {"total": 1}).conversation()
    (success,) = chat.respond(
        "mcp", {"id": 1, "params": {"name": "count", "arguments": {"most": 1}}}
    )
    (failure,) = chat.respond("mcp", {"name": "count"})
    assert (success["structuredContent"], "isError" in success) == ({"total": 1}, False)
    assert (failure["isError"], "structuredContent" in failure) == (True, False)


def test_only_neighbouring_independent_reads_overlap(box):
    events = []

    def logged(result):
        async def handler(args, ctx):
            events.append(f"+{ctx.call_id[-1]}")
            await asyncio.sleep(0)
            events.append(f"-{ctx.call_id[-1]}")
            return result

        return handler

    started = {"id": "s", "rows": []}
    toolbox = box(
        echo=logged("x"),
        peek=logged({"id": "a"}),
        follow=logged("x"),
        start=logged(started),
    )
    calls = [
        ("echo", {}),
        ("peek", {}),
        ("follow", {"id": "a"}),
        ("echo", {}),
        ("start", {}),
        ("start", {}),
        ("echo", {}),
    ]
    asyncio.run(
        toolbox.conversation().arespond("anthropic", wire.reply("anthropic", calls))
    )
    assert " ".join(events) == "+0 +1 -0 -1 +2 +3 -2 -3 +4 -4 +5 -5 +6 -6"


def test_after_a_write_times_out_only_reads_still_run(box):
    async def hang(args, ctx):
        await asyncio.Event().wait()

    chat = box(slow_write=hang, slow_read=hang, approve=lambda _: True).conversation()
    calls = [
        ("slow_read", {}),
        ("erase", {"n": 1}),
        ("slow_write", {}),
        ("erase", {"n": 1}),
        ("echo", {}),
    ]
    assert codes("bedrock", chat.respond("bedrock", wire.reply("bedrock", calls))) == [
        "timeout",
        None,
        "timeout",
        "not_run",
        None,
    ]


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ('"n": 1, "n": 2', "malformed_json"),
        ('"n": NaN', "malformed_json"),
        (f'"n": {"9" * 5000}', "too_large"),
    ],
    ids=["repeated", "nan", "digits"],
)
def test_a_flaw_in_a_reply_as_text_rejects_only_that_call(box, written, code):
    text = json.dumps(
        wire.reply("anthropic", [("echo", {"n": 0}), ("echo", {})])
    ).replace('"n": 0', written)
    assert codes("anthropic", box().conversation().respond("anthropic", text)) == [
        code,
        None,
    ]


@pytest.mark.parametrize(
    "value",
    [float("inf"), {"\ud800": 1}, json.loads("[" * 300 + "]" * 300)],
    ids=range(3),
)
def test_arguments_in_an_sdk_object_are_judged_as_they_are(box, ran, value):
    from google.genai.types import GenerateContentResponse

    reply = GenerateContentResponse.model_validate(
        wire.reply("gemini", [("echo", {"n": value})])
    )
    assert codes("gemini", box().conversation().respond("gemini", reply))[0] in (
        "malformed_json",
        "too_large",
    )
    assert ran == []


def test_a_call_from_another_namespace_is_not_ours(box, ran):
    reply = wire.reply("openai-responses", [("echo", {})])
    reply["output"][-1]["namespace"] = "theirs"
    assert box().conversation().respond("openai-responses", reply) == []
    assert ran == []


def test_an_interrupted_run_keeps_the_calls_that_finished(box, tools):
    def interrupt(args, ctx):
        raise KeyboardInterrupt

    reply = wire.reply("anthropic", [("old_v2", {}), ("echo", {})])
    client = SimpleNamespace(messages=SimpleNamespace(create=lambda **_: reply))
    with pytest.raises(KeyboardInterrupt) as raised:
        tools.run_agent(box(echo=interrupt).conversation(), "anthropic", client, "Go")
    assert codes("anthropic", raised.value.messages[2:]) == [None, "internal_error"]
