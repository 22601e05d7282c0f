"""What a handler may return, and what the model then reads."""

import json
import logging
from collections import OrderedDict, deque
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace

import msgspec
import pydantic
import pytest

from tests.support import Project, contract, run_python

STRING, INTEGER, NUMBER = ({"type": t} for t in ("string", "integer", "number"))


def shape(*required, **properties):
    return {"type": "object", "properties": properties, "required": [*required]}


def array(items):
    return {"type": "array", "items": items}


def sealed(schema):
    return schema | {"additionalProperties": False}


OUTPUTS = {
    "nothing": {"type": "null"},
    "text": STRING,
    "filled_text": STRING | {"minLength": 1},
    "maybe": {"anyOf": [shape("id", id=STRING), {"type": "null"}]},
    "refund": shape(
        "amount",
        amount=NUMBER,
        refund_id=STRING,
        updated_at=STRING,
        price=STRING,
        note={"type": ["string", "null"]},
        wait=STRING | {"format": "duration"},
        rows=array(shape("no", no=INTEGER, unit=STRING)),
        by_name={"type": "object", "additionalProperties": shape(no=INTEGER)},
    ),
    "tagged": {
        "oneOf": [
            sealed(shape("kind", kind={"const": "card"}, digits=STRING)),
            sealed(shape("kind", kind={"const": "cash"}, change=INTEGER)),
        ]
    },
    "untagged": {
        "anyOf": [
            sealed(shape("paid", paid=INTEGER, receipt=STRING)),
            sealed(shape("error", error=STRING)),
        ]
    },
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("results")).build(
        contract("free", effect="write"),
        contract("logged", output_schema=OUTPUTS["refund"]),
        *(contract(n, effect="write", output_schema=s) for n, s in OUTPUTS.items()),
    )


@pytest.fixture
def chat_of(package):
    def make(tool, returned):
        handlers = SimpleNamespace(**{tool: lambda args, ctx: returned})
        return package.Toolbox(handlers, only=[tool]).conversation()

    return make


@pytest.fixture
def outcome_of(chat_of):
    return lambda tool, returned: chat_of(tool, returned).call(tool)


@pytest.mark.parametrize(
    ("tool", "returned", "words"),
    [
        ("nothing", None, "no value"),
        ("maybe", None, "no value"),
        ("text", "", "empty"),
        ("text", " \n", '" \\n"'),
    ],
)
def test_an_empty_result_that_the_schema_allows(outcome_of, tool, returned, words):
    outcome = outcome_of(tool, returned)
    assert (outcome.status, outcome.value) == ("ok", returned)
    assert "succeeded" in outcome.text
    assert words in outcome.text


@pytest.mark.parametrize(
    ("tool", "returned"),
    [("free", None), ("free", ""), ("text", None), ("filled_text", "")],
)
def test_any_other_empty_result_is_a_fault(outcome_of, tool, returned):
    assert outcome_of(tool, returned).code == "empty_result"


@pytest.mark.parametrize(
    ("tool", "returned", "kept", "dropped"),
    [
        ("refund", {"amount": 1, "pin": "SECRET"}, {"amount": 1}, ("/pin",)),
        ("refund", {"amount": 1, "blob": b"SECRET"}, {"amount": 1}, ("/blob",)),
        ("refund", {"amount": 1, "created_at": ""}, {"amount": 1}, ("/created_at",)),
        (
            "refund",
            {"amount": 1, "refund_id": None, "note": None},
            {"amount": 1, "note": None},
            (),
        ),
        (
            "refund",
            {"amount": 1, "rows": [{"no": 1, "x": 1}, {"no": 2, "x": 1, "unit": None}]},
            {"amount": 1, "rows": [{"no": 1}, {"no": 2}]},
            ("/rows/*/x",),
        ),
        (
            "refund",
            {"amount": 1, "by_name": {"ann": {"no": 1, "x": 2}}},
            {"amount": 1, "by_name": {"ann": {"no": 1}}},
            ("/by_name/*/x",),
        ),
        ("maybe", {"id": "a", "x": 1}, {"id": "a"}, ("/x",)),
        ("tagged", {"kind": "cash", "digits": "1"}, {"kind": "cash"}, ("/digits",)),
        ("untagged", {"paid": 1, "x": 1}, {"paid": 1}, ("/x",)),
        ("untagged", {"paid": 1, "receipt": None}, {"paid": 1}, ()),
    ],
)
def test_what_has_no_place_is_dropped(outcome_of, tool, returned, kept, dropped):
    outcome = outcome_of(tool, returned)
    assert json.loads(outcome.text) == kept
    assert (outcome.status, outcome.dropped) == ("ok", dropped)


