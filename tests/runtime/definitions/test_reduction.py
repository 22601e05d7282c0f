"""Every rule reaches Ollama's models in words. tests/test_real_model.py asks the server."""

import json

import pytest

from tests.runtime.definitions import rules
from tests.runtime.definitions.round_trip import Recorder
from tests.support import Project, contract

SHORT = {"type": "string", "maxLength": 9}
LINK = {
    "type": "object",
    "required": ["label"],
    "properties": {"label": SHORT, "next": {"$ref": "#/$defs/Link"}},
}
#: A property's schema, and all that Ollama is sent for it.
CASES = {
    "bounds": (
        {"type": "integer", "minimum": 1, "multipleOf": 5, "default": 10},
        {"type": "integer", "description": "(at least 1; a multiple of 5; default 10)"},
    ),
    "huge_enum": (
        {"enum": [2**53 + 1]},
        {"type": "integer", "description": "(one of 9007199254740993)"},
    ),
    "items": (
        {"type": "array", "uniqueItems": True, "items": SHORT},
        {
            "type": "array",
            "description": "(no repeated items)",
            "items": {"type": "string", "description": "(at most 9 characters)"},
        },
    ),
    "union": (
        SHORT | {"type": ["string", "null"]},
        {
            "anyOf": [
                {"type": "string", "description": "(at most 9 characters)"},
                {"type": "null"},
            ]
        },
    ),
    "closed": (
        {"type": "object", "description": "A box.", "properties": {"a": {}}},
        {
            "type": "object",
            "description": "A box. No other keys.",
            "properties": {"a": {}},
        },
    ),
    "map": (
        {
            "type": "object",
            "patternProperties": {"^x-": {"enum": ["a", 1]}},
            "additionalProperties": {"type": "array", "items": SHORT},
        },
        {
            "type": "object",
            "description": 'Any key matching the pattern ^x-: [[one of "a"] or [one of 1]]. '
            "Any other key: [array of [string (at most 9 characters)]].",
            "properties": {},
        },
    ),
    "tuple": (
        {"type": "array", "prefixItems": [SHORT], "items": {"type": "boolean"}},
        {
            "type": "array",
            "description": "Item 1: [string (at most 9 characters)]. Any later item: [boolean].",
            "items": {},
        },
    ),
    "recursive": (
        {"$ref": "#/$defs/Link", "description": "The first."},
        {"type": "object", "description": "The first. Has the type `Link`."},
    ),
}


def nested_maps(depth):
    leaf = {"enum": ["a"]}
    return (
        {"type": "object", "additionalProperties": nested_maps(depth - 1)}
        if depth
        else leaf
    )


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    schemas = {
        name: {"properties": {"it": schema}} for name, (schema, _) in CASES.items()
    }
    schemas["recursive"]["$defs"] = {"Link": LINK}
    schemas["deep"] = {"properties": {"it": nested_maps(12)}}
    schemas["root"] = {
        "properties": {"a": SHORT, "b": SHORT},
        "maxProperties": 3,
        "dependentRequired": {"a": ["b"]},
        "additionalProperties": SHORT,
    }
    package = Project(tmp_path_factory.mktemp("reduction")).build(
        *(
            contract(name, input_schema={"type": "object"} | s)
            for name, s in schemas.items()
        )
    )
    definitions = package.Toolbox(Recorder()).definitions("ollama", strict=True)
    for definition in definitions:
        rules.check_definition("ollama", definition)
    return {d["function"]["name"]: d["function"] for d in definitions}


@pytest.mark.parametrize("name", CASES)
def test_a_property_keeps_its_shape_and_says_the_rest(sent, name):
    assert sent[name]["parameters"]["properties"] == {"it": CASES[name][1]}


def test_the_rules_of_the_root_join_the_description(sent):
    assert sent["root"]["description"].split("\n\n") == [
        "Does a thing.",
        "Arguments: (at most 3 keys; `a` needs `b`)",
        "Any other argument: [string (at most 9 characters)].",
    ]


def test_a_recursive_type_is_defined_in_the_description(sent):
    assert sent["recursive"]["description"].endswith(
        "The only argument is `it`.\n\nThe type `Link`: object with required `label` [string "
        "(at most 9 characters)], optional `next` [object. Has the type `Link`.]. No other keys."
    )


def test_nested_maps_take_words_in_proportion(sent):
    text = json.dumps(sent["deep"])
    assert text.count("Any other key") == 12 and len(text) < 700
