"""Catalogues, manifests and the dumps of frameworks."""

import json
import shutil

import pytest

from tests.importing.test_import import read, run_import
from tests.support import SHARED

HEAD = {"name": "weather", "description": "Forecast."}
CITY = {"type": "string", "description": "Where."}
DAYS = {"type": "array", "items": {"type": "integer"}}
SCHEMA = {
    "type": "object",
    "properties": {"city": CITY, "days": DAYS},
    "required": ["city"],
}
TOOL = HEAD | {"inputSchema": SCHEMA}
CALL = {
    "type": "function",
    "function": {"name": "weather", "arguments": '{"city": "A"}'},
}
UNSET = {"format_": "", "enum": [], "max_items": "0", "minimum": 0.0, "maximum": 0.0}
NULLS = {"any_of": None, "default": None, "example": None, "nullable": None}

SHAPES = {
    "docker": [
        HEAD
        | {
            "arguments": [
                {"name": "city", "type": "string", "desc": "Where."},
                {"name": "days", **DAYS, "optional": True},
            ]
        }
    ],
    "bedrock agent": {
        "actionGroupName": "sky",
        "functionSchema": {
            "functions": [
                HEAD | {"parameters": {"city": CITY | {"required": True}, "days": DAYS}}
            ]
        },
    },
    "cohere": HEAD
    | {
        "parameter_definitions": {
            "city": CITY | {"type": "str", "required": True},
            "days": {"type": "List[int]", "required": False},
        }
    },
    "optional in the type": [
        HEAD | {"parameters": {"city": CITY, "days": "int[], optional"}}
    ],
    "two lists": {
        "tool_name": "sky",
        "api_list": [
            HEAD
            | {
                "required_parameters": [CITY | {"name": "city", "type": "STRING"}],
                "optional_parameters": [{"name": "days", **DAYS}],
            }
        ],
    },
    "a second list for the optional ones": [
        HEAD
        | {
            "parameters": [CITY | {"name": "city"}],
            "optional_parameters": [{"name": "days", **DAYS}],
        }
    ],
    "an optional one in the first list": [
        HEAD
        | {
            "parameters": {"city": CITY, "days": DAYS | {"required": False}},
            "optional_parameters": [],
        }
    ],
    "required beside the schema": [
        HEAD
        | {
            "parameters": {"type": "object", "properties": SCHEMA["properties"]},
            "required": ["city"],
        }
    ],
    "schema beside the function": [
        {"type": "function", "function": HEAD, "parameters": SCHEMA}
    ],
    "a schema in each parameter": [
        {
            "Name": "weather",
            "Description": "Forecast.",
            "Parameters": [
                {"Name": "city", "IsRequired": True, "Schema": CITY},
                {"Name": "days", "IsRequired": False, "Schema": DAYS},
            ],
        }
    ],
    "titled schema": {"title": "weather", "description": "Forecast.", **SCHEMA},
    "args_schema": [HEAD | {"args_schema": SCHEMA, "args": {"city": CITY}}],
    "schema as text": [HEAD | {"inputSchema": {"json": json.dumps(SCHEMA)}}],
    "tools as text": [{"query": "Rain?", "tools": json.dumps([TOOL])}],
    "map by name": {
        "tools": {
            "weather": {
                "description": "Forecast.",
                "inputSchema": {"jsonSchema": SCHEMA},
            }
        }
    },
    "unknown wrapper": {"name": "sky", "data": {"items": [{"spec": TOOL}]}},
    "map of servers": {
        "sky": [HEAD | {"args": {"city": CITY, "days": DAYS | {"optional": True}}}]
    },
    "beside capabilities": {
        "capabilities": {"tools": {"listChanged": True}},
        "tools": [TOOL],
    },
    "list of servers": [{"name": "sky", "description": "A server.", "tools": [TOOL]}],
    "tool within a tool": [
        {"name": "weather", "json_schema": HEAD | {"parameters": SCHEMA}}
    ],
    "package.json": {
        "name": "sky-extension",
        "description": "An extension.",
        "contributes": {
            "commands": [{"command": "sky.show", "title": "Show"}],
            "languageModelTools": [
                {
                    "name": "weather",
                    "modelDescription": "Forecast.",
                    "inputSchema": SCHEMA,
                }
            ],
        },
    },
    "beside calls and prompts": {
        "messages": [{"role": "assistant", "tool_calls": [CALL]}],
        "tool_choice": {"type": "function", "function": {"name": "weather"}},
        "prompts": [{"name": "brief", "arguments": [{"name": "topic"}]}],
        "tools": [TOOL],
    },
    "protobuf with zeros": [
        HEAD
        | {
            "parameters": {
                "type_": 6,
                "properties": {
                    "city": {"type_": 1, "description": "Where.", **UNSET},
                    "days": {"type_": 5, "items": {"type_": 3, **UNSET}, **UNSET},
                },
                "required": ["city"],
            }
        }
    ],
    "pydantic with nulls": [
        HEAD
        | {
            "parameters": SCHEMA
            | NULLS
            | {"properties": {"city": CITY | NULLS, "days": DAYS}}
        }
    ],
}


