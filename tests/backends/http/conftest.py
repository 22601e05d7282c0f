import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

import httpx
import pytest

from tests.support import Project, contract

BASE = "http://shop.test/v1"
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"
TEXT, ANY, OBJECT = {"type": "string"}, {}, {"type": "object"}
DECIMAL = {"type": "number", "format": "decimal"}


def operation(name, request, properties=None, *, keys=None, **http):
    method, path = request.split()
    via = {"service": "shop", "http": {"method": method, "path": path} | http}
    required = ["id"] if "{id}" in path else []
    effect = {"GET": "read", "DELETE": "destructive"}.get(method, "write")
    return contract(name, properties, required, effect=effect, via=via) | (keys or {})


OPEN = {"type": "object", "properties": {"title": TEXT}, "additionalProperties": True}
CONTRACTS = [
    operation("get", "GET /items"),
    operation("post", "POST /items", {"title": TEXT}),
    operation("delete", "DELETE /items/{id}", {"id": TEXT}),
    operation("slow", "GET /items", keys={"timeout_seconds": 20}),
    operation(
        "typed",
        "POST /items",
        keys={"output_schema": {"type": ["object", "null"], "properties": {"n": ANY}}},
    ),
    operation(
        "find",
        "GET /items/{id}.{kind}?v=2",
        {"id": TEXT, "kind": TEXT | {"default": "json"}, "q": ANY, "where": OBJECT}
        | {"trace": ANY, "theme": TEXT, "limit": {"type": "integer", "default": 5}},
        arguments={"trace": {"in": "header", "name": "X-Trace"}, "theme": "cookie"},
        accept="text/csv",
    ),
    operation(
        "pay",
        "POST /items",
        {"sum": DECIMAL, "fee": DECIMAL, "code": DECIMAL | TEXT}
        | {"rate": {"type": "number"}},
        keys={"approval": "always"},
        arguments={"fee": "query"},
    ),
    operation("open_get", "GET /items", keys={"input_schema": OPEN}),
    operation(
        "open_post",
        "POST /items",
        keys={"input_schema": OPEN},
        arguments={"title": {"in": "body", "name": "name"}},
        body={"required": True},
    ),
    operation(
        "upload",
        "POST /items",
        {"logo": ANY, "meta": ANY},
        body={
            "media_type": MULTIPART,
            "required": True,
            "fields": {"logo": {"file": True, "base64": True}},
        },
    ),
]


class Shop:
    """The generated package, with toolboxes whose requests go to a function."""

    def __init__(self, package):
        self.package = package
        self.Http = import_module(".backends", package.__name__).Http

    def chat(self, http, approve=lambda call: True):
        box = self.package.Toolbox(None, backends={"shop": http}, approve=approve)
        return box.conversation()

    def mocked(self, reply=None, base=BASE, client=None, kind=httpx.Client, **options):
        """The conversation has the requests in `sent`."""
        sent = []

        def answer(request):
            sent.append(request)
            return reply(request) if reply else httpx.Response(200, json={"n": 1})

        mock = kind(transport=httpx.MockTransport(answer), **(client or {}))
        chat = self.chat(self.Http(base, client=mock, **options))
        chat.sent = sent
        return chat


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return Shop(Project(tmp_path_factory.mktemp("http")).build(*CONTRACTS))


def error_of(outcome):
    return json.loads(outcome.text)["error"]


class Service(ThreadingHTTPServer):
    """On loopback. `answer` gets each request's handler."""

    def __init__(self):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_GET(handler):
                handler.rfile.read(int(handler.headers.get("content-length", 0)))
                self.requests.append(handler.headers)
                self.answer(handler)

            do_POST = do_GET

            def reply(handler, body, headers=(), length=None):
                handler.send_response(200)
                handler.send_header("Content-Length", length or len(body))
                for name, value in dict(headers).items():
                    handler.send_header(name, value)
                handler.end_headers()
                handler.wfile.write(body)
                handler.wfile.flush()

            def log_message(handler, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.answer = lambda handler: handler.reply(b"fine")

    def handle_error(self, *_):
        """Some tests hang up on it."""


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()
