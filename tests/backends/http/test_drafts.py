"""Arguments to the parts of a request. The expected texts follow OpenAPI's table of styles."""

from decimal import Decimal

import msgspec
import pytest

from toolgen.backends.http.drafts import Drafter
from toolgen.backends.http.styles import query_text
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.via import FORM, Operation

VALUES = ("red", ["red", "tan"], {"R": 100, "G": 200})


def drafter(path="/", required=(), **http):
    schema = {"properties": {"color": {"type": ["string", "array", "object"]}}}
    schema["required"] = [*required]
    operation = msgspec.convert({"method": "POST", "path": path} | http, Operation)
    return Drafter(Contract("tool", "", "read", schema), operation)


def placing(location, **encoding):
    path = "/{color}" if location == "path" else "/"
    return drafter(path, arguments={"color": {"in": location} | encoding})


def written(location, value, **encoding):
    draft = placing(location, **encoding).draft({"color": value})
    return {
        "path": draft.path[1:],
        "query": query_text(draft.query),
        "header": draft.headers.get("color"),
        "cookie": query_text(draft.cookies),
    }[location]


@pytest.mark.parametrize(
    "row",
    [
        "path simple no red red,tan R,100,G,200",
        "path simple yes red red,tan R=100,G=200",
        "path label no .red .red,tan .R,100,G,200",
        "path label yes .red .red.tan .R=100.G=200",
        "path matrix no ;color=red ;color=red,tan ;color=R,100,G,200",
        "path matrix yes ;color=red ;color=red;color=tan ;R=100;G=200",
        "path pipeDelimited no red red%7Ctan R%7C100%7CG%7C200",
        "query form no color=red color=red,tan color=R,100,G,200",
        "query form yes color=red color=red&color=tan R=100&G=200",
        "query spaceDelimited no color=red color=red%20tan color=R%20100%20G%20200",
        "query pipeDelimited no color=red color=red%7Ctan color=R%7C100%7CG%7C200",
        "query pipeDelimited yes color=red color=red&color=tan R=100&G=200",
        "query tabDelimited no color=red color=red%09tan color=R%09100%09G%09200",
        "query deepObject yes color=red color%5B0%5D=red&color%5B1%5D=tan "
        + "color%5BR%5D=100&color%5BG%5D=200",
        "header simple no red red,tan R,100,G,200",
        "header simple yes red red,tan R=100,G=200",
        "header pipeDelimited no red red|tan R|100|G|200",
        "cookie form no color=red color=red,tan color=R,100,G,200",
        "cookie form yes color=red color=red&color=tan R=100&G=200",
    ],
)
def test_each_style(row):
    location, style, explode, *texts = row.split()
    encoding = {"style": style, "explode": explode == "yes"}
    assert [written(location, value, **encoding) for value in VALUES] == texts


@pytest.mark.parametrize(
    ("value", "encoding", "text"),
    [
        ([True, 5.0, 1e-7, None], {"explode": False}, "true,5,0.0000001"),
        (Decimal("12345678901234567890.10"), {}, "12345678901234567890.10"),
        (["a,b", "é +"], {"explode": False}, "a%2Cb,%C3%A9%20%2B"),
        ("a/b:c&d=e#f+", {"allow_reserved": True}, "a/b:c%26d%3De%23f%2B"),
        ({"a": [1]}, {"media_type": "application/json"}, "%7B%22a%22%3A%5B1%5D%7D"),
        ("", {}, ""),
        ([], {"style": "deepObject"}, ""),
    ],
)
def test_a_value_in_the_query(value, encoding, text):
    assert written("query", value, **encoding) == f"color={text}"


@pytest.mark.parametrize("location", ["query", "header", "cookie"])
def test_null_is_not_sent_as_a_parameter(location):
    assert not written(location, None)


@pytest.mark.parametrize(
    ("location", "encoding", "value"),
    [
        *(
            ("path", {}, value)
            for value in (
                "",
                ".",
                "..",
                "a/../b",
                "a\\..",
                "./a",
                [],
                ["a", ".."],
                None,
            )
        ),
        ("path", {"style": "label"}, "/a"),
        ("header", {}, "a\r\nX-Admin: 1"),
        ("header", {}, " a"),
        ("header", {}, "é"),
        ("header", {}, ["a,b"]),
        ("query", {"style": "pipeDelimited"}, ["a|b"]),
        ("query", {"style": "deepObject"}, {"a][b": 1}),
        ("query", {}, "a" * 70_000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_would_leave_its_place_is_a_problem(location, encoding, value):
    assert placing(location, **encoding).problems({"color": value})


NESTED = {"color": {"lines": [{"n": 1}, {"n": 2}], "a b": "c&d"}}


@pytest.mark.parametrize(
    ("body", "arguments", "content"),
    [
        ({}, {"color": [None, Decimal("0.10")]}, b'{"color":[null,0.10]}'),
        ({"required": True}, {}, b"{}"),
        ({"argument": "color"}, {"color": ["a"]}, b'["a"]'),
        ({"argument": "color"}, {"color": "a"}, b'"a"'),
        ({"argument": "color", "media_type": "text/csv"}, {"color": "é"}, b"\xc3\xa9"),
        ({"argument": "color", "base64": True}, {"color": "AP8="}, b"\x00\xff"),
        ({"argument": "color", "media_type": FORM}, {"color": {"a": 1}}, b"a=1"),
        ({"media_type": FORM}, {"color": ["a", "b"]}, b"color=a&color=b"),
        ({"media_type": FORM}, {"color": {"a": 1}}, b"color=%7B%22a%22%3A1%7D"),
        (
            {"media_type": FORM, "style": "deepObject"},
            NESTED,
            b"color%5Blines%5D%5B0%5D%5Bn%5D=1&color%5Blines%5D%5B1%5D%5Bn%5D=2"
            + b"&color%5Ba%20b%5D=c%26d",
        ),
        (
            {"media_type": FORM, "fields": {"color": {"explode": False}}},
            {"color": ["a", "b"]},
            b"color=a,b",
        ),
        (
            {"media_type": "multipart/form-data"},
            {"color": ["a", {"b": 1}]},
            [
                ("color", (None, b"a", None)),
                ("color", (None, b'{"b":1}', "application/json")),
            ],
        ),
    ],
)
def test_bodies(body, arguments, content):
    assert drafter(body=body).draft(arguments).payload.content == content


def test_an_empty_list_is_sent_only_where_it_is_required():
    assert drafter(method="GET").draft({"color": []}).query == []
    draft = drafter(method="GET", required=["color"]).draft({"color": []})
    assert query_text(draft.query) == "color="


def test_a_body_with_nothing_in_it_is_not_sent():
    assert drafter().draft({}).payload is None
    assert drafter(body={"argument": "color"}).draft({}).payload is None