@pytest.mark.parametrize(
    ("tool", "returned"),
    [
        ("refund", {"amount": 1, "refundId": "r1"}),
        ("refund", {"amount": 1, "refnud_id": "r1"}),
        ("refund", {"amount": None}),
        ("untagged", {"paid": 1, "error": "declined"}),
        ("untagged", {"paid": 1, "error": None}),
        ("untagged", {"error": "declined", "receipt": None}),
    ],
)
def test_dropping_hides_no_misspelling_and_picks_no_branch(outcome_of, tool, returned):
    assert outcome_of(tool, returned).code == "invalid_result"


def test_each_drop_is_logged_once_and_without_its_value(outcome_of, caplog):
    rows = [{"no": no, "pin": "SECRET", "unit": None} for no in range(3)]
    with caplog.at_level(logging.WARNING, "toolgen"):
        for _ in range(2):
            outcome_of("logged", {"amount": 1, "rows": rows})
    first, second = caplog.messages
    assert "'/rows/*/pin'" in first
    assert "'/rows/*/unit'" in second
    assert "SECRET" not in caplog.text


@dataclass
class Row:
    no: int
    unit: str | None = None


class Refund(pydantic.BaseModel):
    amount: Decimal | float
    reference: pydantic.AnyUrl | None = pydantic.Field(None, alias="refund_id")
    price: Decimal = Decimal("12.50")
    wait: timedelta = timedelta(hours=1, seconds=5)
    rows: list[Row] = [Row(1)]


def test_a_pydantic_model_is_a_result(outcome_of):
    returned = Refund(amount=Decimal("0.10"), refund_id="https://example.com/1")
    assert json.loads(outcome_of("refund", returned).text) == {
        "amount": 0.1,
        "refund_id": "https://example.com/1",
        "price": "12.50",
        "wait": "PT1H0M5S",
        "rows": [{"no": 1}],
    }
    assert outcome_of("free", Refund(amount=float("nan"))).code == "invalid_result"


class Record(pydantic.BaseModel, extra="allow"):
    amount: int = 1


@pytest.mark.parametrize("value", [b"\xff", object()])
def test_what_pydantic_cannot_write_is_dropped_or_named(outcome_of, caplog, value):
    assert outcome_of("refund", Record(blob=value)).text == '{"amount":1}'
    assert outcome_of("free", Record(blob=value)).code == "invalid_result"
    assert f"the {type(value).__name__} at /blob" in caplog.text


class Prices(pydantic.BaseModel):
    shown: Decimal = Decimal(5)
    wait: timedelta = timedelta(minutes=5)
    distinct: set[Decimal] = {Decimal("10.5"), Decimal(9)}
    latest: deque[Decimal] = deque([Decimal("1.5")])
    tags: set[str] = {*"hgfedcba"}

    @pydantic.field_serializer("shown", "wait", when_used="json")
    def in_words(self, value):
        return f"about {value}"


def test_a_pydantic_model_keeps_its_numbers_and_its_serializers(outcome_of):
    assert json.loads(outcome_of("free", Prices()).text) == {
        "shown": "about 5",
        "wait": "about 0:05:00",
        "distinct": [9, 10.5],
        "latest": [1.5],
        "tags": [*"abcdefgh"],
    }


class Cash(msgspec.Struct, tag_field="kind", tag="cash"):
    change: int


@pytest.mark.parametrize(
    ("returned", "data"),
    [
        ({10, 9, 1.5}, [1.5, 9, 10]),
        (frozenset("cab"), ["a", "b", "c"]),
        (deque([range(2)]), [[0, 1]]),
        (Cash(5), {"kind": "cash", "change": 5}),
        (PurePosixPath("/srv/a b"), "/srv/a b"),
        (MappingProxyType({"row": Row(1)}), {"row": {"no": 1, "unit": None}}),
        (timedelta(), "P0D"),
        (timedelta(days=2), "P2D"),
        (timedelta(hours=10), "PT10H"),
        (timedelta(minutes=10), "PT10M"),
        (timedelta(days=1, seconds=20), "P1DT20S"),
        (timedelta(minutes=-90), "-PT1H30M"),
        (timedelta(milliseconds=250), "PT0.25S"),
    ],
)
def test_other_python_values_are_results(outcome_of, returned, data):
    assert json.loads(outcome_of("free", [returned]).text) == [data]


