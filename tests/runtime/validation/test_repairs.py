import json

import pytest

from tests.oracles import same_json


@pytest.mark.parametrize(
    ("sent", "normalized", "kinds"),
    [
        ({"count": "3"}, {"count": 3}, ["parsed_string"]),
        ({"count": "3.0"}, {"count": 3}, ["parsed_string"]),
        ({"ratio": "0.75"}, {"ratio": 0.75}, ["parsed_string"]),
        ({"flag": "FALSE"}, {"flag": False}, ["parsed_string"]),
        ({"maybe": "null"}, {"maybe": None}, ["parsed_string"]),
        ({"numbers": '[1, "2"]'}, {"numbers": [1, 2]}, ["parsed_string"] * 2),
        (
            {"box": '{"grams": 1}'},
            {"box": {"grams": 1, "tags": ["new"]}},
            ["parsed_string"],
        ),
        ({"colour": "BLUE"}, {"colour": "Blue"}, ["enum_case"]),
        ({"text": None}, {}, ["null_as_absent"]),
        (
            {"move": {"op": "Say", "words": "1"}},
            {"move": {"op": "say", "words": "1"}},
            ["enum_case"],
        ),
        ({"place": {"lat": "5"}}, {"place": {"lat": 5}}, ["parsed_string"]),
        (
            {"payment": {"method": "CARD", "digits": 1}},
            {"payment": {"method": "card", "digits": 1}},
            ["enum_case"],
        ),
        (json.dumps('{"count": 1}'), {"count": 1}, ["parsed_string"]),
        *((empty, {}, ["empty_arguments"]) for empty in ("", " \n", "null", None, b"")),
        ({"count": 5.0}, {"count": 5}, []),
        (
            {"text": "null", "free": "{}", "ratio": 2},
            {"text": "null", "free": "{}", "ratio": 2},
            [],
        ),
    ],
)
def test_one_lossless_reading_is_taken_and_recorded(kit, sent, normalized, kinds):
    args, repairs = kit.CATALOG.tool("tool").examine(sent)
    assert same_json(kit.to_json(args), normalized)
    assert [repair.kind for repair in repairs] == kinds


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        *(
            ({"count": v}, "wrong_type")
            for v in (True, "0042", "", " 3", "3 ", "+3", "3.5", "None", "null", [3])
        ),
        ({"count": "1.00000000000000000001"}, "wrong_type"),
        ({"count": "51"}, "out_of_range"),
        ({"ratio": "NaN"}, "wrong_type"),
        ({"ratio": "1e999"}, "wrong_type"),
        ({"flag": 1}, "wrong_type"),
        ({"flag": "yes"}, "wrong_type"),
        ({"text": 5}, "wrong_type"),
        ({"numbers": 1}, "wrong_type"),
        ({"numbers": "[1, 2"}, "wrong_type"),
        ({"numbers": [None]}, "wrong_type"),
        ({"box": '{"grams": 1, "grams": 2}'}, "wrong_type"),
        ({"twins": "Ab"}, "not_in_enum"),
        ({"Count": 1}, "unknown_argument"),
        ({"stranger": None}, "unknown_argument"),
        ({"arguments": {"count": 1}}, "unknown_argument"),
        *(
            (text, "malformed_json")
            for text in ('{"count": 1', "{}{}", "```json\n{}\n```", '{"ratio": NaN}')
        ),
        ('{"count": 1, "count": 1}', "malformed_json"),
        ('{"text": "\\ud800"}', "malformed_json"),
        (b'{"text": "\xff"}', "malformed_json"),
        ({"free": {1, 2}}, "malformed_json"),
        *((text, "not_an_object") for text in ("[]", "1", '"words"', "true")),
    ],
)
def test_anything_else_is_rejected(kit, sent, code):
    assert kit.validate("tool", sent).code == code


def test_without_repair_only_what_providers_cause_is_mended(kit):
    assert kit.validate("unrepaired", {"count": "3"}).code == "wrong_type"
    assert kit.validate("unrepaired", {"colour": "RED"}).code == "not_in_enum"
    assert kit.to_json(kit.validate("unrepaired", {"count": None})) == {}
    assert kit.to_json(kit.validate("unrepaired", "")) == {}
