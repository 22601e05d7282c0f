"""`format: decimal`, from the text of a call to the text of its result."""

import json
from decimal import Decimal as D
from decimal import localcontext
from fractions import Fraction
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.oracles import assert_clean_code, assert_passes
from tests.support import Project
from toolgen.runtime.core.jsontext import encode
from toolgen.runtime.providers.reading import object_or_text

LONG = "12345678901234567890.123456789012345678"
SPECS = {
    "_types.yaml": """
$defs:
  Text: {type: string, format: decimal}
  Number: {type: number, format: decimal}
  Decimal:
    type: object
    properties: {units: {$ref: "#/$defs/Number", default: 1.0}, text: {$ref: "#/$defs/Text"}}
""",
    "take.yaml": f"""
name: take
description: Takes amounts.
effect: read
input_schema:
  type: object
  properties:
    number: {{$ref: "_types.yaml#/$defs/Number"}}
    text: {{$ref: "_types.yaml#/$defs/Text"}}
    cents: {{type: number, format: decimal, multipleOf: 0.01, maximum: 9999999999999999.99}}
    capped: {{type: number, format: decimal, maximum: 100}}
    bounded: {{$ref: "_types.yaml#/$defs/Text", minimum: 0.1, multipleOf: 0.05}}
    either: {{type: [number, string, "null"], format: decimal, minimum: 0}}
    or_all: {{anyOf: [{{$ref: "_types.yaml#/$defs/Number"}}, {{const: all}}]}}
    listed: {{type: number, format: decimal, enum: [5, 0.1, {LONG}]}}
    prices: {{type: array, items: {{$ref: "_types.yaml#/$defs/Text"}}}}
    distinct: {{type: array, uniqueItems: true, items: {{type: number, format: decimal}}}}
    rates: {{type: object, additionalProperties: {{type: number, format: decimal}}}}
    nested: {{$ref: "_types.yaml#/$defs/Decimal"}}
    untagged:
      anyOf:
        - {{type: object, required: [a], properties: {{a: {{type: number, format: decimal}}}}}}
        - {{type: object, required: [b], properties: {{b: {{type: number}}}}}}
    plain: {{type: number, exclusiveMaximum: 1}}
    count: {{type: integer, format: decimal}}
    free: {{}}
""",
    "fill.yaml": f"""
name: fill
description: Has defaults.
effect: read
input_schema:
  type: object
  properties:
    fee: {{type: number, format: decimal, default: 2.50, examples: [{LONG}]}}
    long: {{type: number, format: decimal, default: {LONG}}}
    text: {{type: string, format: decimal, default: "0.00"}}
    lines: {{type: array, items: {{type: number, format: decimal}}, default: [1, 0.10]}}
    plain: {{type: number, default: 2.50}}
examples:
  - arguments: {{fee: {LONG}}}
""",
    "fill_json.json": f"""{{"name": "fill_json", "description": "Has a default.", "effect": "read",
"input_schema": {{"type": "object", "properties":
  {{"long": {{"type": "number", "format": "decimal", "default": {LONG}}}}}}}}}""",
    "pay.yaml": """
name: pay
description: Pays.
effect: destructive
repair: false
input_schema:
  type: object
  required: [amount]
  properties:
    amount: {type: number, format: decimal}
    text: {type: string, format: decimal}
output_schema:
  type: object
  properties:
    amount: {type: number, format: decimal}
    text: {type: string, format: decimal}
    plain: {type: number}
preconditions:
  - {code: nothing, check: args.amount != 0.1, description: "Cannot pay {amount}."}
postconditions:
  - {check: result.amount == args.amount, description: Pays it all.}
""",
    "quote.yaml": """
name: quote
description: Lists prices.
effect: read
input_schema: {type: object}
output_schema: {type: array, items: {type: string, format: decimal}}
""",
    "accept.yaml": """
name: accept
description: Accepts a price.
effect: read
input_schema: {type: object, properties: {price: {type: string, format: decimal}}}
preconditions:
  - {code: unquoted, after: quote, match: {price: "[]"}, description: Needs a quote.}
""",
    "split.yaml": """
name: split
description: Splits a sum.
effect: read
input_schema:
  type: object
  required: [total, parts]
  properties:
    total: {type: string, format: decimal}
    parts: {type: array, items: {type: number, format: decimal}}
preconditions:
  - code: uneven
    check: sum(part * 3 for part in args.parts) / 3 == -(-args.total)
    description: The parts must add up.
  - code: too_much
    check: args.total <= 99999999999999999999999999999999999999.99
    description: It is too much.
""",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("money"))
    for name, text in SPECS.items():
        project.write(name, text)
    return project


@pytest.fixture(scope="module")
def package(project):
    return project.build()


@pytest.fixture
def paid():
    return []