def rules(findings):
    return [(finding["level"], finding["rule"]) for finding in findings]


def with_properties(**properties):
    return [HEAD | {"inputSchema": {"type": "object", "properties": properties}}]


@pytest.mark.parametrize("source", SHAPES.values(), ids=SHAPES)
def test_every_shape_gives_the_same_contract(project, source):
    assert run_import(project, source) == []
    assert read(project) == HEAD | {"effect": "destructive", "input_schema": SCHEMA}
    assert len([*project.specs.glob("*.yaml")]) == 1


def test_parameters_may_be_called_like_keywords(project):
    args = {name: CITY for name in ("type", "properties", "required", "tools")}
    args["items"] = DAYS | {"default": []}
    assert run_import(project, [HEAD | {"args": args}]) == []
    assert read(project)["input_schema"] == {
        "type": "object",
        "properties": args,
        "required": ["type", "properties", "required", "tools"],
    }


@pytest.mark.parametrize(
    "rest",
    [
        {"args_schema": "<class 'Weather'>"},
        {"arguments": {"city": "Oslo"}},
        {"parameters": ["city"]},
        {"definition": {"inputSchema": SCHEMA}},
        {"inputSchema": '{"type": "object", "prop'},
        {"inputSchema": {"type": "object", "def": {"shape": {"city": {}}}}},
        {"inputSchema": {"type": "object", "fields": [{"name": "city"}]}},
        {"type": "function", "query_params": [{"name": "city"}]},
        {"parameters": {}, "query_params": [CITY | {"name": "city"}]},
        {"inputSchema": SCHEMA, "templateParameters": [CITY | {"name": "table"}]},
        {"parameters": [], "requestBody": {"content": {"a/b": {"schema": SCHEMA}}}},
        {"inputSchema": {"type": "string"}},
        {"inputSchema": {}, "variables": {"city": CITY}},
        {"parameters": {}, "options": [CITY | {"name": "city"}]},
        {"parameters": SCHEMA, "optional_parameters": [CITY | {"name": "land"}]},
    ],
)
def test_parameters_that_cannot_be_read_are_never_taken_for_none(project, rest):
    [finding] = run_import(project, [HEAD | rest])
    assert (finding["rule"], finding["tool"]) == ("unreadable-parameters", "weather")
    assert not [*project.specs.iterdir()]


def test_a_tool_without_a_schema_takes_any_arguments(project):
    [finding] = run_import(project, {"name": "sky", "tools": [HEAD]})
    assert rules([finding]) == [("warning", "no-schema")]
    assert "--stdio" in finding["hint"]
    package = project.build()
    assert package.to_json(package.validate("weather", {"city": 1})) == {"city": 1}


def test_parameters_are_optional_if_the_source_does_not_say(project):
    parameters = {"city": CITY, "days": DAYS | {"required": False}}
    [finding] = run_import(project, [HEAD | {"parameters": parameters}])
    assert "does not say which parameters are required" in finding["message"]
    assert "required" not in read(project)["input_schema"]


def test_a_providers_function_without_parameters_has_none(project):
    assert run_import(project, [{"type": "function", "function": HEAD}]) == []
    assert read(project)["input_schema"] == {"type": "object", "properties": {}}


