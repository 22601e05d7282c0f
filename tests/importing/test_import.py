import json

import pytest

from tests.support import snapshot
from toolgen.sources.documents import Document

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
}
HEAD = {"name": "weather", "description": "Two lines:\nno, 1e3 and 0o7."}
SHOUTED = {
    "type": "OBJECT",
    "properties": {"city": {"type": "STRING"}},
    "required": ["city"],
    "propertyOrdering": ["city"],
}


def run_import(project, source):
    (project.root / "tools.json").write_text(json.dumps(source, indent=1))
    return project.findings("import", "tools.json", "--out", "specs")


def read(project, name="weather.yaml"):
    return Document(name, (project.specs / name).read_text()).value


@pytest.mark.parametrize(
    "source",
    [
        {"tools": [HEAD | {"inputSchema": SCHEMA}]},
        {
            "jsonrpc": "2.0",
            "id": 1,
            "result": {"tools": [HEAD | {"inputSchema": SCHEMA}]},
        },
        [HEAD | {"input_schema": SCHEMA}],
        HEAD | {"input_schema": SCHEMA},
        [
            {
                "type": "function",
                "function": HEAD | {"parameters": SCHEMA, "strict": True},
            }
        ],
        [{"type": "function", **HEAD, "parameters": SCHEMA}],
        [{"functionDeclarations": [HEAD | {"parametersJsonSchema": SCHEMA}]}],
        {"tools": [{"function_declarations": [HEAD | {"parameters": SHOUTED}]}]},
        {
            "toolConfig": {
                "tools": [
                    {"toolSpec": HEAD | {"inputSchema": {"json": SCHEMA}}},
                    {"cachePoint": {}},
                ]
            }
        },
    ],
)
def test_every_envelope_gives_the_same_contract(project, source):
    assert run_import(project, source) == []
    assert read(project) == HEAD | {"effect": "destructive", "input_schema": SCHEMA}
    assert (
        "effect: destructive  # Review" in (project.specs / "weather.yaml").read_text()
    )


@pytest.mark.parametrize(
    ("hints", "effect"),
    [
        ({"readOnlyHint": True}, "read"),
        ({"destructiveHint": False}, "write"),
        ({"readOnlyHint": False}, "destructive"),
    ],
)
def test_the_effect_comes_from_annotations(project, hints, effect):
    run_import(project, [HEAD | {"inputSchema": SCHEMA, "annotations": hints}])
    assert read(project)["effect"] == effect


@pytest.mark.parametrize(
    ("written", "mended"),
    [
        (
            {"type": "string", "nullable": True, "default": None},
            {"type": ["string", "null"], "default": None},
        ),
        (
            {"type": "string", "enum": ["a"], "nullable": True},
            {"type": ["string", "null"], "enum": ["a", None]},
        ),
        ({"minimum": 1, "exclusiveMinimum": True}, {"exclusiveMinimum": 1}),
        ({"type": "string", "default": 1}, {"type": "string"}),
        (
            {"type": "string", "examples": [1, "a", 2]},
            {"type": "string", "examples": ["a"]},
        ),
        ({"type": "string", "example": "no"}, {"type": "string", "examples": ["no"]}),
        (
            {"type": "Int", "visible": True, "maximun": 1},
            {"type": "integer", "maximum": 1},
        ),
        ({"format": "uint8", "minimum": 1}, {"minimum": 1, "maximum": 255}),
        ({"format": "uint64"}, {"minimum": 0}),
        ({"type": "string", "format": "int32"}, {"type": "string"}),
        ({"type": "List[str]"}, {"type": "array", "items": {"type": "string"}}),
        ({"pattern": r"(?i)\A[[:digit:]]x\Z"}, {"pattern": "^[0-9][xX]$"}),
        (
            {"patternProperties": {r"a\Z": {"pattern": r"\Ab"}}},
            {"patternProperties": {"a$": {"pattern": "^b"}}},
        ),
        ({"minimum": "1.5", "require": "yes"}, {"minimum": 1.5}),
        (
            {"anyOf": [{"type": "string"}, {"nullable": True}]},
            {"anyOf": [{"type": "string"}, {"type": "null"}]},
        ),
        ({"type": "array", "items": [{}]}, {"type": "array", "prefixItems": [{}]}),
        (
            {"properties": {"b": {"required": True}}},
            {"properties": {"b": {}}, "required": ["b"]},
        ),
    ],
)
def test_what_has_one_meaning_is_mended_with_a_warning(project, written, mended):
    findings = run_import(
        project,
        [HEAD | {"inputSchema": {"type": "object", "properties": {"a": written}}}],
    )
    assert {finding["level"] for finding in findings} == {"warning"}
    assert read(project)["input_schema"]["properties"]["a"] == mended
    assert project.errors() == []


