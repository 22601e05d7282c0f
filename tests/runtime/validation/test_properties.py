"""The rules of validation, over random schemas, against the `jsonschema` package."""

import copy
import json
import os
import random
import typing
from types import UnionType

import msgspec
import pytest

from tests.mutations import assert_paths_agree, mutated_forms
from tests.oracles import (
    assert_clean_code,
    assert_passes,
    independent_validator,
    intact,
)
from tests.strategies import object_schema
from tests.support import Project, contract

SEED = int(os.environ.get("TOOLGEN_SEED", "1"))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The project, its package, and (tool, judge, call, is_closed) for many calls."""
    rng = random.Random(SEED)
    schemas = {f"tool_{number}": object_schema(rng, 3) for number in range(45)}
    closed = {name: rng.random() < 0.7 for name in schemas}
    project = Project(tmp_path_factory.mktemp("random"))
    package = project.build(
        *(
            contract(name, input_schema=s.schema, close_objects=closed[name])
            for name, s in schemas.items()
        )
    )
    calls = []
    for name, generated in schemas.items():
        judge = independent_validator(generated.schema)
        for _ in range(12):
            forms = mutated_forms(generated.draw(), rng, 1)
            calls += [(name, judge, form, closed[name]) for form in forms]
    return project, package, calls


def plain_calls(calls):
    for name, judge, form, closed in calls:
        try:
            if (
                isinstance(form, dict)
                and json.loads(
                    json.dumps(form, allow_nan=False, ensure_ascii=False).encode()
                )
                == form
            ):
                yield name, judge, form, closed
        except (ValueError, TypeError):
            continue


def has_type(value, annotation):
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, UnionType):
        return any(has_type(value, member) for member in members)
    if origin is typing.Literal:
        return any(type(value) is type(m) and value == m for m in members)
    if origin in (list, dict):
        held = value.values() if isinstance(value, dict) else value
        return type(value) is origin and all(
            has_type(item, members[-1]) for item in held
        )
    if isinstance(value, msgspec.Struct) and type(value) is annotation:
        return all(
            has_type(getattr(value, f.name), f.type)
            for f in msgspec.structs.fields(value)
        )
    return annotation is typing.Any or type(value) is (annotation or type(None))


def test_what_is_accepted_is_valid_typed_and_stable(world):
    _, package, calls = world
    accepted = 0
    for name, judge, form, _ in calls:
        args = package.validate(name, form)
        if isinstance(args, package.Rejection):
            assert len(args.text) <= 2000
            continue
        accepted += 1
        assert judge.is_valid(package.to_json(args)), (name, form)
        assert has_type(args, type(args)), (name, form)
        assert package.validate(name, package.to_json(args)) == args, (name, form)
    assert accepted > 500


def test_valid_values_are_never_altered_and_invalid_ones_never_pass_unrepaired(world):
    _, package, calls = world
    for name, judge, form, closed in plain_calls(calls):
        before = copy.deepcopy(form)
        args, repairs = package.CATALOG.tool(name).examine(form)
        assert form == before
        if isinstance(args, package.Rejection):
            # Without closing, only our limits or a clash of defaults refuse a valid call.
            excused = closed or args.code == "too_large" or "in full" in args.hint
            clash = "takes its default" in args.hint
            assert not judge.is_valid(form) or excused or clash, (name, form)
        elif not repairs:
            assert judge.is_valid(form), (name, form)
            assert intact(form, package.to_json(args)) or "9999999" in json.dumps(
                form
            ), (name, form)
        else:
            assert not judge.is_valid(form) or closed, (name, form)


def test_the_short_cut_agrees_with_the_exact_path(world):
    _, package, calls = world
    taken = 0
    for name, _, form, _ in calls:
        assert_paths_agree(package, name, form)
        taken += package.CATALOG.tool(name).read_unrepaired(form) is not None
    assert taken > 50


@pytest.mark.full
def test_the_package_is_clean_and_passes_its_tests(world):
    assert_passes("pytest", "-q", "generated", cwd=world[0].root)
    assert_clean_code(world[0].out)