@pytest.fixture
def box(package, paid):
    def pay(args, ctx):
        paid.append(args)
        return {"amount": args.amount, "text": args.text, "plain": D("2.50")}

    handlers = SimpleNamespace(
        pay=pay,
        quote=lambda args, ctx: [D("12.50"), D("1E-8"), 0, 0.1],
        accept=lambda args, ctx: "Done.",
    )
    return package.Toolbox(handlers, only=["pay", "quote", "accept"])


@pytest.mark.parametrize(
    ("key", "sent", "received"),
    [
        ("number", "12.50", D("12.50")),
        ("number", "0.1", D("0.1")),
        ("number", "7", D(7)),
        ("number", LONG, D(LONG)),
        ("number", f'"{LONG}"', D(LONG)),
        ("text", '"-0.000000010"', D("-0.000000010")),
        ("cents", "9999999999999999.99", D("9999999999999999.99")),
        ("bounded", '"0.10"', D("0.10")),
        ("either", "1.10", D("1.10")),
        ("either", f'"{LONG}"', D(LONG)),
        ("either", "null", None),
        ("or_all", "1.10", D("1.10")),
        ("or_all", '"all"', "all"),
        ("listed", "5.00", D("5.00")),
        ("listed", LONG, D(LONG)),
        ("prices", '["1.10"]', [D("1.10")]),
        ("distinct", f'"[1.10, {LONG}]"', [D("1.10"), D(LONG)]),
        ("rates", '{"EUR": 1.10}', {"EUR": D("1.10")}),
        ("untagged", f'{{"a": {LONG}}}', {"a": D(LONG)}),
        ("untagged", '{"b": 1.10}', {"b": 1.1}),
        ("plain", "0.1234567890123456789", 0.12345678901234568),
        ("count", "3.00", 3),
        ("free", '[{"x": 1.10}, 2]', [{"x": 1.1}, 2]),
    ],
)
def test_an_argument_arrives_as_it_was_written(package, key, sent, received):
    args = package.validate("take", f'{{"{key}": {sent}}}')
    assert repr(getattr(args, key)) == repr(received)
    assert package.validate("take", json.dumps(package.to_json(args))) == args


def test_a_dict_may_hold_decimals_and_a_float_is_its_shortest_form(package):
    args = package.validate("take", {"number": 19.99, "nested": {"units": D("1.10")}})
    assert repr((args.number, args.nested.units)) == repr((D("19.99"), D("1.10")))
    assert type(args.nested).__name__ == "Decimal"  # the contract's own class


@pytest.mark.parametrize(
    ("key", "sent", "code", "hint"),
    [
        ("cents", "10000000000000000", "out_of_range", "9999999999999999.99"),
        ("cents", "1.0000000000000000000001", "constraint_failed", "multiple of 0.01"),
        ("bounded", '"0.05"', "out_of_range", "at least 0.1"),
        ("bounded", '"0.11"', "constraint_failed", "multiple of 0.05"),
        ("capped", "100.000000000000000001", "out_of_range", "at most 100"),
        ("either", '"-1"', "out_of_range", "at least 0"),
        ("listed", "0.10000000000000000001", "not_in_enum", LONG),
        ("distinct", "[1.10, 1.1]", "constraint_failed", "no repeated"),
        ("plain", "0.99999999999999999999", "out_of_range", "less than 1"),
        ("plain", '"0.1234567890123456789"', "wrong_type", "a number"),
        ("count", "3.50", "wrong_type", "an integer"),
        ("number", '"NaN"', "wrong_type", "a decimal number"),
        ("number", "true", "wrong_type", "a decimal number"),
        ("text", "12.5", "wrong_type", "like 12.50"),
        ("text", '"1,50"', "bad_format", "a point"),
        ("text", '"1e999999999"', "bad_format", "without an exponent"),
        ("text", '"$5"', "bad_format", "number alone"),
        ("text", '"5\\n"', "bad_format", "number alone"),
        ("text", '"١٢"', "bad_format", "like 12.50"),
        ("text", '"Infinity"', "bad_format", "like 12.50"),
        ("number", "0e-999999999", "too_large", "307 places"),
        ("number", "1e-99999999999999999999", "too_large", "307 places"),
        ("number", "1e999999999", "malformed_json", "finite"),
        pytest.param("number", "1" * 400, "too_large", "307 places", id="whole"),
        pytest.param("number", "0." + "1" * 10**5, "too_large", "1,200", id="fraction"),
        pytest.param("text", f'"{"1" * 10**5}"', "bad_format", "1,200", id="text"),
    ],
)
def test_a_rejection_says_what_is_wanted(package, key, sent, code, hint):
    rejection = package.validate("take", f'{{"{key}": {sent}}}')
    assert rejection.code == code
    assert hint in rejection.hint


def test_defaults_are_as_the_contract_wrote_them(package):
    expected = (D("2.50"), D(LONG), D("0.00"), [D(1), D("0.10")], 2.5)
    for args in (package.validate("fill", "{}"), package.FillArgs()):
        held = (args.fee, args.long, args.text, args.lines, args.plain)
        assert repr(held) == repr(expected)
    assert package.validate("fill_json", {}).long == D(LONG)


