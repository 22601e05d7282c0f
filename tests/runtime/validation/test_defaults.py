"""A call that is valid before and after its defaults is accepted."""

import itertools
import os
import random

import pytest

from tests.oracles import independent_validator, intact
from tests.support import Project, contract
from toolgen.runtime.schema.view import Schema
from toolgen.runtime.validation.defaults import Filler
from toolgen.runtime.validation.normalize import normalize_arguments

SEED = int(os.environ.get("TOOLGEN_SEED", "1"))
FLAG = {"type": "boolean", "default": True}
INTEGER = {"type": "integer"}


def having(**properties):
    return {"properties": properties}


def record(**properties):
    return {"type": "object", "properties": properties}


def worth(default):
    return INTEGER | {"default": default}


REAL_RUN = having(dry_run={"const": False})
SCHEMAS = {
    "bare": record(dry_run=FLAG) | {"if": REAL_RUN},
    "branches": record(dry_run=FLAG)
    | {"if": REAL_RUN, "then": having(retries=worth(3)), "else": having(rows=worth(9))},
    "nested": record(options=record(dry_run=FLAG) | {"default": {}}, n=INTEGER)
    | {"if": having(options=REAL_RUN), "then": having(n=worth(1))},
    "chained": record(dry_run=FLAG, level=INTEGER)
    | {
        "allOf": [
            {"if": having(level={"const": 1}), "then": having(depth=worth(5))},
            {"if": REAL_RUN, "else": having(level=worth(2))},
        ]
    },
    "either": record(dry_run=FLAG)
    | {
        "anyOf": [
            having(dry_run={"const": False}, retries=worth(3)),
            having(dry_run={"const": True}, rows=worth(9)),
        ]
    },
    "crowded": record(a=INTEGER, b=worth(1)) | {"maxProperties": 1},
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    contracts = (contract(name, input_schema=s) for name, s in SCHEMAS.items())
    return Project(tmp_path_factory.mktemp("defaults")).build(*contracts)


@pytest.mark.parametrize(
    ("tool", "sent", "filled"),
    [
        ("bare", {}, {"dry_run": True}),
        ("branches", {}, {"dry_run": True, "rows": 9}),
        ("branches", {"rows": 2}, {"dry_run": True, "rows": 2}),
        ("branches", {"dry_run": False}, {"dry_run": False, "retries": 3}),
        ("nested", {}, {"options": {"dry_run": True}}),
        ("nested", {"options": {}}, {"options": {"dry_run": True}}),
        ("chained", {}, {"dry_run": True, "level": 2}),
        ("either", {}, {"dry_run": True, "rows": 9}),
    ],
)
def test_a_condition_sees_the_defaults(package, tool, sent, filled):
    args = package.validate(tool, sent)
    assert package.to_json(args) == filled
    assert package.validate(tool, filled) == args


def test_a_rejection_says_that_a_default_caused_it(package):
    rejection = package.validate("crowded", {"a": 1})
    assert rejection.code == "wrong_length"
    assert "takes its default" in rejection.hint


def random_rule(rng, keys, depth):
    """A rule with no defaults of its own, so that the filled call is beyond dispute."""

    def inner():
        return random_rule(rng, keys, depth - 1)

    key = rng.choice(keys)
    leaves = [
        lambda: having(**{key: {"const": rng.randrange(3)}}),
        lambda: having(**{key: {"maximum": rng.randrange(3)}}),
        lambda: having(inner=having(**{key: {"const": rng.randrange(3)}})),
        lambda: having(items={"items": having(**{key: {"minimum": 1}})}),
        lambda: {"required": [key]},
        lambda: {"maxProperties": rng.randint(2, 4)},
    ]
    choices = [
        lambda: {"if": inner(), "then": inner()},
        lambda: {"if": inner(), "then": inner(), "else": inner()},
        lambda: {"dependentSchemas": {key: inner()}},
        lambda: {rng.choice(["anyOf", "oneOf", "allOf"]): [inner(), inner()]},
        lambda: {"not": inner()},
    ]
    return rng.choice(choices if rng.random() < depth / 2 else leaves)()


def random_object(rng, depth):
    members = {k: rng.choice([INTEGER, worth(rng.randrange(3))]) for k in "abc"}
    if depth:
        members["inner"] = random_object(rng, 0) | rng.choice([{}, {"default": {}}])
        members["items"] = {"type": "array", "items": random_object(rng, 0)}
    return record(**members) | {"allOf": [random_rule(rng, "abc", depth + 1)]}


def random_call(rng, depth):
    call = {key: rng.randrange(3) for key in "abc" if rng.random() < 0.4}
    if depth and rng.random() < 0.5:
        call["inner"] = random_call(rng, 0)
    if depth and rng.random() < 0.3:
        call["items"] = [random_call(rng, 0)]
    return call


def with_defaults(schema, value):
    if isinstance(value, list):
        return [with_defaults(schema["items"], item) for item in value]
    if not isinstance(value, dict):
        return value
    members = schema["properties"]
    defaults = {key: s["default"] for key, s in members.items() if "default" in s}
    return {k: with_defaults(members[k], v) for k, v in (defaults | value).items()}


@pytest.mark.parametrize("closed", [True, False])
def test_exactly_the_calls_that_are_valid_before_and_after_are_accepted(closed):
    rng, verdicts = random.Random(SEED + closed), []
    for _ in range(100):
        schema = random_object(rng, 1)
        judge = independent_validator(schema)
        root = Schema(schema, closed=closed, is_call=True).root
        for call in (random_call(rng, 1) for _ in range(10)):
            filled, walk = with_defaults(schema, call), normalize_arguments(
                root, call, True
            )
            verdicts.append(judge.is_valid(call) and judge.is_valid(filled))
            assert verdicts[-1] == (not walk.problems), (schema, call)
            if verdicts[-1]:
                assert walk.value == filled and intact(call, walk.value), (schema, call)
    assert 100 < sum(verdicts) < 900


def test_deep_choices_are_filled_without_going_over_them_twice():
    child = {"$ref": "#/$defs/Node"}
    link = having(child=child, n=worth(1))
    node = record(dry_run=FLAG, child=child) | {
        "anyOf": [link | REAL_RUN, link],
        "if": REAL_RUN,
        "else": link,
    }
    schema = child | {"$defs": {"Node": node}}
    call, filled = {}, {"dry_run": True, "n": 1}
    for _ in range(12):
        call, filled = {"child": call}, {"child": filled, "dry_run": True, "n": 1}
    assert normalize_arguments(Schema(schema).root, call, True).value == filled


def test_independent_conditions_are_decided_together():
    switches = {f"on{n}": FLAG for n in range(30)}
    conditions = [
        {
            "if": having(**{key: {"const": False}}),
            "then": having(**{f"{key}_n": worth(1)}),
        }
        for key in switches
    ]
    schema = Schema(record(**switches) | {"allOf": conditions})
    Filler().complete(schema.root, {})
    known = len(schema._views)
    filled = Filler().complete(schema.root, {"on0": False})
    assert filled == dict.fromkeys(switches, True) | {"on0": False, "on0_n": 1}
    assert len(schema._views) - known < 5  # and not some for each condition


@pytest.mark.full
def test_combinations_of_conditions_are_not_kept_without_end(project):
    flags = {f"flag_{n}": {"type": "boolean"} for n in range(12)}
    conditions = [
        {"if": {"properties": {flag: {"const": True}}}, "then": {"required": [flag]}}
        for flag in flags
    ]
    schema = {"type": "object", "properties": flags, "allOf": conditions}
    tool = project.build(contract(input_schema=schema)).CATALOG.tool("tool")
    for values in itertools.product((False, True), repeat=len(flags)):
        args = tool.examine(dict(zip(flags, values, strict=True)))[0]
        assert args.flag_0 is values[0]
    assert len(tool.input._views) < 2100
