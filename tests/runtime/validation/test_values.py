import json
from datetime import UTC, date, datetime
from uuid import UUID

import pytest

from tests.oracles import assert_clean_code
from tests.support import contract


def test_formats_become_python_values(kit):
    uuid = "123E4567-E89B-42D3-A456-426614174000"
    args = kit.validate(
        "tool", {"at": "2030-01-31t09:30:00.9999999z", "day": "2030-01-31", "id": uuid}
    )
    assert args.at == datetime(2030, 1, 31, 9, 30, 0, 999999, UTC)
    assert (args.day, args.id) == (date(2030, 1, 31), UUID(uuid))


def test_numbers_keep_their_exact_value(kit):
    args = kit.validate("tool", '{"big": 9007199254740993, "ratio": 9007199254740993}')
    assert repr((args.big, args.ratio)) == "(9007199254740993, 9007199254740993)"


def test_null_and_absent_stay_apart_where_null_is_allowed(kit):
    assert kit.validate("tool", {}).maybe is kit.UNSET
    assert kit.validate("tool", {"maybe": None}).maybe is None
    assert kit.validate("tool", {}).text is None


def test_a_tagged_union_is_a_class_with_a_readable_tag(kit):
    move = kit.validate("tool", {"move": {"op": "turn", "degrees": 90}}).move
    assert (type(move).__name__, move.op, move.degrees) == ("ToolMoveTurn", "turn", 90)


def test_extras_stand_beside_the_typed_fields(kit):
    held = kit.validate("tool", {"open": {"known": 1, "other": "x"}}).open
    assert (held.known, held.additional_properties) == (1, {"other": "x"})


def test_arguments_share_nothing_with_the_caller_or_each_other(kit):
    sent = {"box": {"grams": 1}, "free": {"list": []}}
    first = kit.validate("tool", sent)
    first.box.tags.append("changed")
    first.free["list"].append("changed")
    assert sent == {"box": {"grams": 1}, "free": {"list": []}}
    assert kit.validate("tool", sent).box.tags == ["new"]
    with pytest.raises(AttributeError):
        first.text = "frozen"


def test_limits_are_the_same_for_text_and_dicts(kit):
    def nested(levels):
        return {"free": json.loads("[" * (levels - 1) + "]" * (levels - 1))}

    longest = 8 * 2**20 - len('{"text":""}')
    for tool, within, past in [
        ("tool", nested(64), nested(65)),
        ("tool", {"text": "a" * longest}, {"text": "a" * (longest + 1)}),
        ("plain", {"text": "a" * longest}, {"text": "é" * (longest // 2 + 1)}),
    ]:
        for form in (
            lambda call: call,
            lambda call: json.dumps(call, separators=",:", ensure_ascii=False),
        ):
            assert kit.to_json(kit.validate(tool, form(within))) == within
            assert kit.validate(tool, form(past)).code == "too_large"


def test_nested_unions_do_not_take_exponential_time(kit):
    tree = {"leaf": "x"}
    for _ in range(55):
        tree = {"leaf": "1", "child": tree}
    assert kit.validate("tool", {"tree": tree}).code == "no_matching_variant"


AWKWARD_KEYS = [
    *(
        "from",
        "class",
        "self",
        "None",
        "str",
        "list",
        "dict",
        "int",
        "date",
        "field",
        "msgspec",
    ),
    *(
        "itemId",
        "item_id",
        "item-id",
        "_id",
        "__init__",
        "2fa",
        "",
        " ",
        "名前",
        "ﬁle",
        "file",
    ),
    *(
        'q"uote',
        "back\\slash",
        "new\nline",
        "additional_properties",
        "UNSET",
        "Model",
        "str_aliased",
    ),
]


@pytest.mark.full
def test_any_key_gets_an_attribute_of_its_own(project):
    properties = {key: {"type": "string"} for key in AWKWARD_KEYS} | {
        "days": {
            "type": "array",
            "items": {"type": "string", "format": "date"},
            "default": ["2030-01-31"],
        },
        "empty": {"type": "array", "default": []},
        "counts": {
            "type": "object",
            "additionalProperties": {"type": "integer"},
            "default": {},
        },
    }
    package = project.build(
        contract("closed", properties),
        contract("open", properties, close_objects=False),
    )
    sent = {key: f"value {number}" for number, key in enumerate(AWKWARD_KEYS)}
    for tool in ("closed", "open"):
        args = package.validate(tool, sent)
        assert package.to_json(args) == sent | {
            "days": ["2030-01-31"],
            "empty": [],
            "counts": {},
        }
        assert (args.from_, args.item_id, args.list) == (
            sent["from"],
            sent["item_id"],
            sent["list"],
        )
        assert package.validate(tool, {}) == type(args)()
    assert_clean_code(project.out)


def test_a_shared_definition_is_one_class(project):
    point = {"type": "object", "properties": {"x": {"type": "integer", "default": 0}}}
    project.write("_types.yaml", json.dumps({"$defs": {"Point": point}}))
    ref = {"$ref": "_types.yaml#/$defs/Point"}
    package = project.build(
        contract("one", {"at": ref | {"description": "Where.", "default": {}}}),
        contract(
            "two",
            {"path": {"type": "array", "items": {"anyOf": [ref, {"type": "null"}]}}},
        ),
    )
    assert package.validate("one", {}).at == package.Point(x=0)
    assert package.validate("two", {"path": [{"x": 1}, None]}).path == [
        package.Point(x=1),
        None,
    ]


def test_two_spellings_of_one_uuid_are_not_unique(project):
    package = project.build(
        contract(
            "tool",
            {
                "ids": {
                    "type": "array",
                    "uniqueItems": True,
                    "items": {"type": "string", "format": "uuid"},
                }
            },
        )
    )
    uuid = "123e4567-e89b-42d3-a456-426614174000"
    assert package.validate("tool", {"ids": [uuid.upper()]}).ids == [UUID(uuid)]
    assert (
        package.validate("tool", {"ids": [uuid, uuid.upper()]}).code
        == "constraint_failed"
    )
