import pytest

from tests.runtime.validation.test_defaults import (
    FLAG,
    INTEGER,
    REAL_RUN,
    SCHEMAS,
    having,
    record,
    worth,
)
from tests.support import contract

SEALED = {"unevaluatedProperties": False}
CLASHING = [
    SCHEMAS["crowded"],
    record(a=worth(1), b=worth(1), c=worth(1)) | {"maxProperties": 2},
    record(b=worth(1)) | {"maxProperties": 3, "additionalProperties": True},
    record(b=worth(1)) | {"allOf": [having(a=INTEGER) | SEALED]},
    record(dry_run=FLAG) | {"if": REAL_RUN, "then": having(a=INTEGER)} | SEALED,
    record(dry_run=FLAG, a=INTEGER) | {"if": REAL_RUN, "else": {"required": ["a"]}},
    record(mode={"enum": ["big", "small"]}, n=worth(9))
    | {"if": having(mode={"const": "small"}), "then": having(n={"maximum": 5})},
    record(Big=worth(1)) | {"propertyNames": {"pattern": "^[a-z]+$"}},
    record(rows={"type": "array", "items": record(n=worth(1)), "uniqueItems": True}),
    record(box=SCHEMAS["crowded"]),
]
SOUND = [
    *(schema for name, schema in SCHEMAS.items() if name != "crowded"),
    record(a=INTEGER, b=worth(1)) | {"maxProperties": 2} | SEALED,
]


def clashes(project, schema, command="lint"):
    project.add(contract(input_schema=schema))
    found = project.findings(command, "specs")
    assert "error" not in [finding["level"] for finding in found]
    return [finding for finding in found if finding["rule"] == "clashing-default"]


@pytest.mark.parametrize("schema", CLASHING)
def test_a_default_that_can_make_a_valid_call_invalid_is_found(project, schema):
    assert len(clashes(project, schema)) == 1


@pytest.mark.parametrize("schema", SOUND)
def test_other_defaults_are_left_alone(project, schema):
    assert clashes(project, schema) == []


def test_the_build_warns_and_shows_the_call(project):
    (found,) = clashes(project, SCHEMAS["crowded"], "build")
    assert found["level"] == "warning"
    assert found["message"] == (
        '{"a":1} is valid, but is rejected once the default of `b` is filled in'
    )