AMOUNTS = st.builds(
    lambda units, places: D(f"{units}E-{places}"),
    st.integers(-(10**35), 10**35),
    st.integers(0, 40),
)


@settings(max_examples=40)
@given(st.lists(AMOUNTS, min_size=1, max_size=4))
def test_checks_never_round(package, parts):
    with localcontext(prec=200):
        total = sum(parts)
        wrong = total + D("1E-60")
    assert Fraction(total) == sum(map(Fraction, parts))
    with localcontext(prec=3):
        right = package.validate("split", {"total": f"{total:f}", "parts": parts})
        off = package.validate("split", {"total": f"{wrong:f}", "parts": parts})
    assert (right.parts, off.code) == (parts, "uneven")


def test_a_literal_in_a_check_is_exact_and_a_hint_shows_what_was_sent(package):
    assert package.validate("pay", '{"amount": 0.10}').message == "Cannot pay 0.10."
    assert package.validate("pay", '{"amount": 0.10000000000000000555}').amount
    most = "9" * 38 + ".99"
    assert package.validate("split", {"total": most, "parts": [D(most)]}).total
    over = {"total": f"{most}1", "parts": [D(f"{most}1")]}
    assert package.validate("split", over).code == "too_much"


@pytest.mark.parametrize("amount", ["12.50", "12.5", "100", LONG, "0.00000001"])
def test_an_amount_survives_a_stored_approval(package, box, paid, amount):
    chat = box.conversation()
    pending = chat.check("pay", f'{{"amount": {amount}, "text": "{amount}"}}')
    assert D(str(pending.arguments["amount"])) == D(amount)
    stored, state = json.loads(json.dumps([pending, chat.state()]))
    outcome = box.conversation(state=state).approve(stored)
    assert outcome.text == f'{{"amount":{amount},"text":"{amount}","plain":2.5}}'
    assert repr(paid[0].amount) == repr(outcome.value.text) == repr(D(amount))


def test_the_exact_digits_of_an_approval_are_sealed(box, paid):
    chat = box.conversation()
    pending = chat.check("pay", '{"amount": 12.50}')
    assert chat.approve(pending | {"exact": '{"amount":1250}'}).code == "not_run"
    assert not paid


def test_an_approver_sees_the_amount(box):
    asked = []
    box.conversation().using(approve=asked.append).call("pay", f'{{"amount": {LONG}}}')
    assert (asked[0].args.amount, asked[0].arguments) == (D(LONG), {"amount": LONG})


def test_a_reply_given_as_text_stays_exact_through_a_paused_step(box, paid):
    calls = ",".join(
        f'{{"type": "tool_use", "id": "{n}", "name": "pay", "input": {{"amount": {LONG}{n}}}}}'
        for n in (1, 2)
    )
    reply = f'{{"role": "assistant", "stop_reason": "tool_use", "content": [{calls}]}}'
    chat = box.conversation()
    step = chat.step("anthropic", reply, pause=True).run()
    while step.pending:
        decisions = {call.call_id: True for call in step.pending}
        step = chat.resume_step(json.dumps(step.state)).run(decisions)
    assert [args.amount for args in paid] == [D(f"{LONG}1"), D(f"{LONG}2")]


def test_streamed_arguments_stay_exact_and_can_go_back_to_an_sdk(package):
    streamed = object_or_text(f'{{"number": {LONG}}}')
    assert json.dumps(streamed) == json.dumps({"number": float(LONG)})
    # The package has its own copy of the runtime, so the text goes between them.
    assert package.validate("take", encode(streamed)).number == D(LONG)


def test_a_result_that_is_no_class_keeps_its_strings_and_after_matches_by_value(box):
    chat = box.conversation()
    outcome = chat.call("quote", {})
    assert outcome.text == '["12.50","0.00000001","0","0.1"]'
    assert outcome.value == [D("12.5"), D("1E-8"), 0, D("0.1")]
    chat = box.conversation(state=json.loads(json.dumps(chat.state())))
    for price, status in (("12.5", "ok"), ("0.00", "ok"), ("12.51", "rejected")):
        assert chat.call("accept", {"price": price}).status == status


def test_no_provider_is_sent_the_format_or_a_rounded_number(project, package):
    for path in (project.out / "definitions").glob("*.json"):
        text = path.read_text()
        assert '"format": "decimal"' not in text
        assert "e+19" not in text and "e19" not in text
        if '"take"' in text:
            assert "in decimal format, like 12.50; at least 0.1" in text
            assert "at most 9999999999999999.99" in text


@pytest.mark.full
def test_the_package_is_clean_and_passes_its_own_tests(project, package):
    assert_clean_code(project.out)
    assert_passes("pytest", "-q", "generated", cwd=project.root)
    assert LONG in (project.out / "tests" / "cases" / "fill.json").read_text()
    assert not project.errors("lint", "specs")
