"""Changes that reject no call that is valid as sent, and still break callers."""

import pytest

from tests.diff.mutations import rewritten
from tests.diff.test_schemas import (
    INTEGER,
    STRING,
    array,
    record,
    returns,
    takes,
    variant,
)
from tests.support import contract


def paged(size, required=(), **more):
    return record(required, size=INTEGER | {"default": size}, **more)


def either(*branches):
    return {"anyOf": [*branches]}


SMALL, LARGE = paged(1), paged(2)
BY_A, BY_B = paged(1, ["a"], a=INTEGER), paged(2, ["b"], b=INTEGER)


def up_to(most):
    return paged(1, ["n"], n=INTEGER | {"maximum": most})


OVERLAPPING = [
    (SMALL, LARGE),
    (record(a=INTEGER), record(b=INTEGER | {"default": 1})),
    (record(inner=SMALL), record(inner=LARGE)),
    (array(SMALL), array(LARGE)),
    (BY_A, BY_B),  # a call with both keys takes both branches
]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((either(*pair), either(*pair[::-1])) for pair in OVERLAPPING),
        (SMALL, either(LARGE, SMALL)),
        (either(up_to(5), paged(2, n=INTEGER)), either(up_to(6), paged(2, n=INTEGER))),
        (SMALL, {"type": "object"}),
        (array(record(inner=SMALL)), {}),
    ],
)
def test_a_call_that_gets_other_defaults_is_broken(versions, old, new):
    assert {*versions.rules(takes(old), takes(new), "error")} == {"default-changed"}


@pytest.mark.parametrize(
    ("old", "new"),
    [(either(SMALL, LARGE), either(LARGE, SMALL)), (SMALL, record(other=INTEGER))],
)
def test_so_is_a_result(versions, old, new):
    assert {*versions.rules(returns(old), returns(new), "error")} == {"default-changed"}


TAGGED = [variant(kind, size=INTEGER | {"default": n}) for n, kind in enumerate("ab")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (either(*TAGGED), either(*TAGGED[::-1])),
        (either(SMALL, paged(1, a=INTEGER)), either(paged(1, a=INTEGER), SMALL)),
        (either(SMALL, LARGE), either(SMALL | {"description": "Few."}, LARGE)),
        (either(SMALL, LARGE), either(paged(1, a=INTEGER), LARGE)),
        (SMALL, either(SMALL, paged(2, a=INTEGER))),
    ],
)
def test_a_change_that_keeps_every_default_passes(versions, old, new):
    assert versions.rules(takes(old), takes(new), "error") == []


def test_branches_behind_references_are_told_apart_by_their_keys(versions):
    def referring(**more):
        defs = {"A": BY_A, "B": paged(2, ["b"], b=INTEGER, **more)}
        union = either({"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"})
        return contract(input_schema=record(x=union) | {"$defs": defs})

    assert versions.rules(referring(), referring(c=INTEGER)) == ["input-widened"]


def test_reordering_loses_no_repair(versions):
    counted, named = (record(["a", "b"], a=INTEGER, b=b) for b in (INTEGER, STRING))
    schema = record(x=either(counted, named))
    old, new = (contract(input_schema=s) for s in (schema, rewritten(schema)))
    assert versions.rules(old, new) == []


def conditional(member):
    rule = {"if": {"properties": {"box": {"required": ["a"]}}, "required": ["box"]}}
    return (
        record(box=record(a=member), b=INTEGER) | rule | {"then": {"required": ["b"]}}
    )


NUMBERS = record(["a", "b"], a=INTEGER, b=INTEGER)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        # {"box": {"a": null}} had its null dropped, and now needs `b`.
        (conditional(INTEGER), conditional({"type": ["integer", "null"]})),
        # {"a": "1", "b": "2"} had one reading, and now has two.
        (NUMBERS, either(NUMBERS, record(["a", "b"], a=INTEGER, b=STRING))),
    ],
)
def test_a_change_that_can_lose_a_repaired_call_fails(versions, old, new):
    assert versions.rules(takes(old), takes(new), "error")
