"""Small files whose combinations or smallest values are vast. Each has to finish."""

from tests.cases.test_contract_tests import failures
from tests.support import contract

STRING = {"type": "string"}


def built(project, properties, required=(), **rules):
    made = contract("tool", properties, required)
    made["input_schema"] |= rules
    package = project.build(made)
    assert failures(project.out) == 0
    return lambda arguments: package.validate("tool", arguments)


def test_many_conditions(project):
    actions = [f"do{n}" for n in range(30)]
    rules = [
        {
            "if": {"properties": {"action": {"const": a}}, "required": ["action"]},
            "then": {"required": [a]},
        }
        for a in actions
    ]
    validate = built(
        project,
        {"action": {"enum": actions}} | dict.fromkeys(actions, STRING),
        ["action"],
        allOf=rules,
    )
    assert validate({"action": "DO7"}).path == "/do7"
    assert "untested-clause" not in [finding["rule"] for finding in project.findings()]


def test_both_outcomes_of_a_condition_are_tested(project):
    outcomes = {
        "then": {"required": ["a"]},
        "else": {"properties": {"b": {"type": "integer"}}},
    }
    built(
        project,
        {"k": {"enum": ["x", "y"]}},
        ["k"],
        **{"if": {"properties": {"k": {"const": "x"}}}},
        **outcomes,
    )
    assert "untested-clause" not in [finding["rule"] for finding in project.findings()]


def test_many_independent_unions(project):
    pairs = [
        {"oneOf": [{"required": [f"a{n}"]}, {"required": [f"b{n}"]}]} for n in range(20)
    ]
    validate = built(
        project, {f"{side}{n}": STRING for side in "ab" for n in range(20)}, allOf=pairs
    )
    chosen = {f"a{n}": "x" for n in range(20)}
    assert validate(chosen | {"b3": None}).a3 == "x"
    (problem,) = validate(chosen | {"b3": "x"}).problems
    assert problem.code == "no_matching_variant"
    assert "`a3`" in problem.hint and "`a4`" not in problem.hint


def test_an_enum_with_a_title_for_each_value(project):
    validate = built(
        project,
        {
            "code": {
                "oneOf": [{"const": f"v{n}", "title": f"V{n}"} for n in range(2000)]
            }
        },
    )
    assert (validate({"code": "V1999"}).code, validate({"code": "w"}).code) == (
        "v1999",
        "not_in_enum",
    )


def test_values_too_large_to_sample(project):
    cube = STRING
    for _ in range(3):
        cube = {"type": "array", "minItems": 200, "items": cube}
    defs = {
        f"L{n}": {
            "type": "object",
            "required": ["a", "b"],
            "properties": {key: {"$ref": f"#/$defs/L{n + 1}"} for key in "ab"},
        }
        for n in range(22)
    }
    properties = {
        "cube": cube,
        "tree": {"$ref": "#/$defs/L0"},
        "n": {"type": "integer", "minimum": 10**400},
    }
    assert (
        built(project, properties, **{"$defs": defs | {"L22": STRING}})({"n": 1}).code
        == "out_of_range"
    )
