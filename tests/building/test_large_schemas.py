"""Small files whose combinations or smallest values are vast. Each has to finish."""

import pytest

from tests.cases.test_contract_tests import failures
from tests.support import contract

STRING = {"type": "string"}


def built(project, properties, required=(), **rules):
    made = contract("tool", properties, required)
    made["input_schema"] |= rules
    package = project.build(made)
    assert failures(project.out) == 0
    return lambda arguments: package.validate("tool", arguments)


@pytest.mark.full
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


@pytest.mark.full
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


@pytest.mark.full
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


def test_the_cases_of_many_required_keys_stay_within_a_bound(project):
    keys = [f"{'long_' * 20}{n}" for n in range(400)]
    package = project.build(contract("tool", dict.fromkeys(keys, STRING), keys))
    assert (project.out / "tests/cases/tool.json").stat().st_size < 6_000_000
    assert any("search for test cases" in f["message"] for f in project.findings())
    lacking_the_last = dict.fromkeys(keys[:-1], "")
    assert package.validate("tool", lacking_the_last).path == f"/{keys[-1]}"


@pytest.mark.full
def test_the_search_for_cases_in_a_wide_union_ends(project):
    ranges = [{"minimum": 10 * n, "maximum": 10 * n + 3} for n in range(1000)]
    validate = built(project, {"n": {"type": "integer", "anyOf": ranges}})
    assert validate({"n": 9993}).n == 9993
    assert any("search for test cases" in f["message"] for f in project.findings())


def diamond(levels, doubled):
    """Each level is `doubled(reference)`, for a reference to the next."""
    defs = {f"L{n}": doubled({"$ref": f"#/$defs/L{n + 1}"}) for n in range(levels)}
    defs[f"L{levels}"] = {"type": "object", "properties": {"x": {"default": 1}}}
    made = contract("tool", {"top": {"$ref": "#/$defs/L0", "default": {}}})
    made["input_schema"]["$defs"] = defs
    return made


def pair(member):
    return {"type": "object", "properties": {"a": member, "b": member}}


@pytest.mark.parametrize(
    ("doubled", "limit"),
    [
        (lambda ref: pair(ref | {"default": {}}), "200 kB"),
        (lambda ref: pair(ref) | {"default": {}}, "200 kB"),
        (lambda ref: pair({"items": ref, "default": [{}]}), "200 kB"),
        (lambda ref: pair({"anyOf": [ref, {"type": "null"}], "default": {}}), "200 kB"),
        (lambda ref: {"anyOf": [ref, ref | {"minProperties": 0}]}, "4 forms"),
    ],
)
@pytest.mark.parametrize("levels", [14, 25, 70])
@pytest.mark.full
def test_a_diamond_that_doubles_past_a_limit_is_refused(
    project, doubled, limit, levels
):
    project.add(diamond(levels, doubled))
    for command in ("build", "lint"):
        (error,) = project.errors(command, "specs")
        assert error["rule"] == "too-large" and limit in error["message"]


def test_nested_defaults_are_not_written_out_in_the_classes(project):
    package = project.build(diamond(6, lambda ref: pair(ref | {"default": {}})))
    assert package.validate("tool", {}).top.a.b.a.b.a.b.x == 1
    assert package.ToolArgs() == package.validate("tool", {})
    assert (project.out / "models/tool.py").stat().st_size < 2000


@pytest.mark.full
def test_a_web_of_shared_schemas_is_enforced_whole_but_not_gone_through_whole(project):
    count = 300

    def link(n):
        onward = {"anyOf": [{"$ref": f"#/$defs/L{(n + 1) % count}"}, {"type": "null"}]}
        return {
            "type": "object",
            "properties": {f"n{n}": {"maximum": 9}, "next": onward},
        }

    project.write("_web.json", {"$defs": {f"L{n}": link(n) for n in range(count)}})
    project.add(contract("walk", {"next": {"$ref": "_web.json#/$defs/L0"}}))
    assert any("only 2 keys deep" in found["message"] for found in project.findings())
    cases = (project.out / "tests/cases/walk.json").read_text()
    reference = (project.out / "TOOLS.md").read_text()
    assert all("n0" in text and "n5" not in text for text in (cases, reference))
    package = project.build()
    for number, is_valid in ((9, True), (10, False)):
        call = {"n9": number, "next": None}
        for _ in range(10):
            call = {"next": call}
        assert isinstance(package.validate("walk", call), package.Rejection) != is_valid
