"""Whole calls, and the requests that they become."""

import email
import json

import httpx
import pytest


def test_method_and_path_are_enough(shop):
    chat = shop.mocked()
    assert chat.call("post", {"title": "a"}).value == {"n": 1}
    chat.call("delete", {"id": "a/b c?d#%2e"})
    post, delete = chat.sent
    assert (post.method, post.url) == ("POST", "http://shop.test/v1/items")
    assert post.headers["content-type"] == "application/json"
    assert post.content == b'{"title":"a"}'
    assert delete.url.raw_path == b"/v1/items/a%2Fb%20c%3Fd%23%252e"
    assert not delete.content and "content-type" not in delete.headers


def test_each_argument_goes_to_its_place_and_only_a_paths_default_is_sent(shop):
    chat = shop.mocked(headers={"Accept": "*/*", "Cookie": "sid=1"})
    chat.call("find", {"id": "7", "q": "a&b=c", "trace": "t", "theme": "x; sid=2"})
    (request,) = chat.sent
    assert request.url.raw_path == b"/v1/items/7.json?v=2&q=a%26b%3Dc"
    assert (request.headers["x-trace"], request.headers["accept"]) == ("t", "text/csv")
    assert request.headers["cookie"] == "sid=1; theme=x%3B%20sid%3D2"


def test_a_decimal_is_sent_as_it_was_written(shop):
    chat = shop.mocked()
    body = '"sum":12345678901234567890.10,"code":"0.50","rate":5'
    call = f'{{{body},"fee":100.00}}'
    chat.call("pay", call)
    chat.approve(json.dumps(chat.check("pay", call)))
    sent = [(request.url.query, request.content.decode()) for request in chat.sent]
    assert sent == [(b"fee=100.00", f"{{{body}}}")] * 2


def test_a_bad_path_is_rejected_before_anyone_is_asked(shop):
    asked = []
    chat = shop.mocked().using(approve=asked.append)
    for outcome in (
        chat.call("delete", {"id": ".."}),
        chat.check("delete", {"id": ""}),
    ):
        assert (outcome.status, outcome.problems[0].path) == ("rejected", "/id")
    assert not asked and not chat.sent


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("open_get", {"admin": "1"}),
        ("open_post", {"name": "takes the place of title"}),
        ("find", {"id": "7", "q": {"admin": 1}}),
        ("find", {"id": "7", "where": {"limit": 900}}),
        ("find", {"id": "7", "where": {"v": 1}}),
    ],
)
def test_no_key_becomes_another_parameter(shop, tool, arguments):
    assert shop.mocked().call(tool, arguments).code == "unknown_argument"


def test_an_open_schemas_keys_are_fields_of_the_body(shop):
    chat = shop.mocked()
    chat.call("open_post", {"title": "a", "more": 1})
    assert json.loads(chat.sent[0].content) == {"name": "a", "more": 1}


def test_no_argument_overrules_the_application(shop):
    chat = shop.mocked(
        base="http://shop.test/v1/?a=1",
        params={"key": "ours"},
        headers={"x-trace": "ours"},
        client={"params": {"b": "2"}, "cookies": {"theme": "ours"}},
    )
    where = dict.fromkeys(["a", "b", "key", "size"], 9)
    chat.call("find", {"id": "7", "where": where, "trace": "x", "theme": "x"})
    (request,) = chat.sent
    assert request.url.raw_path == b"/v1/items/7.json?v=2&size=9&a=1&key=ours&b=2"
    assert request.headers["x-trace"] == "ours"
    assert request.headers["cookie"] == "theme=ours"


def parts_of(request):
    head = f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="content-disposition"),
            part.get_filename(),
            part.get("content-type"),
            part.get_payload(decode=True),
        )
        for part in email.message_from_bytes(head + request.read()).get_payload()
    ]


def test_multipart_with_files(shop):
    chat = shop.mocked()
    logos = ["AP8=", {"content": "AP8=", "filename": 'a"\r\nX: 1.png'}]
    chat.call("upload", {"logo": logos, "meta": {"a": 1}})
    assert parts_of(chat.sent[0]) == [
        ("logo", "logo", "application/octet-stream", b"\x00\xff"),
        ("logo", "a%22%0D%0AX: 1.png", "image/png", b"\x00\xff"),
        ("meta", None, "application/json", b'{"a":1}'),
    ]
    chat.call("upload")
    boundary = chat.sent[1].headers["content-type"].partition("boundary=")[2]
    assert chat.sent[1].content == f"--{boundary}--\r\n".encode()
    for logo in ("not base64", {"content": "", "media_type": "a/b\r\nX: 1"}, 5):
        assert chat.call("upload", {"logo": logo}).problems[0].path == "/logo"


@pytest.mark.parametrize(
    ("url", "options", "said"),
    [
        ("shop.test/api?key=hunter2", {}, "base URL"),
        ("http://shop.test:hunter2", {}, "base URL"),
        (
            "http://shop.test",
            {"headers": {"Key": "hunter2\n"}},
            "`Key` must be one line",
        ),
        ("http://shop.test", {"headers": {"Key": None}}, "not a NoneType"),
        ("http://shop.test", {"headers": "Key: hunter2"}, "must be a mapping"),
        ("http://shop.test", {"client": httpx}, "`client` takes"),
        ("http://shop.test", {"timeout": 0}, "above 0"),
    ],
)
def test_bad_options_are_named_without_their_values(shop, url, options, said):
    with pytest.raises((ValueError, TypeError), match=said) as raised:
        shop.Http(url, **options)
    assert "hunter2" not in str(raised.getrepr(style="native")).split("Error")[-1]
