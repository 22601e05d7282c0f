"""What real servers refuse in a history. Chat's rules are those of llama.cpp and vLLM."""

import json
import re
from itertools import groupby

from tests.runtime.providers import wire


def check(provider, request, history):
    calls = wire.calls_in(history)
    for call in calls:
        assert call.id or provider == "gemini", "a call has no id"
        arguments = call.arguments
        if provider.startswith("openai"):
            arguments = json.loads(arguments)
        assert isinstance(arguments, dict), "arguments are no object"
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    if provider in ("anthropic", "bedrock"):
        assert len({call.id for call in calls}) == len(calls), "ids must be unique"
    if provider == "bedrock":
        assert all(
            re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", c.name) for c in calls
        ), "a bad name"
        for block in wire.blocks_in(history):
            assert block.get("text", "-").strip(), "a text block is blank"
            has_status = "status" in block.get("toolResult", {})
            assert not (
                has_status and "writer." in request.get("modelId", "")
            ), "status is refused"


def steps(history):
    """Each of the model's turns, and the messages that follow it."""
    found = []
    for is_the_models, messages in groupby(history, wire.is_the_models):
        if is_the_models:
            found.append(([*messages], []))
        elif found:
            found[-1][1].extend(messages)
    return found


def answers_to(provider, turn, following):
    assert wire.SIGNATURE in json.dumps(turn), "the signature is lost"
    if not (ids := [call.id or None for call in wire.calls_in(turn)]):
        return []
    # What the user says next may follow the answers.
    answering = [m for n, m in enumerate(following) if not n or m.get("role") != "user"]
    answers = wire.answers_in(provider, answering) if answering else []
    assert [answer.id for answer in answers] == ids, "each call needs its result"
    assert all(isinstance(a.text, str) and a.text for a in answers), "a result is empty"
    return answers
