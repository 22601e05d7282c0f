import json

import pytest


@pytest.mark.parametrize(
    ("sent", "code", "path", "advice"),
    [
        ({"count": 0}, "out_of_range", "/count", "at least 1, at most 50"),
        ({"big": 2.0**53}, "wrong_type", "/big", "in full"),
        ({"code": "NL\n"}, "pattern_mismatch", "/code", '"NL"'),
        ({"short": "long"}, "wrong_length", "/short", "at most 3 characters"),
        ({"colour": "green"}, "not_in_enum", "/colour", '"red", "Blue"'),
        ({"zone": "zone-177-nroth"}, "not_in_enum", "/zone", '"zone-177-north"'),
        ({"at": "2030-01-31T09:30:00"}, "bad_format", "/at", "2030-01-31T09:30:00Z"),
        ({"at": "2016-12-31T23:59:60Z"}, "bad_format", "/at", "date-time"),
        ({"mail": "Name <name@example.com>"}, "bad_format", "/mail", "email"),
        ({"day": "0000-01-01"}, "bad_format", "/day", "date"),
        ({"unique": [1, 1.0]}, "constraint_failed", "/unique", "no repeated items"),
        ({"colur": "red"}, "unknown_argument", "/colur", "Did you mean `colour`?"),
        ({"a/b~": 1}, "unknown_argument", "/a~1b~0", "Leave this key out"),
        ({"box": {}}, "missing_argument", "/box/grams", "an integer"),
        ({"open": {"other": 1}}, "wrong_type", "/open/other", "a string"),
        (
            {"nullableNumbers": [1, "x"]},
            "wrong_type",
            "/nullableNumbers/1",
            "an integer",
        ),
        (
            {"move": {"op": "turn", "degrees": "x"}},
            "wrong_type",
            "/move/degrees",
            "an integer",
        ),
        (
            {"move": {"op": "say", "words": "", "degrees": 1}},
            "unknown_argument",
            "/move/degrees",
            "`words`",
        ),
        ({"move": {"op": "jump"}}, "not_in_enum", "/move/op", '"turn", "say"'),
        ({"move": {}}, "missing_argument", "/move/op", '"turn", "say"'),
        (
            {"place": {}},
            "no_matching_variant",
            "/place",
            "`lat` or an object with `town`",
        ),
        ({"place": {"lat": 1, "alt": 2}}, "unknown_argument", "/place/alt", "`lat`"),
        (
            {"payment": {"method": "card"}},
            "missing_argument",
            "/payment/digits",
            "an integer",
        ),
        (
            {"payment": {"method": "cash", "digits": 1}},
            "unknown_argument",
            "/payment/digits",
            "`method`",
        ),
    ],
)
def test_a_rejection_names_the_place_and_what_would_do(kit, sent, code, path, advice):
    for form in (sent, json.dumps(sent)):
        rejection = kit.validate("tool", form)
        assert (rejection.code, rejection.path) == (code, path)
        assert advice in rejection.hint


def test_all_problems_come_together_in_the_text(kit):
    error = json.loads(
        kit.validate("needy", {"staton": "SECRET", "limit": "SECRET"}).text
    )["error"]
    assert [*error] == ["code", "message", "hint", "retryable", "problems"]
    assert [(p["path"], p["code"]) for p in error["problems"]] == [
        ("/staton", "unknown_argument"),
        ("/limit", "wrong_type"),
        ("/station", "missing_argument"),
    ]
    assert "SECRET" not in json.dumps(error)


def test_unknown_keys_leave_room_for_other_problems(kit):
    rejection = kit.validate("needy", {"x" * 5000 + str(n): 1 for n in range(50)})
    assert [p.code for p in rejection.problems] == ["unknown_argument"] * 9 + [
        "missing_argument"
    ]
    assert len(rejection.text) <= 2000
    assert json.loads(rejection.text)["error"]["problems"]


@pytest.mark.parametrize(
    "name", ["neddy", "", None, ["needy"], "\ud800" * 10**6], ids=range(5)
)
def test_an_unknown_tool_is_a_rejection(kit, name):
    rejection = kit.validate(name, {})
    assert rejection.code == "unknown_tool"
    assert "`needy`" in rejection.text


def test_without_closing_unknown_keys_are_kept(kit):
    sent = {"stranger": [1], "box": {"grams": 1, "tags": [], "more": None}}
    assert kit.to_json(kit.validate("unclosed", sent)) == sent
