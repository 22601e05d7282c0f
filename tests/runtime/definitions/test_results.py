import pytest
from jsonschema import Draft7Validator, Draft202012Validator

from toolgen.runtime.definitions.results import listed_result

TEXT = {"type": "string"}


def test_a_tuple_is_right_in_draft_7_and_exact_in_2020():
    listed = listed_result(
        {"type": "array", "prefixItems": [TEXT], "items": {"type": "integer"}}
    )
    assert Draft7Validator(listed).is_valid(["a", 1])
    verdicts = map(Draft202012Validator(listed).is_valid, (["a", 1], [1], ["a", "b"]))
    assert [*verdicts] == [True, False, False]


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "number", "multipleOf": 0.01}, "a multiple of 0.01"),
        ({"type": "array", "not": {"prefixItems": [TEXT]}}, "prefixItems"),
        (TEXT | {"format": "email"}, "in email format"),
    ],
)
def test_what_a_client_would_misjudge_is_put_into_words(schema, words):
    listed = listed_result(schema)
    assert listed.keys() <= {"type", "items", "description"}
    assert words in listed["description"]


def test_the_rest_stays():
    schema = TEXT | {"maxLength": 10, "pattern": "^2", "format": "date"}
    assert listed_result(schema) == schema
