"""A condition judges a decimal string as it would the number."""

import pytest

from tests.support import Project, contract

TEXT = {"type": "string", "format": "decimal"}
LOW, HIGH = {"maximum": 4}, {"minimum": 5}


def of_a(schema, **more):
    return {"properties": {"a": schema}, **more}


def by_pattern(schema):
    return {"type": "object", "patternProperties": {"^x": schema}}


#: Each takes "1" for `a`, and not "9".
SCHEMAS = {
    "negated": of_a(TEXT | {"not": HIGH}),
    "any_of": of_a(TEXT | {"anyOf": [LOW, {"minimum": 50}]}),
    "one_of": of_a(TEXT | {"oneOf": [LOW, {"minimum": 50}]}),
    "then": of_a(TEXT | {"if": {"minLength": 1}, "then": LOW}),
    "nullable": of_a({"anyOf": [TEXT, {"type": "null"}], "not": HIGH}),
    "outer_if": of_a(TEXT, **{"if": of_a(HIGH), "then": {"required": ["b"]}}),
    "referred": of_a(TEXT | {"not": {"$ref": "#/$defs/H"}}, **{"$defs": {"H": HIGH}}),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("bounds")).build(
        *(contract(k, input_schema={"type": "object"} | v) for k, v in SCHEMAS.items()),
        contract("patterned", {"a": by_pattern(TEXT) | {"not": by_pattern(HIGH)}}),
        contract("listed", {"a": {"type": "array", "items": TEXT, "contains": LOW}}),
    )


@pytest.mark.parametrize("tool", [*SCHEMAS, "listed", "patterned"])
def test_a_bound_in_a_condition_tests_the_value(package, tool):
    def accepts(text):
        value = {"listed": [text], "patterned": {"x": text}}.get(tool, text)
        args = package.validate(tool, {"a": value})
        return not isinstance(args, package.Rejection)

    assert accepts("1") and not accepts("9")


def test_the_repeated_format_is_told_once(package):
    hint = package.validate("then", {"a": "9"}).hint
    assert hint.count("decimal format") == 1


def test_a_bound_that_also_judges_other_values_is_refused(project):
    small = {"$ref": "#/$defs/Small"}
    tool = contract("mixed", {"a": TEXT | small, "b": {"type": "number"} | small})
    tool["input_schema"]["$defs"] = {"Small": {"not": HIGH}}
    project.add(tool)
    assert [error["rule"] for error in project.errors()] == ["unclear-bound"]
