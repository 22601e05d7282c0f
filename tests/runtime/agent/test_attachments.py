"""Attachments on their way through the loop and each provider's real client."""

import json

import pytest

from tests.files import DOCUMENT, IMAGE, PDF, PNG, TABLE, attaching, encoded
from tests.runtime.agent.driving import DONE, calls, echo, erase, ways

WITH_FILES = ("bedrock", "gemini", "anthropic", "openai-responses")


def last_request(agent):
    """As text. Google's SDK writes base64 in its URL-safe form."""
    return json.dumps(agent.model.requests[-1]).translate(str.maketrans("-_", "+/"))


@ways(*WITH_FILES, quick=2)
def test_a_paused_run_and_a_replayed_answer_keep_theirs(agent, toolbox):
    long = attaching(DOCUMENT, result="x" * 100_001)
    chat = toolbox(echo=attaching(IMAGE), erase=long).conversation()
    agent.play(calls(echo(1), erase(1)), DONE)
    paused = agent.run(chat, pause=True)
    approved = {paused.pending[0].call_id: True}

    deliveries = []
    for _ in range(2):
        result = agent.resume(chat, paused, approved)
        (outcome,) = result.outcomes
        assert outcome.truncated
        assert last_request(agent).count(encoded(PNG)) == 1
        assert last_request(agent).count(encoded(PDF)) == 1
        deliveries.append((result.messages, outcome.attachments))

    assert deliveries[0] == deliveries[1]
    assert chat.toolbox.stats()["erase"].calls == 1


@ways("gemini", forms=("run_agent",))
def test_an_older_gemini_is_told_in_place_of_being_sent_one(agent, toolbox):
    agent.play(calls(echo(1)), DONE)
    agent.run(toolbox(echo=attaching(IMAGE)).conversation(), model="gemini-2.5-flash")
    assert encoded(PNG) not in last_request(agent)
    assert "Left out" in agent.model.answers[0][0].text


def bedrock_blocks(agent):
    messages = agent.model.requests[-1]["messages"]
    results = [b["toolResult"] for m in messages[2::2] for b in m["content"]]
    return [block for result in results for block in result["content"][1:]]


@ways("bedrock", forms=("run_agent",))
@pytest.mark.parametrize(
    ("model", "kinds"),
    [
        ("us.anthropic.claude-sonnet-4-5", ["image", "document", "document"]),
        ("us.amazon.nova-pro-v1:0", ["image", "text", "document"]),
        ("us.mistral.pixtral-large-2502-v1:0", ["text", "document", "document"]),
        ("qwen.qwen3-vl-235b-a22b", ["text", "text", "text"]),
    ],
)
def test_each_model_on_bedrock_gets_what_it_takes(agent, toolbox, model, kinds):
    agent.play(calls(echo(1)), DONE)
    agent.run(
        toolbox(echo=attaching(IMAGE, DOCUMENT, TABLE)).conversation(), model=model
    )
    assert [kind for block in bedrock_blocks(agent) for kind in block] == kinds


@ways("bedrock", forms=("run_agent",))
def test_bedrock_gets_the_latest_five_documents_of_a_run(agent, toolbox):
    agent.play(calls(echo(1), echo(2)), calls(echo(3)), DONE)
    chat = toolbox(echo=attaching(DOCUMENT, DOCUMENT)).conversation()

    result = agent.run(chat)

    oldest, *latest = bedrock_blocks(agent)
    assert "only the latest 5 documents: Q3 report" in oldest["text"]
    assert len({block["document"]["name"] for block in latest}) == 5
    assert "document" in result.messages[2]["content"][0]["toolResult"]["content"][1]
