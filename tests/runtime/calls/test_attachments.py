"""`ctx.attach`, as far as the outcome."""

import json

import pytest

from tests.files import IMAGE, PNG, attaching, encoded
from tests.runtime.providers import wire


def fields(outcome):
    return [(each.data, each.media_type, each.name) for each in outcome.attachments]


def test_attachments_stand_beside_the_result(box, call, flavour):
    handler = attaching(
        (bytearray(PNG), "Image/PNG"), ("é,1", "text/csv; charset=utf-8", "rows.csv")
    )
    chat = box(echo=flavour(handler)).conversation()

    outcome = call(chat, "echo", {})

    assert (outcome.value, outcome.text) == ("done", "done")
    assert fields(outcome) == [
        (PNG, "image/png", None),
        ("é,1".encode(), "text/csv", "rows.csv"),
    ]
    assert "PNG" not in repr(outcome)
    assert call(chat, "peek", {}).attachments == ()


def test_a_call_that_fails_has_no_attachments(box):
    chat = box(peek=attaching((PNG, "image/png"), result={"id": 7})).conversation()
    outcome = chat.call("peek")
    assert (outcome.code, outcome.attachments) == ("invalid_result", ())


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ((7, "image/png"), "`data` takes bytes or a str, not a int"),
        ((PNG, "png"), "`media_type` takes a type such as 'image/png', not 'png'"),
        ((PNG, "image/png\nx"), "`media_type` takes"),
        ((PNG, "image/png", 7), "`name` takes a str"),
    ],
)
def test_a_slip_in_attaching_is_named(box, file, cause):
    outcome = box(echo=attaching(file)).conversation().call("echo")
    assert outcome.code == "internal_error"
    assert cause in str(outcome.exception)


def test_what_passes_the_limit_of_a_call_is_left_out_and_named(box, caplog):
    large = bytes(11 * 2**20), "video/mp4"
    handler = attaching(large, (*large, "second.mp4"), IMAGE, result={"id": 7})

    outcome = box(echo=handler).conversation().call("echo")

    assert [each.name for each in outcome.attachments] == [None, "chart.png"]
    result, notice = json.loads(outcome.text).values()
    assert result == {"id": 7}
    assert "second.mp4 (video/mp4, 11,534,336 bytes)" in notice
    assert notice in caplog.text


def test_a_call_has_at_most_a_hundred(box):
    outcome = box(echo=attaching(*[IMAGE] * 101)).conversation().call("echo")
    assert len(outcome.attachments) == 100
    assert "Left out" in outcome.text


def test_a_call_log_holds_no_attachment(box, tools, tmp_path):
    log = tools.CallLog(tmp_path / "log", values=True)
    chat = box(echo=attaching(("SECRET", "text/plain")), observers=[log]).conversation()
    chat.call("echo")
    line = (tmp_path / "log").read_text()
    assert json.loads(line)["result"] == "done"
    assert not any(form in line for form in ("SECRET", encoded(b"SECRET")))


def test_the_default_store_replays_the_largest_and_keeps_smaller_answers(box):
    def erase(args, ctx):
        return attaching((bytes(args.n), "application/pdf"))(args, ctx)

    chat, states, sizes = (
        box(erase=erase).conversation(),
        [],
        (1, 1_499_800, 20 * 2**20),
    )
    for size in sizes:
        reply = wire.reply("anthropic", [("erase", {"n": size})])
        states.append(chat.step("anthropic", reply, pause=True).run().state)

    def deliver(state):
        (outcome,) = chat.resume_step(state).run({"call_0_0": True}).outcomes
        return [len(each.data) for each in outcome.attachments]

    assert [*map(deliver, states * 2)] == [[size] for size in sizes * 2]
    assert chat.toolbox.stats()["erase"].calls == 3
