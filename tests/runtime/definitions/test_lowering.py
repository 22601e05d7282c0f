import json
import random

import jsonschema
import pytest

from tests.runtime.definitions import rules
from tests.runtime.definitions.round_trip import Recorder, assert_round_trip
from tests.runtime.providers import wire
from tests.strategies import object_schema
from tests.support import Project, contract
from toolgen.runtime.providers import PROVIDERS
from toolgen.settings import PROVIDER_NAMES

STRING = {"type": "string"}
NODE = {
    "type": "object",
    "required": ["next"],
    "properties": {"next": {"anyOf": [{"$ref": "#/$defs/Node"}, {"type": "null"}]}},
}
SCHEMAS = {
    "bounded": {
        "n": {"type": "integer", "minimum": 1, "default": 5},
        "s": STRING | {"maxLength": 9, "pattern": "^(?=a)\\p{L}$"},
    },
    "keywords": {
        "title": STRING,
        "default": STRING,
        "properties": STRING,
        "$ref": STRING,
        "required": STRING,
    },
    "spelt": {
        "filter[kind]": {"enum": ["a"]},
        "page size": {
            "type": "array",
            "items": {"properties": {"2fa": STRING}, "type": "object"},
        },
    },
    "mapped": {"headers": {"type": "object", "additionalProperties": STRING}},
    "untyped": {"anything": {}},
    "clearable": {"owner": {"type": ["string", "null"]}},
    "cased": {"mode": {"enum": ["a", "A"]}},
    "quoted": {"mark": {"enum": ['"', "x"]}},
    "recursive": {"head": {"$ref": "#/$defs/Node"}},
}


@pytest.fixture(scope="module")
def project_and_package(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("lowering"))
    schemas = {
        name: {"type": "object", "properties": held, "$defs": {"Node": NODE}}
        for name, held in SCHEMAS.items()
    }
    schemas["either"] = {
        "type": "object",
        "properties": {"isbn": STRING, "author": STRING},
        "anyOf": [{"required": ["isbn"]}, {"required": ["author"]}],
    }
    return project, project.build(
        *(contract(name, input_schema=schema) for name, schema in schemas.items())
    )


@pytest.fixture
def package(project_and_package):
    return project_and_package[1]


def lowered(package, tool, provider, strict=True):
    (definition,) = package.Toolbox(Recorder(), only=[tool]).definitions(
        provider, strict=strict
    )
    return rules.unwrap(provider, definition)


def test_the_settings_know_every_provider():
    assert PROVIDER_NAMES == tuple(PROVIDERS)


@pytest.mark.parametrize("provider", PROVIDER_NAMES)
def test_the_files_hold_what_the_toolbox_gives_and_pass_the_rules(
    project_and_package, provider
):
    project, package = project_and_package
    for strict in (False, True) if PROVIDERS[provider].strict else (False,):
        path = project.out / "definitions" / f"{provider}{'.strict' * strict}.json"
        definitions = json.loads(path.read_bytes())
        assert definitions == package.Toolbox(Recorder()).definitions(
            provider, strict=strict
        )
        for definition in definitions:
            rules.check_definition(provider, definition)


def test_a_refused_constraint_moves_into_the_description(package):
    fields = lowered(package, "bounded", "anthropic")[1]["properties"]
    assert fields["n"] == {
        "type": "integer",
        "description": "(at least 1)",
        "default": 5,
    }
    assert "at most 9 characters" in fields["s"]["description"]
    assert "(?=a)" in fields["s"]["description"]
    assert (
        lowered(package, "bounded", "anthropic", strict=False)[1]["properties"]["n"][
            "minimum"
        ]
        == 1
    )
    assert (
        "default 5"
        in lowered(package, "bounded", "openai-chat")[1]["properties"]["n"][
            "description"
        ]
    )
    assert (
        "at least one of: `isbn`, `author`"
        in lowered(package, "either", "mcp")[0]["description"]
    )


@pytest.mark.parametrize("provider", ["anthropic", "openai-chat", "mcp"])
def test_a_field_named_like_a_keyword_stays_a_field(package, provider):
    assert len(lowered(package, "keywords", provider)[1]["properties"]) == 5


@pytest.mark.parametrize(
    ("provider", "plain"),
    [
        ("anthropic", {"mapped", "untyped", "cased", "recursive"}),
        ("openai-chat", {"mapped", "untyped", "clearable"}),
    ],
)
def test_what_strict_mode_cannot_say_is_sent_plain_with_a_reason(
    project_and_package, provider, plain
):
    project, package = project_and_package
    assert {
        tool
        for tool in package.CATALOG.entries
        if not lowered(package, tool, provider)[0]["strict"]
    } == plain
    told = {
        f["tool"]
        for f in project.findings()
        if f["rule"] == "not-strict" and provider in f["message"]
    }
    assert told == plain
    assert "takes keys that it does not name" in (project.out / "TOOLS.md").read_text()


@pytest.mark.parametrize("provider", wire.MODEL_PROVIDERS)
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bounded", {}),
        ("spelt", {"filter[kind]": "a", "page size": [{"2fa": "x"}, {}]}),
        ("keywords", {"$ref": "x", "default": "y"}),
        ("clearable", {"owner": None}),
        ("either", {"author": "x"}),
        ("recursive", {"head": {"next": {"next": None}}}),
    ],
)
def test_a_call_comes_back_as_it_went(package, provider, tool, arguments):
    assert_round_trip(package, tool, arguments, provider)


