"""`max_definition_chars` bounds what a model is shown, and nothing that is enforced."""

import json
import random

import jsonschema
import pytest

from tests.runtime.definitions import rules
from tests.strategies import object_schema
from tests.support import Project, contract
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers import PROVIDERS

LIMIT = 3000


def nested(depth):
    if not depth:
        return {"type": "string", "enum": ["left", "right"], "description": "A side."}
    members = {f"level{depth}_{n}": nested(depth - 1) for n in range(3)}
    return {"type": "object", "description": "A box.", "properties": members}


def definitions(schema, limit=LIMIT, description="Does a thing.", **keys):
    tool = Contract(
        "t" * 64, description, "destructive", schema, max_definition_chars=limit, **keys
    )
    writer = DefinitionWriter(tool)
    for name, provider in PROVIDERS.items():
        for strict in (False, True):
            yield name, *provider.definitions([writer], strict=strict)


def for_mcp(schema, **keys):
    return dict(definitions(schema, **keys))["mcp"]


def flat(count, **keywords):
    members = {f"key_{n}": {"type": "string", **keywords} for n in range(count)}
    return {"type": "object", "properties": members, "required": [f"key_{count - 1}"]}


TREE = {
    "type": "object",
    "properties": {"root": {"$ref": "#/$defs/Tree"}},
    "$defs": {
        "Tree": {
            "type": "object",
            "properties": {
                "children": {"type": "array", "items": {"$ref": "#/$defs/Tree"}},
                "load": {"anyOf": [nested(4), nested(3), {"type": "null"}]},
            },
        }
    },
}
OUTSIZED = {
    "deep": nested(5),
    "recursive": TREE,
    "long enums": flat(3, enum=[f"Zone/{n}" for n in range(500)]),
    "long descriptions": flat(20, description='Sehr "schön". ' * 100),
    "many arguments": flat(500),
    "long rules": flat(5) | {"not": nested(4) | {"required": ["level4_0"]}},
}


@pytest.mark.parametrize("schema", OUTSIZED.values(), ids=OUTSIZED)
def test_every_provider_and_mode_is_within_the_limit(schema):
    for provider, definition in definitions(schema, output_schema=nested(4)):
        assert len(json.dumps(definition)) <= LIMIT, provider
        if provider == "mcp":
            rules.check_definition(provider, definition)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(60))
def test_any_schema_is_abridged_to_one_that_providers_take(seed):
    parts = {f"p{n}": object_schema(random.Random(seed * 9 + n), 3) for n in range(9)}
    for provider, definition in definitions({"type": "object", "properties": parts}):
        assert len(json.dumps(definition)) <= LIMIT
        rules.check_definition(provider, definition)


def test_the_deepest_parts_go_first_and_the_room_is_used():
    definition = for_mcp(nested(5))
    assert len(json.dumps(definition)) > 0.75 * LIMIT
    for outer in definition["inputSchema"]["properties"].values():
        assert len(outer["properties"]) == 3
    last = outer["properties"]["level4_2"]
    assert (last["type"], last["description"]) == ("object", "A box.")
    assert not last["properties"]


def test_what_is_shown_takes_every_valid_call():
    load = {"level4_2": {"level3_2": {"level2_2": {"level1_2": "left"}}}}
    call = {"root": {"children": [{"load": load}, {"load": None}]}}
    jsonschema.validate(call, for_mcp(TREE)["inputSchema"])


def test_a_definition_within_the_limit_is_unchanged():
    assert [*definitions(nested(1))] == [*definitions(nested(1), limit=None)]


def test_required_arguments_and_the_rules_are_the_last_to_go():
    definition = for_mcp(flat(500), description="Words. " * 2000)
    assert "key_499" in definition["inputSchema"]["properties"]
    assert "each call needs approval" in definition["description"]


def test_the_build_names_the_parts_and_the_validator_enforces_them(tmp_path):
    project = Project(tmp_path)
    members = {"a": nested(3), "b": nested(3)}
    project.add(contract("pack", members, max_definition_chars=1500))
    (note,) = (f for f in project.findings() if f["rule"] == "abridged")
    assert "`b.level3_2`" in note["message"]
    package = project.build()
    assert "at most 1,500 characters" in (project.out / "TOOLS.md").read_text()
    wrong = {"b": {"level3_2": {"level2_0": {"level1_0": "up"}}}}
    assert '"left", "right"' in package.validate("pack", wrong).hint
    assert "`level2_0`" in package.validate("pack", {"b": {"level3_2": 5}}).hint


def test_rules_that_cannot_fit_are_an_error(project):
    errors = [{"code": "late", "message": "Too late. " * 200}]
    project.add(contract(errors=errors, max_definition_chars=1000))
    (error,) = project.errors()
    assert "rules alone take" in error["message"]