@pytest.mark.parametrize(
    "source",
    [
        HEAD | {"version": "1.0.0", "scripts": {"test": "jest"}},
        {"name": "sky", "config": {"description": "Keys.", "parameters": SCHEMA}},
        {
            "paths": {
                "/": {"get": {"summary": "A.", "parameters": [CITY | {"name": "q"}]}}
            }
        },
        {"type": "object", "properties": {"tools": {"type": "array", "items": CITY}}},
        {"mcpServers": {"sky": {"command": "npx", "args": ["sky"]}}},
        [{"messages": [{"role": "assistant", "tool_calls": [CALL]}]}],
    ],
)
def test_no_tool_is_invented(project, source):
    assert rules(run_import(project, source)) == [("error", "no-tools")]


def test_hints_may_be_in_snake_case(project):
    run_import(project, [TOOL | {"annotations": {"read_only_hint": True}}])
    assert read(project)["effect"] == "read"


@pytest.mark.parametrize("name", ["log.jsonl", "log.json"])
def test_json_lines(project, name):
    record = json.dumps({"tools": [TOOL]})
    odd = json.dumps({"tools": [{"type": "web_search"}]})
    (project.root / name).write_text(f"{record}\n\n{odd}\n{record}\n{odd}\n")
    [skipped] = project.findings("import", name)
    assert (skipped["tool"], skipped["line"]) == ("web_search", 3)
    assert read(project)["input_schema"] == SCHEMA

    (project.root / name).write_text(f"{record}\n{record[:-1]}\n")
    [broken] = project.findings("import", name)
    assert (broken["line"], "JSON Lines" in broken["hint"]) == (2, True)


def test_a_reference_is_mended_if_it_has_one_possible_target(project):
    source = {
        "tools": with_properties(
            a={"$ref": "#/definitions/City"},
            b={"$ref": "#/components/schemas/Days"},
            c={"$defs": {"City": CITY}},
        ),
        "components": {
            "schemas": {
                "Days": {"items": {"$ref": "#/components/schemas/Day"}},
                "Day": {"type": "integer"},
            }
        },
    }
    assert {*rules(run_import(project, source))} == {("warning", "mended")}
    rejection = project.build().validate("weather", {"a": [], "b": ["x"]})
    assert [problem.path for problem in rejection.problems] == ["/a", "/b/0"]


def test_a_reference_with_two_possible_targets_is_not(project):
    source = with_properties(
        a={"$ref": "#/$defs/X"}, b={"$defs": {"X": CITY}}, c={"$defs": {"X": DAYS}}
    )
    assert rules(run_import(project, source)) == [("error", "bad-ref")]


@pytest.mark.parametrize(
    ("written", "loosened"),
    [
        ({"items": {"$ref": "#/$defs/Gone"}}, {"items": {}}),
        ({"items": {"type": "Parcel"}}, {"items": {}}),
        ({"oneOf": [{"$ref": "#/$defs/Gone"}, CITY]}, None),
        ("The forecast.", None),
    ],
)
def test_a_faulty_output_schema_is_loosened(project, written, loosened):
    findings = run_import(project, [TOOL | {"outputSchema": written}])
    assert rules(findings) == [("warning", "mended")]
    assert read(project).get("output_schema") == loosened


def test_warnings_that_repeat_are_grouped(project):
    properties = {
        f"p{n}": {"x-order": n, "type": "integer", "default": f"d{n}"}
        for n in range(30)
    }
    [tool] = with_properties(**properties)
    findings = run_import(project, [tool | {"name": name} for name in "abc"])
    messages = [finding["message"] for finding in findings]
    assert len(messages) == 6
    assert messages[0].startswith("`a`: `x-order` is not a keyword")
    assert messages[0].endswith("(and 89 more places like it, in `a`, `b`, `c`)")
    assert "77 more places" in messages[-1]


@pytest.mark.full
@pytest.mark.parametrize(
    "calls",
    sorted(SHARED.glob("import-cases/*/calls.json")),
    ids=lambda p: p.parent.name,
)
def test_the_collected_cases(project, calls):
    source = shutil.copy(next(calls.parent.glob("source.*")), project.root)
    assert project.errors("import", source) == []
    package = project.build()
    for tool, arguments, verdict in json.loads(calls.read_bytes()):
        checked = package.validate(tool, arguments)
        assert isinstance(checked, package.Rejection) == (verdict == "reject")
