import pytest

from tests.runtime.agent.driving import DONE, START, calls, codes, echo, ways
from tests.runtime.providers import wire
from tests.runtime.providers.server import RefusalError


def each(*cases):
    """Each case is a provider and a stop reason. Streams are left to the full tests."""
    return pytest.mark.parametrize(
        ("agent", "stop"),
        [
            pytest.param(
                (provider, form), stop, id=f"{provider}-{stop}-{form}", marks=marks
            )
            for provider, stop in cases
            for form, marks in [("run_agent", ()), ("astream_agent", pytest.mark.full)]
        ],
        indirect=["agent"],
    )


def in_order(*turns):
    """A script that goes by the number of the request, whatever its history."""
    remaining = iter(turns)
    return lambda _: next(remaining)


@each(
    ("openai-chat", "eos"),
    ("openai-chat", "eos_token"),
    ("openai-chat", "end_turn"),
    ("openai-chat", "stop"),
    ("anthropic", "end_turn"),
    ("bedrock", "end_turn"),
)
def test_an_ordinary_ending_runs_the_calls_or_ends_the_run(
    agent, chat, ran, stop, caplog
):
    agent.play(calls(START, stop=stop), DONE | {"stop": stop})
    assert (agent.run(chat).stop_reason, ran, caplog.text) == ("done", [START], "")


@each(
    ("openai-chat", "tool_calls"),
    ("anthropic", "tool_use"),
    ("anthropic", "schema_enforcement_failed"),
    ("bedrock", "tool_use"),
    ("bedrock", "malformed_tool_use"),
    ("gemini", "MALFORMED_FUNCTION_CALL"),
)
def test_a_reply_that_failed_to_make_its_call_is_asked_for_again(
    agent, chat, ran, stop
):
    failed = {"stop": stop}
    agent.script(in_order(failed, failed, calls(START), failed, failed, failed))
    result = agent.run(chat)
    assert (result.stop_reason, result.steps, ran) == ("repeated_failure", 6, [START])
    assert agent.model.requests[0] == agent.model.requests[2]


@each(("bedrock", "malformed_tool_use"), ("anthropic", "schema_enforcement_failed"))
def test_no_call_of_a_malformed_reply_runs(agent, chat, ran, stop):
    agent.script(in_order(calls(START, stop=stop), DONE))
    result = agent.run(chat)
    assert (result.stop_reason, len(result.messages), ran) == ("done", 2, [])


@ways("openai-chat")
def test_groqs_failed_call_is_asked_for_again(agent, chat, caplog):
    def script(answers):
        if len(agent.model.requests) == 2:
            return DONE
        error = {"code": "tool_use_failed", "message": "Failed to call a function."}
        raise RefusalError(400, {"error": error})

    agent.script(script)
    assert agent.run(chat).answer == "All done."
    assert agent.run(chat).stop_reason == "repeated_failure"
    assert len(agent.model.requests) == 5
    assert "Failed to call a function." in caplog.text


@each(("anthropic", "pause_turn"), ("anthropic", "compaction"))
def test_a_paused_turn_is_sent_back(agent, chat, stop):
    agent.play({"text": "Searching.", "stop": stop}, DONE)
    result = agent.run(chat)
    assert (result.answer, len(result.messages)) == ("All done.", 3)


@each(("anthropic", "refusal"))
def test_a_refusal_ends_the_run(agent, chat, ran, stop):
    agent.play(calls(START, stop=stop))
    result = agent.run(chat)
    assert (result.stop_reason, result.steps, ran) == ("cut_off", 1, [])


@pytest.mark.filterwarnings("ignore:.*is not a valid FinishReason")
@each(*[(provider, "moon_phase") for provider in wire.MODEL_PROVIDERS])
def test_an_unknown_reason_is_cut_off_and_logged_by_name(
    agent, chat, ran, stop, caplog
):
    agent.play(calls(START, stop=stop), DONE | {"stop": stop})
    result = agent.run(chat)
    assert (result.stop_reason, codes(result), ran) == (
        "cut_off",
        ["truncated_call"],
        [],
    )
    assert "'moon_phase' is not known" in caplog.text


@ways("openai-chat")
def test_a_reply_that_used_all_its_tokens_is_cut_off_whatever_it_says(agent, chat):
    agent.play(calls(echo(12)), DONE)
    assert codes(agent.run(chat, max_tokens=2)) == ["truncated_call"]
    assert codes(agent.run(chat, max_tokens=3)) == [None]


@ways("bedrock")
def test_a_bedrock_answer_may_sit_in_citations(agent, chat):
    def cited(text):
        return {
            "citationsContent": {
                "content": [{"text": text}],
                "citations": [{"title": "t"}],
            }
        }

    blocks = [cited("It shipped."), {"text": " "}, cited("It is late.")]
    agent.play({"edit": lambda r: r["output"]["message"]["content"].extend(blocks)})
    result = agent.run(chat)
    assert result.answer == "It shipped. It is late."
    assert result.messages[-1]["content"][1:] == [blocks[0], blocks[2]]


@ways("anthropic", "openai-responses", "openai-chat", forms=("run_agent", "arun_agent"))
def test_an_error_sent_with_status_200_keeps_its_message(agent, chat):
    def script(answers):
        raise RefusalError(200, {"error": {"message": "Out of credit."}})

    agent.script(script)
    with pytest.raises(ValueError, match="Out of credit") as raised:
        agent.run(chat)
    assert len(raised.value.messages) == 1


@ways("openai-responses")
def test_a_failed_response_raises_with_its_message(agent, chat, ran):
    error = {"code": "server_error", "message": "It broke."}
    agent.play(
        calls(START, stop="failed", edit=lambda reply: reply.update(error=error))
    )
    with pytest.raises(ValueError, match="It broke"):
        agent.run(chat)
    assert ran == []


@pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)
def test_respond_keeps_the_message_of_an_error_body(chat, provider):
    said = {"message": "Out of credit."}
    for body in ({"error": said}, {"error": "Out of credit."}, said):
        with pytest.raises(ValueError, match="Out of credit"):
            chat.respond(provider, body)


@ways("openai-chat")
def test_an_empty_prompt_is_still_a_message(agent, chat):
    assert agent.run(chat, "").messages[0] == {"role": "user", "content": ""}
