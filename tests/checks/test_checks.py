import pytest

from tests.oracles import assert_clean_code
from tests.support import Project, contract

DAY = {"type": "string", "format": "date"}
LINE = {
    "type": "object",
    "required": ["cents"],
    "properties": {"cents": {"type": "integer"}, "tag": {"type": "string"}},
}
PROPERTIES = {
    "reason": {"enum": ["late", "other"]},
    "count": {"type": "integer"},
    "pageSize": {"type": "number", "default": 10},
    "note": {"type": "string"},
    "owner": {"type": ["string", "null"]},
    "start": DAY,
    "end": DAY,
    "lines": {"type": "array", "items": LINE, "default": []},
    "prices": {
        "type": "object",
        "additionalProperties": {"type": "integer"},
        "default": {},
    },
    "free": {},
    "first": LINE,
    "when": {
        "oneOf": [
            {
                "type": "object",
                "required": ["kind"],
                "properties": {"kind": {"const": "now"}},
            },
            {
                "type": "object",
                "required": ["kind", "hour"],
                "properties": {"kind": {"const": "at"}, "hour": {"type": "integer"}},
            },
        ]
    },
}
BASE = {"reason": "late", "count": 1}


def checked(name, check):
    rules = [
        {"code": "unmet", "description": "A rule.", "hint": "Mend it.", "check": check}
    ]
    return contract(name, PROPERTIES, ["reason", "count"], preconditions=rules)


CHECKS = [
    ('args.reason != "other" or args.note is not None', {}, {"reason": "other"}),
    ("args.note is None or len(args.note) > 2", {"note": "long"}, {"note": "a"}),
    (
        'not args.note or args.note.lower().startswith(("a", "b"))',
        {"note": "B"},
        {"note": "c"},
    ),
    ("args.owner is None or args.owner.strip() != ''", {}, {"owner": " "}),
    (
        "args.first not in args.lines",
        {"lines": [{"cents": 1}]},
        {"first": {"cents": 1}, "lines": [{"cents": 1}]},
    ),
    (
        "any(x == args.first for x in args.lines)",
        {"first": {"cents": 1}, "lines": [{"cents": 1}]},
        {"lines": [{"cents": 1}]},
    ),
    ("None != args.owner", {"owner": "x"}, {}),
    ("None not in (args.note, args.owner)", {"note": "a", "owner": "b"}, {"note": "a"}),
    ('args.owner in (None, "a")', {}, {"owner": "b"}),
    ("args.note == args.owner", {}, {"note": "a"}),
    ("sum(x is not None for x in (args.note, args.owner)) == 1", {"note": "a"}, {}),
    ("(args.note is None) + (args.owner is None) == 1", {"note": "a"}, {}),
    ("args.owner != None", {"owner": "x"}, {}),
    ("0 < args.count * args.page_size <= 100", {}, {"count": 11}),
    ("args.pageSize // 2 >= -args.count % 3", {}, {"pageSize": 1}),
    ("args.count / (args.count - 2) < 0", {}, {"count": 2}),
    (
        "args.start is None or args.end is None\nor args.end - args.start <= timedelta(days=7)",
        {"start": "2030-01-01", "end": "2030-01-08"},
        {"start": "2030-01-01", "end": "2030-01-09"},
    ),
    (
        "sum(x.cents for x in args.lines) < 5",
        {},
        {"lines": [{"cents": 2}, {"cents": 3}]},
    ),
    (
        "all(len(x.tag) < 2 for x in args.lines if x.tag is not None)",
        {"lines": [{"cents": 1}]},
        {"lines": [{"cents": 1, "tag": "ab"}]},
    ),
    (
        "len(set(x.cents for x in args.lines)) == len(args.lines)",
        {},
        {"lines": [{"cents": 1}] * 2},
    ),
    ("args.lines[0].cents == max(args.count, abs(-2))", {"lines": [{"cents": 2}]}, {}),
    ('"a" in args.prices and args.prices["a"] > 0', {"prices": {"a": 1}}, {}),
    ('args.reason in ("late",) if args.count else args.note', {}, {"count": 0}),
    (
        'args.when is None or args.when.kind != "at" or args.when.hour < 9',
        {"when": {"kind": "now"}},
        {"when": {"kind": "at", "hour": 9}},
    ),
    ('args.free is not None and args.free["a"] == 1', {"free": {"a": 1}}, {"free": 5}),
]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("checks"))
    return project, project.build(
        *(checked(f"t{n}", check[0]) for n, check in enumerate(CHECKS))
    )


@pytest.mark.parametrize(
    "number", range(len(CHECKS)), ids=[check[0] for check in CHECKS]
)
def test_a_check_decides_the_call(built, number):
    package, (_, passing, failing) = built[1], CHECKS[number]
    assert not isinstance(
        package.validate(f"t{number}", BASE | passing), package.Rejection
    )
    rejection = package.validate(f"t{number}", BASE | failing)
    assert (rejection.code, rejection.message, rejection.hint) == (
        "unmet",
        "A rule.",
        "Mend it.",
    )


@pytest.mark.full
def test_compiled_checks_are_clean_code(built):
    assert_clean_code(built[0].out)


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("args.cuont > 1", "Did you mean `count`?"),
        ('args.reason != "othr"', '"late", "other"'),
        ('args.reason in ("late", "othr")', '"late", "other"'),
        ('args.count == "1"', "can never match"),
        ("args.start is None or args.start > args.reason", "orders date against str"),
        ('ctx.user == "admin"', "`guard: NAME`"),
        ('context.get("role") == "admin"', "`guard: NAME`"),
        ("args.count < user.limit", "`guard: NAME`"),
        ('args.count < Decimal("0.1")', "Write the number itself"),
        ("len(args.note) > 2", "may be None"),
        ("args.note is not None or len(args.note) > 2", "may be None"),
        ("args.owner.lower() == 'a'", "may be None"),
        ("max(x.tag for x in args.lines) == 'a'", "may be None"),
        ("args.when is None or args.when.hour < 9", "Test `args.when.kind` first"),
        ("args.note != null", "Write `None`"),
        ("result.ok", "not defined"),
        ("args.count ** 2 > 1", "not allowed"),
        ('args.reason * args.count == "a"', "combines"),
        ('__import__("os")', "not allowed"),
        ("args.__class__", "no field"),
        ('args.reason.format(args) == ""', "no method"),
        ("(lambda: 1)()", "not allowed"),
        ("(n := 1) > 0", "not allowed"),
        ('f"{args}" == ""', "not allowed"),
        ("all(len for len in args.lines)", "already has a meaning"),
        ("args.count and (x.cents > 0 for x in args.lines)", "`all(...)`"),
        ("len(set(args.lines)) > 1", "one field"),
        ("sorted(args.lines) == args.lines", "cannot order"),
        ('[args.reason for x in args.lines] == ["othr"]', '"late", "other"'),
        ("args.count >", "not a Python expression"),
        ("True)\nimport os\n(True", "not a Python expression"),
        ("args.count > 1, 'message'", "always"),
        ("-" * 1900 + "1", "nests too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_check_is_a_build_error(project, check, words):
    project.add(checked("tool", check))
    (error,) = project.errors()
    assert error["rule"] == "bad-check"
    assert words in f"{error['message']} {error['hint']}"
