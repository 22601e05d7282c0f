"""The generated tests pin both sides of an approval rule."""

import json

import pytest

from tests.support import contract, run_python

FIELDS = {
    "amount": {"type": "number", "multipleOf": 0.01, "minimum": 0.01},
    "count": {"type": "integer", "minimum": 1},
    "to": {"type": "array", "items": {"type": "string"}},
    "env": {"enum": ["test", "prod"]},
}
MORE_FIELDS = {
    "ids": {"type": "array", "uniqueItems": True, "items": {"type": "integer"}},
    "note": {"type": "string"},
    "rate": {"type": "string", "format": "decimal", "multipleOf": 0.001},
    "dry-run": {"type": "boolean"},
    "day": {"type": "string", "format": "date"},
    "cents": {"type": "integer", "maximum": 6000},
}


def ruled(when, **keys):
    return contract("tool", FIELDS, FIELDS, approval={"when": when}, **keys)


def pinned(project, field):
    cases = json.loads((project.out / "tests/cases/tool.json").read_text())
    return {
        json.dumps(c["arguments"][field]): c["needs_approval"]
        for c in cases
        if "needs_approval" in c
    }


@pytest.mark.parametrize(
    ("when", "field", "sides"),
    [
        ("args.amount > 100", "amount", {"99.99": False, "100": False, "100.01": True}),
        ("args.count >= 3", "count", {"2": False, "3": True, "4": True}),
        ("args.env == 'prod'", "env", {'"test"': False, '"prod"': True}),
        ("args.env == 'prod' and args.count > 9", "count", {"9": False, "10": True}),
    ],
)
def test_the_nearest_values_are_cases(project, when, field, sides):
    project.add(ruled(when))
    assert project.errors() == []
    assert sides.items() <= pinned(project, field).items()


@pytest.mark.parametrize(
    ("when", "field", "last", "first"),
    [
        ("len(args.ids) > 3", "ids", 3, 4),
        ("sum(args.ids) > 30", "ids", 30, 31),
        ("len(args.note) > 1000", "note", 1000, 1001),
        ("args.rate >= 0.005", "rate", "0.004", "0.005"),
        ("args.cents / 100 > 50", "cents", 5000, 5001),
        ("args.cents * 3 < -20", "cents", -6, -7),
        ("args.day.year > 2040", "day", "2040-12-31", "2041-01-01"),
        ("args.cents > 5 or args.dry_run", "dry-run", False, True),
    ],
)
def test_a_threshold_is_found_however_it_is_written(project, when, field, last, first):
    project.add(contract("tool", MORE_FIELDS, MORE_FIELDS, approval={"when": when}))
    assert project.errors() == []
    measure = {"len": len, "sum": sum}.get(when[:3], lambda value: value)
    sides = {(measure(json.loads(v)), s) for v, s in pinned(project, field).items()}
    assert {(last, False), (first, True)} <= sides


@pytest.mark.full
def test_a_moved_threshold_fails_the_generated_tests(project):
    project.build(ruled("args.count > 3"))
    validator = project.out / "validators/tool.py"
    source = validator.read_text()
    for test, code in [("> 3", 0), (">= 3", 1), ("> 4", 1)]:
        validator.write_text(source.replace("count > 3", f"count {test}"))
        ran = run_python("-B", "-m", "pytest", "generated/tests", cwd=project.root)
        assert ran.returncode == code, ran.stdout


def test_an_example_gives_the_side_that_was_not_found(project):
    when, call = "args.count % 1000 == 777", {"amount": 1, "to": [], "env": "test"}
    project.add(ruled(when.replace("777", "args.amount + 5000")))
    assert any("needs_approval: true" in f["hint"] for f in project.findings())
    example = {"arguments": call | {"count": 5777}, "needs_approval": True}
    project.add(ruled(when, examples=[example]))
    assert project.errors() == []
    assert pinned(project, "count")["5777"] is True
    project.add(ruled(when, examples=[example | {"needs_approval": False}]))
    assert [error["rule"] for error in project.errors()] == ["bad-example"]