@pytest.mark.parametrize("tool", ["free", "refund"])
@pytest.mark.parametrize(
    "digits", ["12345678901234567.89", "0.1000000000000000000001", "9007199254740993"]
)
def test_no_number_is_rounded(outcome_of, tool, digits):
    outcome = outcome_of(tool, {"amount": Decimal(digits)})
    assert outcome.text == f'{{"amount":{digits}}}'


@pytest.mark.parametrize("digits", ["12345678901234567891.00", "1E+30"])
def test_a_whole_decimal_is_an_integer(outcome_of, digits):
    outcome = outcome_of("refund", {"amount": 1, "rows": [{"no": Decimal(digits)}]})
    assert json.loads(outcome.text)["rows"] == [{"no": int(Decimal(digits))}]


def test_structured_content_holds_a_decimal_as_a_number(chat_of):
    chat = chat_of("refund", {"amount": Decimal("12345678901234567.89")})
    (result,) = chat.respond("mcp", {"name": "refund", "arguments": {}})
    assert result["content"][0]["text"] == '{"amount":12345678901234567.89}'
    assert isinstance(result["structuredContent"]["amount"], float)


@pytest.mark.parametrize("tool", ["free", "refund"])
@pytest.mark.parametrize("value", [b"SECRET", object(), float("inf"), Decimal("NaN")])
def test_a_value_that_cannot_be_written_is_named(outcome_of, caplog, tool, value):
    outcome = outcome_of(tool, {"amount": 1, "rows": [{"no": 1}, {"no": value}]})
    assert outcome.code == "invalid_result"
    assert f"the {type(value).__name__} at /rows/1/no" in caplog.text
    assert "SECRET" not in str(outcome.exception) + outcome.text


@pytest.mark.parametrize("tool", ["free", "refund"])
def test_keys_keep_the_order_that_they_were_moved_to(outcome_of, tool):
    ranking = OrderedDict(a={}, b={})
    ranking.move_to_end("a")
    outcome = outcome_of(tool, {"amount": 1, "by_name": ranking})
    assert [*json.loads(outcome.text)["by_name"]] == ["b", "a"]


def test_a_result_that_contains_itself_is_a_fault(outcome_of):
    endless = []
    endless.append(endless)
    assert "levels deep" in str(outcome_of("free", endless).exception)


HANDLERS = """
from generated import Context, FreeArgs, Handlers, Toolbox

class Tools(Handlers):
    def free(self, args: FreeArgs, ctx: Context[None]) -> {returns}:
        return {value}

toolbox = Toolbox(Tools())
"""


@pytest.mark.full
def test_a_type_checker_refuses_none_without_a_schema(tmp_path):
    project = Project(tmp_path)
    project.build(contract("free"))
    for name, returns, value in [("good", "set[int]", "{1}"), ("bad", "None", "")]:
        source = HANDLERS.format(returns=returns, value=value)
        (tmp_path / f"{name}.py").write_text(source)
    checked = run_python("-m", "mypy", "good.py", "bad.py", cwd=tmp_path)
    assert "bad.py:5: error: Return type" in checked.stdout
    assert "Found 1 error" in checked.stdout


@pytest.mark.full
def test_the_generated_tests_fail_on_a_dropped_key(tmp_path):
    project = Project(tmp_path)
    settings = '[tool.toolgen]\ntoolbox = "tools:toolbox"\n'
    (tmp_path / "pyproject.toml").write_text(settings)
    source = HANDLERS.format(returns="object", value='{"id": "a", "pin": 1}')
    (tmp_path / "tools.py").write_text(source)
    project.build(contract("free", output_schema=shape("id", id=STRING)))
    tested = run_python("-m", "pytest", "-q", "generated", cwd=tmp_path)
    assert "output_schema does not declare /pin" in tested.stdout
    assert tested.returncode == 1
