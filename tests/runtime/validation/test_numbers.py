"""Numbers at the edges of what a float holds, judged against exact fractions."""

import json
import random
from decimal import Decimal
from fractions import Fraction
from importlib.metadata import version
from types import SimpleNamespace

import pytest
from packaging.version import Version

from tests.mutations import assert_paths_agree
from tests.runtime.providers import wire
from tests.support import Project, contract

needs_exact_bounds = pytest.mark.skipif(
    Version(version("jsonschema-rs")) < Version("0.68"),
    reason="an older release rounds a long number before it compares it with a bound",
)

#: A schema, and the same rule in exact arithmetic.
RULES = {
    "whole": ({"type": "integer"}, lambda n: n.denominator == 1),
    "below_one": ({"type": "number", "exclusiveMaximum": 1}, lambda n: n < 1),
    "at_most_one": ({"type": "number", "maximum": 1}, lambda n: n <= 1),
    "positive": ({"type": "number", "exclusiveMinimum": 0}, lambda n: n > 0),
    "quarters": (
        {"type": "number", "multipleOf": 0.25},
        lambda n: n % Fraction(1, 4) == 0,
    ),
    "listed": ({"enum": [1, 2**70, -(2**70)]}, lambda n: abs(n) == 2**70 or n == 1),
    "any_number": ({"type": "number"}, lambda n: True),
    "anything": ({}, lambda n: True),
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("numbers")).build(
        *(contract(name, {"n": schema}, ["n"]) for name, (schema, _) in RULES.items()),
        contract("wholes", {"n": {"type": "array", "items": {"type": "integer"}}}),
        contract("mixed", {"count": {"type": "integer"}, "ratio": {"type": "number"}}),
        contract("distinct", {"n": {"type": "array", "uniqueItems": True}}),
    )


def literals():
    rng = random.Random(1)
    for edge in (0, 1, 2**52 + 1, 2**53, 2**63, 2**70):
        yield from (str(edge), f"{edge}.0", f"{edge}.5", f"{edge}e0", f"-{edge}.25")
        for _ in range(12):
            places = rng.randrange(1, 30)
            scaled = edge * 10**places + rng.choice((-1, 1))
            yield f"{scaled}e-{places}"
            yield format(Decimal(f"{scaled}e-{places}"), "f")
    yield from ("1e-400", "-1E-400", "5e-324", "0." + "0" * 400 + "1", "0e-999")


@needs_exact_bounds
@pytest.mark.parametrize("tool", RULES)
def test_both_the_number_sent_and_the_one_handed_over_keep_the_rule(package, tool):
    holds, accepted = RULES[tool][1], 0
    for literal in literals():
        text, sent = f'{{"n": {literal}}}', Fraction(literal)
        assert_paths_agree(package, tool, text)
        args = package.validate(tool, text)
        if isinstance(args, package.Rejection):
            is_plain = (
                len(literal) < 16 and "400" not in literal and "324" not in literal
            )
            assert not (is_plain and holds(sent)), literal
            continue
        accepted += 1
        assert holds(sent), literal
        assert holds(Fraction(repr(args.n))), literal
        assert bool(args.n) == bool(sent), literal
    assert accepted > 2


@pytest.mark.parametrize(
    ("tool", "number", "code", "words"),
    [
        ("below_one", "0.99999999999999999", "out_of_range", "less than 1"),
        pytest.param(
            "below_one",
            "0.99999999999999999",
            "out_of_range",
            "at most 15 digits",
            marks=needs_exact_bounds,
        ),
        ("any_number", "1e-400", "too_large", "Send 0"),
        pytest.param(
            "whole", f"1.{'0' * 100_000}1", "wrong_type", "integer", id="long"
        ),
        ("any_number", "1e-" + "9" * 30, "too_large", "fewer digits"),
        ("whole", "4503599627370497.5", "wrong_type", "integer"),
        ("whole", '"4503599627370497.5"', "wrong_type", "integer"),
        ("wholes", '"[4503599627370497.5]"', "wrong_type", "array"),
    ],
)
def test_the_hint_says_what_to_send(package, tool, number, code, words):
    rejection = package.validate(tool, f'{{"n": {number}}}')
    assert rejection.code == code
    assert words in rejection.hint


@pytest.mark.parametrize(
    ("tool", "number", "code"),
    [
        ("any_number", "1e-400", "too_large"),
        ("at_most_one", "1.00000000000000000001", "out_of_range"),
        ("whole", "1.00000000000000000001", "wrong_type"),
    ],
)
@needs_exact_bounds
def test_a_number_within_a_reply_is_judged_as_written(package, tool, number, code):
    handlers = SimpleNamespace(**{tool: lambda args, ctx: "ran"})
    chat = package.Toolbox(handlers, only=[tool]).conversation()
    reply = json.dumps(wire.reply("anthropic", [(tool, {"n": "NUMBER"})]))
    messages = chat.respond("anthropic", reply.replace('"NUMBER"', number))
    [answer] = wire.answers_in("anthropic", messages)
    assert json.loads(answer.text)["error"]["code"] == code


def test_a_long_number_is_rounded_where_that_breaks_no_rule(package):
    args = package.validate("mixed", '{"count": "1", "ratio": 0.99999999999999999}')
    assert (args.count, args.ratio) == (1, 1.0)


def test_a_decimal_in_a_dict_is_judged_like_its_text(package):
    assert package.validate("whole", {"n": Decimal("5.00")}).n == 5
    assert package.validate("whole", {"n": Decimal("4503599627370497.5")}).code
    assert package.validate("anything", {"n": Decimal("0.1" + "0" * 20 + "1")}).n == 0.1


def test_a_decimal_past_the_limit_is_rejected_in_a_dict(package):
    number = Decimal("0." + "1" * 1300)
    assert package.validate("any_number", {"n": number}).code == "too_large"


def test_an_integer_too_long_to_read_is_rejected(package):
    digits = "-1" + "0" * 4299
    rejection = package.validate("mixed", f'{{"count": {digits}, "stray": 1}}')
    assert rejection.code == "too_large"


def test_an_enum_may_list_an_integer_past_64_bits(package):
    assert package.validate("listed", {"n": 2**70}).n == 2**70
    assert package.validate("listed", {"n": 2**70 + 1}).code == "not_in_enum"


@pytest.mark.parametrize("wrap", [lambda n: n, lambda n: {"id": [n]}])
def test_neighbouring_large_integers_are_told_apart(package, wrap):
    # Compared in pairs, these would take the best part of an hour.
    items = [wrap(2**80 + step) for step in range(50_000)]
    assert len(package.validate("distinct", json.dumps({"n": items})).n) == 50_000
    assert package.validate("distinct", {"n": [*items[:99], items[7]]}).code


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (1, 1.0, True),
        (1, True, False),
        ("1", 1, False),
        ({"a": 1, "b": [0.0]}, {"b": [0], "a": 1.0}, True),
        (["a,b"], ["a", "b"], False),
    ],
)
def test_equality_is_the_same_in_long_arrays(package, one, other, is_same):
    for padding in ([], [[step + 0.5] for step in range(40)]):
        args = package.validate("distinct", {"n": [one, *padding, other]})
        assert isinstance(args, package.Rejection) == is_same
