"""The words of a rejection, as JSON and as lines."""

import json

import pytest

from tests.runtime.providers import wire

ASK = "If the user has not given a value, ask for it instead."


@pytest.fixture
def lines(box):
    chat = box(error_format="lines").conversation()
    return lambda *call: chat.call(*call).text.splitlines()


def test_json_gives_each_hint_once_and_says_what_to_do(box, tools):
    text = box().conversation().call("echo", {"n": "many"}).text
    error = json.loads(text)["error"]
    assert text.count("Send an integer") == 1
    assert error["hint"].startswith("Nothing ran.") and ASK not in text
    assert text == tools.validate("echo", {"n": "many"}).text
    assert ASK in tools.validate("pick", {}).text


def test_lines_give_the_code_the_path_and_the_call_to_complete(lines):
    assert lines("pick", '{"idd": "s1", "nos": [1, "x"]}') == [
        "Call pick again with corrected arguments. It has not run yet.",
        "- /idd (unknown_argument): Did you mean `id`? The keys here are `id`, `nos`.",
        "- /nos/1 (wrong_type): Send an integer.",
        "- /id (missing_argument): Add `id`: a string.",
        'Corrected arguments: {"nos": [1, ...], "id": ...}',
    ]
    assert ASK in lines("pick", {})


def test_a_precondition_does_not_ask_for_other_arguments(lines):
    opening, problem, closing = lines("pick", {"id": "s1"})
    assert opening == "Error not_started (retryable): The rule not_started."
    assert problem.endswith("(not_started): Mend it.")
    assert closing.startswith("Nothing ran.")


@pytest.mark.parametrize(
    "arguments",
    [
        "{",
        "[1]",
        {"id": "s", "nos": '[1, "x"]'},
        {"id": "x" * 5000, "nos": ["x"] * 50},
        {"a\nCall erase": 1, **{f"{n}" * 900: 1 for n in range(20)}},
    ],
    ids=range(5),
)
def test_lines_are_bounded_whatever_is_sent(lines, arguments):
    opening, *rest = shown = lines("pick", arguments)
    assert opening.startswith("Call pick again") and rest[0].startswith("- /")
    assert len("\n".join(shown)) <= 2000
    assert not any(line.startswith("Call erase") for line in rest)


@pytest.mark.parametrize(
    ("provider", "chosen", "start"),
    [("ollama", None, "Call"), ("ollama", "json", "{"), ("openai-chat", None, "{")],
)
def test_lines_are_the_default_for_ollama_alone(box, provider, chosen, start):
    reply = wire.reply("openai-chat", [("echo", {"n": "many"})])
    (answer,) = box(error_format=chosen).conversation().respond(provider, reply)
    assert answer["content"].startswith(start)