def test_a_rejection_uses_the_names_that_the_model_was_given(package):
    chat = package.Toolbox(Recorder()).conversation()
    reply = wire.reply(
        "gemini", [("spelt", {"filter_knid": "a", "page_size": '[{"_2fa": 1}]'})]
    )
    (answer,) = wire.answers_in("gemini", chat.respond("gemini", reply))
    error = json.loads(answer.text)["error"]
    assert [problem["path"] for problem in error["problems"]] == [
        "/filter_knid",
        "/page_size/0/_2fa",
    ]
    assert "Did you mean `filter_kind`?" in error["problems"][0]["hint"]


def test_the_budget_goes_to_whichever_tools_are_selected(project):
    optional = {f"p{n}": STRING for n in range(10)}
    package = project.build(
        *(contract(f"a{n}", optional) for n in range(4)),
        *(contract(f"b{n:02}") for n in range(25)),
    )

    def strict_names(**options):
        definitions = package.Toolbox(Recorder(), **options).definitions(
            "anthropic", strict=True
        )
        rules.check_request("anthropic", definitions)
        return [
            definition["name"] for definition in definitions if definition["strict"]
        ]

    assert strict_names() == ["a0", "a1", *(f"b{n:02}" for n in range(18))]
    assert strict_names(only=["b24", "a3", "a2"]) == ["a2", "a3", "b24"]
    on_disk = json.loads(
        (project.out / "definitions/anthropic.strict.json").read_bytes()
    )
    assert [
        definition["name"] for definition in on_disk if definition["strict"]
    ] == strict_names()


def test_the_description_says_all_that_the_contract_enforces(desk):
    definitions = desk.package.Toolbox(desk.Desk()).definitions("mcp")
    refund = next(d for d in definitions if d["name"] == "refund_order_v2")
    for words in (
        "Refund part",
        "Use when:",
        "needs a note",
        "Call open_session first",
        "Never refunds more",
        "already_refunded",
        "approval",
    ):
        assert words in refund["description"]
    assert refund["annotations"] == {
        "readOnlyHint": False,
        "destructiveHint": True,
        "idempotentHint": False,
    }
    assert "additionalProperties" not in json.dumps(refund["outputSchema"])


def test_mcp_wraps_a_result_that_is_no_object(project):
    class Handlers:
        def tool(self, args, ctx):
            return ["a"]

    box = project.build(
        contract(output_schema={"type": "array", "items": STRING})
    ).Toolbox(Handlers())
    (result,) = box.conversation().respond("mcp", {"name": "tool"})
    assert result["structuredContent"] == {"result": ["a"]}
    jsonschema.validate(
        result["structuredContent"], box.definitions("mcp")[0]["outputSchema"]
    )


def test_references_that_double_at_each_level_are_not_all_inlined(project):
    defs = {
        f"L{n}": {
            "type": "object",
            "properties": {key: {"$ref": f"#/$defs/L{n + 1}"} for key in "ab"},
        }
        for n in range(30)
    }
    project.build(
        contract(
            input_schema={
                "type": "object",
                "properties": {"a": {"$ref": "#/$defs/L0"}},
                "$defs": defs | {"L30": STRING},
            }
        )
    )
    assert (project.out / "definitions/mcp.json").stat().st_size < 500_000


@pytest.mark.full
def test_random_schemas_lower_to_definitions_that_take_every_valid_call(project):
    rng = random.Random(2)
    schemas = {f"tool_{number}": object_schema(rng, 2) for number in range(60)}
    package = project.build(
        *(contract(name, input_schema=s.schema) for name, s in schemas.items())
    )
    checked = 0
    for name, generated in schemas.items():
        calls = [
            c
            for c in (generated.draw() for _ in range(6))
            if package.CATALOG.tool(name).examine(c)[1] == []
        ]
        for provider in ("anthropic", "openai-chat", "gemini"):
            for strict in (False, True):
                rules.check_definition(
                    provider,
                    *package.Toolbox(Recorder(), only=[name]).definitions(
                        provider, strict=strict
                    ),
                )
            for arguments in calls:
                if not isinstance(package.validate(name, arguments), package.Rejection):
                    assert_round_trip(package, name, arguments, provider)
                    checked += 1
    assert checked > 300


def test_only_declared_keys_are_renamed(project):
    properties = {
        "a b": STRING,
        "sort": {"enum": ["a b", "age"], "default": "a b"},
        "free": {
            "type": "object",
            "additionalProperties": STRING,
            "default": {"a b": "x"},
        },
    }
    package = project.build(contract("tool", properties))
    fields = lowered(package, "tool", "anthropic", strict=False)[1]["properties"]
    assert (fields["sort"]["default"], fields["free"]["default"]) == (
        "a b",
        {"a b": "x"},
    )
    chat = package.Toolbox(Recorder()).conversation()
    problems = chat.call(
        "tool", {"a_b": 1, "sort": "a_b", "free": {"a b": 1}}, provider="anthropic"
    ).problems
    assert [problem.path for problem in problems] == ["/a_b", "/sort", "/free/a b"]
    assert '"a b"' in problems[1].hint


def test_the_nulls_of_strict_mode_are_undone_for_the_branch_that_was_meant(project):
    def branch(kind, **others):
        return {
            "type": "object",
            "required": ["kind"],
            "properties": {"kind": {"const": kind}, **others},
        }

    nullable = {"type": ["string", "null"], "default": None}
    union = {
        "type": "object",
        "oneOf": [branch("a", x=STRING), branch("b", x=nullable, y=nullable)],
    }
    package = project.build(
        contract("nested", {"it": union}, ["it"]), contract("root", input_schema=union)
    )
    for arguments in ({"kind": "a"}, {"kind": "b", "x": None}):
        assert_round_trip(package, "nested", {"it": arguments}, "openai-chat")
        assert_round_trip(package, "root", arguments, "openai-chat")
