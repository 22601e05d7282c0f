import json

import pytest

from tests.support import contract

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
DECIMAL = {"format": "decimal"}


def takes(schema):
    return contract(properties={"x": schema}, required=["x"])


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (NUMBER, NUMBER | DECIMAL, ["decimal-added"]),
        (NUMBER | DECIMAL, NUMBER, ["decimal-removed"]),
        (TEXT, TEXT | DECIMAL, ["input-narrowed"]),
        (TEXT | DECIMAL, TEXT, ["input-widened"]),
        (TEXT | DECIMAL, TEXT | DECIMAL | {"maximum": 5}, ["input-narrowed"]),
        (
            TEXT | DECIMAL | {"maximum": 5},
            TEXT | DECIMAL | {"maximum": 5.5},
            ["input-widened"],
        ),
    ],
)
def test_the_format_and_its_bounds_are_compared(versions, old, new, rules):
    assert versions.rules(takes(old), takes(new)) == rules


def test_digits_that_a_float_lacks_are_compared(versions):
    text = json.dumps(takes(NUMBER | DECIMAL | {"maximum": "MOST"}))
    versions.old.write("tool.json", text.replace('"MOST"', "9999999999999999.99"))
    versions.new.write("tool.json", text.replace('"MOST"', "9999999999999999.98"))
    (found,) = versions.diff()
    assert found.rule == "input-narrowed"
    assert found.example["x"].startswith("9999999999999999.9")
