from datetime import date

import pytest

from tests.oracles import assert_clean_code
from tests.support import Project, contract
from toolgen.checks.compile import compile_check
from toolgen.checks.kinds import CheckError, scalar
from toolgen.schema.shapes import Field, Presence, Record, Shape

DAY = {"type": "string", "format": "date"}
PROPERTIES = {
    "day": DAY,
    "at": {"type": "string", "format": "date-time"},
    "days": {"type": "array", "items": DAY},
    "end": DAY,
}
EARLY = {"day": "2023-12-31", "at": "2024-01-01T00:30:00+01:00", "days": ["2023-12-31"]}
LATE = {"day": "2024-01-01", "at": "2023-12-31T23:30:00-01:00", "days": ["2024-01-01"]}
#: Each holds of `LATE`, and not of `EARLY`.
CHECKS = [
    "args.day >= date(2024, 1, 1)",
    '"2024-01-01" <= args.day < "2025-01-01"',
    'args.day in ("2024-01-01", date(year=2024, month=5, day=1))',
    '"2024-01-01" in args.days and args.end != "2024-01-01"',
    'all(date > "2023-12-31" for date in args.days)',
    "(args.day - date(2023, 12, 1)).days > 30",
    'args.at >= "2024-01-01T00:00:00Z"',
    "args.at >= datetime(2024, 1, 1, tzinfo=UTC)",
    'args.at.date() == "2023-12-31"',
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("dates"))


@pytest.fixture(scope="module")
def package(project):
    rules = [
        {"code": f"rule_{number}", "check": check, "description": "A rule."}
        for number, check in enumerate(CHECKS)
    ]
    return project.build(contract("book", PROPERTIES, EARLY, preconditions=rules))


def test_a_date_is_compared_with_a_constant_by_time(package):
    assert package.validate("book", LATE).day == date(2024, 1, 1)
    failed = [problem.code for problem in package.validate("book", EARLY).problems]
    assert failed == [f"rule_{number}" for number in range(len(CHECKS))]


@pytest.mark.full
def test_the_compiled_constants_are_clean_code(project, package):
    assert_clean_code(project.out)


@pytest.mark.parametrize(
    ("check", "fix"),
    [
        ('args.day > "2024-02-30"', "a day of the calendar"),
        ('args.day > "20240101"', '"2024-01-31"'),
        ('args.day in ["2024-01-01", "01/02/2024"]', '"2024-01-31"'),
        ('args.day > "2024-01-01T00:00:00Z"', 'Leave the time out: `"2024-01-01"`'),
        ("args.day > 2024-01-01", 'Quote the date: `"2024-01-01"`'),
        ("args.day > 2024-10-10", 'Quote the date: `"2024-10-10"`'),
        ("args.day > date(2024, 13, 1)", "date(2024, 1, 31)"),
        ('args.day > date("2024-01-01")', "date(2024, 1, 31)"),
        ("args.day > date(args.day.year, 1, 1)", "date(2024, 1, 31)"),
        ("args.day > date.today()", "`guard`"),
        ("args.at > datetime.now(tz=UTC)", "`guard`"),
        ('args.at > "2024-01-01"', '"2024-01-01T00:00:00Z"'),
        ('args.at > "2024-01-01T09:00:00"', '"2024-01-01T09:00:00Z"'),
        ("args.at > date(2024, 1, 1)", "`.date()`"),
        ("args.at == date(2024, 1, 1)", "`.date()`"),
        ("args.at > datetime(2024, 1, 1, 9)", '"2024-01-01T09:00:00Z"'),
    ],
)
def test_a_wrong_constant_says_the_fix(check, fix):
    fields = [
        Field(name, name, scalar(kind), Presence.REQUIRED, "")
        for name, kind in (("day", "date"), ("at", "datetime"))
    ]
    with pytest.raises(CheckError) as raised:
        compile_check(check, {"args": Shape(records=(Record("A", "", fields=fields),))})
    assert fix in raised.value.hint
