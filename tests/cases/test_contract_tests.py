"""The generated tests pass, and fail once any clause is no longer enforced."""

import copy
import json
from importlib import import_module

import pytest

from tests.oracles import assert_clean_code, assert_passes
from tests.support import contract, load_package
from toolgen.runtime.schema.keywords import walk

STRICT_SCHEMA = {
    "type": "object",
    "required": ["code", "lines"],
    "properties": {
        "code": {
            "type": "string",
            "pattern": "^[A-Z]+-\\d{2,}$",
            "minLength": 5,
            "maxLength": 9,
        },
        "body": {"type": "string", "maxLength": 100_000},
        "link": {"type": "string", "format": "uri", "maxLength": 40},
        "ratio": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        "step": {"type": "integer", "minimum": 10, "maximum": 90, "multipleOf": 5},
        "note": {"anyOf": [{"type": "string", "minLength": 2}, {"type": "null"}]},
        "tags": {
            "type": "array",
            "uniqueItems": True,
            "maxItems": 3,
            "items": {"type": "string"},
        },
        "headers": {
            "type": "object",
            "maxProperties": 2,
            "additionalProperties": {"type": "boolean"},
        },
        "lines": {
            "type": "array",
            "minItems": 1,
            "items": {
                "type": "object",
                "required": ["unit"],
                "properties": {"unit": {"enum": ["g", "kg"]}},
            },
        },
    },
}


def weakenings(schema):
    """The schema without each clause in turn, and with each bound one step wider."""
    for path, node in walk(schema):
        changes = [
            {k: v for k, v in node.items() if k != key}
            for key in node.keys() - {"properties"}
        ]
        changes += [
            node | {k: node[k] + (1 if "max" in k.lower() else -1)}
            for k in node
            if k[:3] in ("min", "max", "exc")
        ]
        changes += (
            [node | {"additionalProperties": True}] if "properties" in node else []
        )
        for changed in changes:
            whole = [copy.deepcopy(schema)]
            holder = whole
            *parents, last = (0, *path)
            for step in parents:
                holder = holder[step]
            holder[last] = changed
            yield f"{path}: {node} -> {changed}", whole[0]


def failures(folder):
    tests = import_module(f"{load_package(folder).__name__}.tests.test_contracts")
    failed = 0
    for parameters in tests.CASES:
        try:
            tests.test_contract(*parameters.values)
        except (AssertionError, TypeError, KeyError, ValueError, AttributeError):
            failed += 1
    return failed


@pytest.mark.full
def test_the_tests_notice_every_weakening(project):
    project.add(contract(input_schema=STRICT_SCHEMA))
    assert "untested-clause" not in [finding["rule"] for finding in project.findings()]
    assert failures(project.out) == 0
    path = project.out / "validators/tool.json"
    data = json.loads(path.read_text())
    data.pop("args_shortcut", None)
    unnoticed = []
    for change, schema in weakenings(STRICT_SCHEMA):
        data["contract"]["input_schema"] = schema
        path.write_text(json.dumps(data))
        if not failures(project.out):
            unnoticed.append(change)
    # Within multiples of 5, a bound that is wider by 1 lets nothing more through.
    assert [
        change
        for change in unnoticed
        if "'minimum': 9" not in change and "'maximum': 91" not in change
    ] == []


def test_a_clause_that_no_case_reaches_asks_for_an_example(project):
    properties = {
        "word": {"type": "string", "pattern": "^(?=.*7)(?=.*Q)...$", "maxLength": 9}
    }
    rule = {"code": "not_lucky", "description": "A rule.", "check": "args.n != 7"}

    def untested(**keys):
        project.add(
            contract(
                "tool",
                properties | {"n": {"type": "integer"}},
                ["word"],
                preconditions=[rule],
                **keys,
            )
        )
        return " ".join(
            f["message"]
            for f in project.findings(level="info")
            if "examples" in f["hint"]
        )

    assert "/n has the wrong type" in untested()
    assert "not_lucky" in untested()
    examples = [
        {"arguments": {"word": "7Qx"}},
        {"arguments": {"word": "7Qx", "n": 7}, "rejects": "not_lucky"},
    ]
    assert "/n" not in untested(examples=examples)
    assert "not_lucky" not in untested(examples=examples)


def test_an_example_that_fails_a_check_fails_the_tests(project):
    rule = {"code": "too_few", "description": "A rule.", "check": "args.n > 1"}
    project.build(
        contract(
            "tool",
            {"n": {"type": "integer"}},
            ["n"],
            preconditions=[rule],
            examples=[{"arguments": {"n": 1}}],
        )
    )
    assert failures(project.out) == 1


@pytest.mark.full
def test_the_support_desk_package_is_clean_and_passes_its_tests(desk):
    assert " passed" in assert_passes("pytest", "-q", "generated/tests", cwd=desk.root)
    assert_clean_code(desk.root / "generated")


@pytest.mark.parametrize(
    "name", ["class", "con", "_", "validate", "Toolbox", "object", "__init__", "a-b"]
)
def test_a_tool_may_have_any_name(project, name):
    errors = [
        {"code": code, "message": "{class} {Name} {{plain}}"}
        for code in ("rejection", "value_error", "none")
    ]
    package = project.build(contract(name, errors=errors))
    assert package.to_json(package.validate(name, {})) == {}
    assert package.errors.RejectionToolError(class_=1, Name=2).values == {
        "class": 1,
        "Name": 2,
    }
    assert all(getattr(package, public) is not None for public in package.__all__)
    assert failures(project.out) == 0
