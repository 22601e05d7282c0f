"""Seeded damage to calls, of the kinds that a short cut could overlook."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from http import HTTPMethod, HTTPStatus
from uuid import UUID

_VALUES = [
    *(None, True, False, 0, 1, -1, 5.0, 0.5, -0.0, 2**53, 2.0**53, 10**30, 1e300),
    *(
        "",
        "1",
        "true",
        "null",
        "[]",
        "{}",
        "a:b",
        "é",
        "\ud800",
        float("nan"),
        float("inf"),
    ),
    *(
        "2030-01-31",
        "2030-01-31T09:30:00",
        "2030-01-31T09:30:00.9999999Z",
        "2030-06-30T23:59:60Z",
    ),
    *(
        "2030-01-31t09:30:00-00:00",
        "2030-01-31 09:30:00Z",
        "0000-01-01",
        "123E4567E89B42D3A456426614174000",
    ),
    *([], [None], [1, "a"], {}, {"a": None}, {"a": {"b": 1.0}}),
    json.loads("[" * 63 + "]" * 63),
    json.loads("[" * 64 + "]" * 64),
]
_NOT_JSON = [
    *((1, 2), {1}, b"x", object(), {1: "a", "1": "b"}, timedelta(1), date(2030, 1, 31)),
    *(Decimal("1.5"), Decimal(2), Decimal("1e-400"), Decimal("1e999"), Decimal("NaN")),
    *(
        datetime(2030, 1, 31),
        UUID(int=1),
        HTTPStatus.OK,
        HTTPMethod.GET,
        Decimal("0." + "1" * 1300),
    ),
]


def _mutated(value, rng, values):
    if isinstance(value, dict) and value and rng.random() < 0.9:
        key = rng.choice([*value])
        if rng.random() < 0.1:
            return {k: v for k, v in value.items() if k != key}
        return value | {key: _mutated(value[key], rng, values)}
    if isinstance(value, list) and value and rng.random() < 0.7:
        return [_mutated(value[0], rng, values), *value[1:]]
    if rng.random() < 0.3:
        return value.swapcase() if isinstance(value, str) else json.dumps(value)
    return rng.choice(values)


def _with_a_repeated_key(value, rng):
    """The text of `value`, in which some object has one of its members twice."""
    if isinstance(value, list):
        return "[" + ",".join(_with_a_repeated_key(item, rng) for item in value) + "]"
    if not isinstance(value, dict):
        return json.dumps(value)
    members = [
        f"{json.dumps(k)}{rng.choice([':', ':', ' :'])}{_with_a_repeated_key(v, rng)}"
        for k, v in value.items()
    ]
    if members and rng.random() < 0.5:
        again = rng.choice(members)
        if again[1].isalpha() and rng.random() < 0.3:
            again = f'"\\u{ord(again[1]):04x}{again[2:]}'
        members.insert(rng.randrange(len(members)), again)
    return "{" + ",".join(members) + "}"


def mutated_forms(arguments, rng, count):
    text = json.dumps(arguments)
    yield from (
        arguments,
        text,
        text.encode(),
        bytearray(text.encode()),
        [arguments],
        text + text,
        text[:-1],
        text.replace("1", "1e999", 1),
    )
    yield _mutated(arguments, rng, _NOT_JSON)
    yield " " * 5000 + text.replace("1", "1e999", 1)
    for _ in range(count):
        changed = _mutated(arguments, rng, _VALUES)
        yield changed
        yield json.dumps(changed, ensure_ascii=rng.random() < 0.5)
        # Only a long text is checked for its depth.
        padding = " " * rng.choice([0, 0, 200, 5000])
        yield padding + json.dumps(changed)
        yield _with_a_repeated_key(arguments, rng).replace("[", "[" + padding, 1)
        yield padding + _with_a_repeated_key(arguments, rng)


def assert_paths_agree(package, name, form):
    tool = package.CATALOG.tool(name)
    exact, repairs = tool.examine(form)
    if not isinstance(exact, package.Rejection):
        unrepaired = tool.read_unrepaired(form)
        assert unrepaired is None or (repr(unrepaired), repairs) == (
            repr(exact),
            [],
        ), form
        exact = tool.failed_checks(exact) or exact
    assert repr(tool.validate(form)) == repr(exact), form
