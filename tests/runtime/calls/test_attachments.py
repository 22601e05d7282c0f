"""`ctx.attach`, as far as the outcome."""

import pytest

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))


def attaching(*files, result="done"):
    def handler(args, ctx):
        for file in files:
            ctx.attach(*file)
        return result

    return handler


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