def test_names_and_missing_parts_are_made_up(project):
    names = ["files.read", "files_read", "filesRead", "2fa", "x" * 100, "天気", "class"]
    findings = run_import(
        project, [{"name": name, "inputSchema": {}} for name in names]
    )
    assert {finding["level"] for finding in findings} == {"warning"}
    assert {*project.build().CATALOG.entries} >= {
        "files_read",
        "files_read_2",
        "tool_2fa",
        "x" * 64,
        "class",
    }
    assert len([*project.specs.glob("*.yaml")]) == len(names)


def test_what_cannot_be_mended_is_named_and_the_rest_written(project):
    dangling = {"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}}
    source = [
        {"name": "bad", "inputSchema": dangling},
        {"type": "web_search"},
        HEAD | {"inputSchema": SCHEMA},
    ]
    findings = run_import(project, source)
    assert [(f["level"], f["tool"], f["line"]) for f in findings] == [
        ("error", "bad", 8),
        ("error", "web_search", 13),
    ]
    assert project.run("import", "tools.json").exit_code == 1
    assert [path.name for path in project.specs.glob("*.yaml")] == ["weather.yaml"]


def test_a_contract_is_never_overwritten(project):
    source = [HEAD | {"inputSchema": SCHEMA}, {"name": "get-x"}, {"name": "getX"}]
    run_import(project, source)
    first = snapshot(project.specs)
    assert not any(
        finding["level"] == "error" for finding in run_import(project, source)
    )
    assert snapshot(project.specs) == first

    edited = project.write(
        "weather.yaml", first["weather.yaml"].replace(b"destructive", b"read")
    )
    edited.rename(project.specs / "moved.yml")
    before = snapshot(project.specs)
    assert run_import(project, source) == []
    assert snapshot(project.specs) == before


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"title": "Forecast", "annotations": {"title": "Old"}}, {"title": "Forecast"}),
        ({"title": " ", "annotations": {"title": "Old"}}, {"title": "Old"}),
        ({"title": 5, "annotations": {"idempotentHint": "yes"}}, {}),
        ({"annotations": {"idempotentHint": True}}, {"idempotent": True}),
        ({"annotations": {"readOnlyHint": True, "idempotentHint": False}}, {}),
    ],
)
def test_the_title_and_the_hint_of_idempotence_are_kept(project, given, kept):
    assert run_import(project, [HEAD | {"inputSchema": SCHEMA} | given]) == []
    contract = read(project)
    assert {k: contract[k] for k in ("title", "idempotent") if k in contract} == kept


@pytest.mark.parametrize("source", [[], {}, 5, {"tools": []}])
def test_a_file_without_tools_is_an_error(project, source):
    assert [finding["rule"] for finding in run_import(project, source)] == ["no-tools"]


def test_a_reference_survives_the_mending_of_what_holds_its_target(project):
    schema = {
        "type": "object",
        "properties": {
            "a": {"$ref": "#/components/Id"},
            "b": {"items": [{"type": "boolean"}]},
            "c": {"$ref": "#/properties/b/items/0"},
        },
        "components": {"Id": {"type": "integer", "nullable": True}},
    }
    assert {
        finding["level"]
        for finding in run_import(project, [HEAD | {"inputSchema": schema}])
    } == {"warning"}
    rejection = project.build().validate("weather", {"a": "x", "b": [1], "c": 1})
    assert [problem.path for problem in rejection.problems] == ["/a", "/b/0", "/c"]
