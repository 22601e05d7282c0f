"""Checks compute on the numbers as they were written."""

import random
from decimal import Decimal

import pytest

from tests.oracles import assert_clean_code
from tests.support import Project, contract
from toolgen.checks.compile import compile_check
from toolgen.checks.kinds import INT, scalar
from toolgen.checks.namespace import GLOBALS
from toolgen.schema.shapes import Shape

NUMBER, MOMENT = {"type": "number"}, {"type": "string", "format": "date-time"}
BOX = {"type": "object", "properties": {"size": NUMBER}}
PROPERTIES = {
    **{key: NUMBER | {"default": 0} for key in "abc"},
    **{key: {"type": "integer", "default": 0} for key in "mn"},
    **{key: MOMENT | {"default": "2030-01-01T00:00:00Z"} for key in ("start", "end")},
    "parts": {"type": "array", "items": NUMBER, "default": []},
    "free": {"default": 0},
    "maybe": {"type": ["number", "null"]},
    "one": BOX,
    "other": BOX,
}
TENTHS = {"a": 0.1, "b": 0.2, "c": 0.3, "parts": [0.1, 0.2]}
LATER = {"end": "2030-01-01T00:00:00.3Z"}
HUGE = {"a": 1e23, "n": 10**23, "parts": [1e23, 10**23]}

#: Each is true of its call, and false in floating point.
TRUTHS = [
    ("sum(args.parts) == args.c", TENTHS),
    ("args.a + args.b <= args.c", TENTHS),
    ("args.a + 0.20 <= 0.30", TENTHS),
    ("sum(x * 3 for x in args.parts) == 0.9", TENTHS),
    ("abs(args.a - args.c) == 0.2 == -(args.a - args.c)", TENTHS),
    ("args.c % args.a == 0 and args.c // args.a == 3", TENTHS),
    ("-args.a % args.c == 0.2 and -args.a // args.c == -1", TENTHS),
    ("args.c / args.a == 3", TENTHS),
    ("args.m / args.n * args.n == args.m", {"m": 1, "n": 49}),
    ("args.c - args.a in args.parts", TENTHS),
    ("args.a + args.b in (0.3, 1) and args.a * 3 in {0.3}", TENTHS),
    ("len({args.a + args.b, args.c}) == 1", TENTHS),
    ("set(x + 0.1 for x in args.parts) - {0.3} == {0.2}", TENTHS),
    ("max(args.a + args.b, 0.25) == min(args.c, 1)", TENTHS),
    ("sorted([args.c - args.a, args.a]) == args.parts", TENTHS),
    ("all(y <= 0.3 for y in [x + args.a for x in args.parts])", TENTHS),
    ("any(exact + 0.1 == 0.3 for exact in args.parts)", TENTHS),
    ("(args.maybe or 0.1) + args.b == args.c", TENTHS),
    ("args.a + args.b == args.maybe", TENTHS | {"maybe": 0.3}),
    ("(args.a if args.n else args.a + args.b) == 0.3", TENTHS),
    ("sum(args.free) - args.free[0] == 0.2", {"free": [0.1, 0.2]}),
    ("(args.end - args.start).total_seconds() == args.a * 3", TENTHS | LATER),
    (
        "(args.end - args.start) / timedelta(seconds=0.1) == args.c / args.a",
        TENTHS | LATER,
    ),
    (
        "timedelta(days=args.a) == timedelta(days=1) * args.a == timedelta(days=1000000, hours=2, minutes=24)",
        {"a": 1000000.1},
    ),
    ("args.a == args.n and len(set(args.parts)) == 1", HUGE),
    ("args.n <= 1e23 and args.n in args.parts[:1]", HUGE),
    ("args.one == args.other", {"one": {"size": 1e23}, "other": {"size": 10**23}}),
    ("sum(args.parts) == 1e-308", {"parts": [1e308, 1e-308, -1e308]}),
]


def checked(name, check, **keys):
    rule = {"code": "unmet", "description": "A rule.", "check": check}
    return contract(name, PROPERTIES, preconditions=[rule], **keys)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Tool `truths` has each truth twice: as `true_N`, and denied as `false_N`."""
    rules = [
        {"code": f"{word}_{number}", "description": "A rule.", "check": form % check}
        for number, (check, _) in enumerate(TRUTHS)
        for word, form in (("true", "%s"), ("false", "not (%s)"))
    ]
    promise = {"check": "sum(result.parts) == args.c", "description": "It adds up."}
    project = Project(tmp_path_factory.mktemp("exact"))
    return project, project.build(
        contract("truths", PROPERTIES, preconditions=rules),
        checked("harmonic", "sum(1 / x for x in args.parts) > 0"),
        checked(
            "bill",
            "sum(args.parts) == args.c",
            output_schema={
                "type": "object",
                "properties": {"parts": PROPERTIES["parts"]},
            },
            postconditions=[promise],
        ),
    )


@pytest.mark.parametrize("number", range(len(TRUTHS)), ids=[t[0] for t in TRUTHS])
def test_a_check_is_exact(built, number):
    tool = built[1].CATALOG.tool("truths")
    args, _ = tool.examine(TRUTHS[number][1])
    checks = {rule.code: check for rule, check in tool.checks}
    assert checks[f"true_{number}"](args) is True
    assert checks[f"false_{number}"](args) is False


def test_a_bill_is_accepted_exactly_if_it_adds_up(built):
    package, rng = built[1], random.Random(1)
    for _ in range(1000):
        cents, error = [rng.randrange(10**6) for _ in range(4)], rng.choice(
            [0, 0, 1, -1]
        )
        call = {"parts": [c / 100 for c in cents], "c": (sum(cents) + error) / 100}
        assert isinstance(package.validate("bill", call), package.Rejection) == bool(
            error
        )


def test_a_postcondition_is_exact(built):
    tool = built[1].CATALOG.tool("bill")
    ((_, holds),) = tool.postconditions
    assert holds(tool.validate(TENTHS), tool.results.read({"parts": [0.1, 0.2]})[0])


def test_a_sum_of_quotients_has_a_limit(built):
    package, rng = built[1], random.Random(1)
    parts = [1 + rng.random() for _ in range(10_000)]
    assert package.validate("harmonic", {"parts": parts[:1000]}).parts == parts[:1000]
    assert package.validate("harmonic", {"parts": parts}).code == "too_large"


@pytest.mark.full
def test_exact_checks_are_clean_code(built):
    assert_clean_code(built[0].out)


@pytest.mark.parametrize(
    "check",
    ["n * 2 + n // 3 - n % 2 > max(n, abs(n), 1)", "0 < abs(x) <= 0.5", "n < 0.5"],
)
def test_what_python_gets_right_is_left_as_written(check):
    assert compile_check(check, {"n": INT, "x": scalar("int", "float")}).source == check


@pytest.mark.parametrize(
    "check",
    [
        "tenth == 0.1 and tenth * 3 == 0.3 and -tenth % 0.3 == 0.2",
        "abs(long) > 1 and -long < -1 and sum(both) - tenth == long",
    ],
)
def test_decimals_are_exact_too(check):
    tenth, long, kind = Decimal("0.1"), Decimal(f"1.{1:040}"), scalar("Decimal")
    shapes = {"tenth": kind, "long": kind, "both": Shape(items=kind)}
    names = {name: known.value for name, known in GLOBALS.items()}
    names |= {"tenth": tenth, "long": long, "both": [tenth, long]}
    assert eval(compile_check(check, shapes).source, names) is True
