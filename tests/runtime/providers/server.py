"""A loopback server that plays a script, and refuses what the provider would refuse."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.runtime.definitions import rules
from tests.runtime.providers import histories, streams, wire


class RefusalError(Exception):
    """Raised by a script, to answer with this status and body."""


class Model:
    """`script` takes the answers of each step so far, and gives `wire.reply`'s options.

    Its option `edit` changes the reply before it is sent. The step is read from each
    request's history, so one model serves any number of runs.
    """

    def __init__(self, provider, script):
        self.provider, self.script = provider, script
        self.history, self.answers, self.requests = None, [], []
        self.failing_request = None
        #: Whether to take back only turns that this model sent, exactly as they were.
        self.checks_turns = True
        #: Takes the events of a stream, and gives those to send.
        self.on_stream = iter
        #: Set once a client has left in the middle of a stream.
        self.was_left = threading.Event()
        self._turns, self._kept, self._container = [], [], None

    def respond(self, request):
        self.requests.append(request)
        assert len(self.requests) != self.failing_request, "overloaded"
        self._check_tools(request)
        history = self._history(request)
        histories.check(self.provider, request, history)
        answers = []
        for turn, following in histories.steps(history):
            assert (
                turn in self._turns or not self.checks_turns
            ), "the model's turn was altered"
            answers.append(histories.answers_to(self.provider, turn, following))
        options = dict(self.script(answers))
        edit = options.pop("edit", lambda reply: None)
        reply = wire.reply(self.provider, **options, step=len(answers))
        edit(reply)
        self._turns.append(turn := wire.turn_of(self.provider, reply))
        self.history, self.answers = history + turn, answers
        self._kept = self.history if request.get("conversation") else []
        self._container = reply.get("container", self._container)
        return reply

    def _history(self, request):
        sent = request.get("messages") or request.get("input") or request["contents"]
        # Google's SDK writes signatures in URL-safe base64.
        url_safe = wire.SIGNATURE.replace("+", "-").replace("/", "_")
        sent = json.loads(json.dumps(sent).replace(url_safe, wire.SIGNATURE))
        if self._container:
            given = request.get("container")
            id = given.get("id") if isinstance(given, dict) else given
            assert id == self._container["id"], "the container is required"
        kept = {item["id"] for item in self._kept if "id" in item}
        assert not any(item.get("id") in kept for item in sent), "duplicate item"
        return self._kept + sent

    def _check_tools(self, request):
        tools = (request["toolConfig"] if self.provider == "bedrock" else request)[
            "tools"
        ]
        if self.provider == "gemini":
            tools = json.loads(
                json.dumps(tools).replace(
                    "parameters_json_schema", "parametersJsonSchema"
                )
            )
            tools = tools[0]["functionDeclarations"]
        tools = [tool for tool in tools if tool.get("type") in (None, "function")]
        rules.check_request(self.provider, tools)
        for definition in tools if len(self.requests) == 1 else ():
            rules.check_definition(self.provider, definition)


def _not_json(constant):
    raise ValueError(f"{constant} is not JSON")


@contextmanager
def serving(model):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            try:
                request = json.loads(sent, parse_constant=_not_json)
                if named := re.match(r"/model/([^/]+)/converse", self.path):
                    request["modelId"] = unquote(named[1])
                reply = model.respond(request)
            except RefusalError as refusal:
                self._send(*refusal.args)
            except (AssertionError, KeyError, ValueError) as error:
                said = {"message": repr(error)}
                self._send(400, {"error": {"code": 400, **said}, **said})
            else:
                if request.get("stream") or "stream" in self.path.lower():
                    self._stream(streams.events(model.provider, reply, request))
                else:
                    self._send(200, reply)

        def _send(self, status, body):
            data = json.dumps(body).encode()
            headers = {"Content-Type": "application/json", "Content-Length": len(data)}
            if status == 400:
                headers["x-amzn-errortype"] = "ValidationException"
            self._begin(status, headers)
            self.wfile.write(data)

        def _stream(self, events):
            provider, was_left = model.provider, model.was_left
            media_type = streams.media_type(provider)
            self._begin(
                200, {"Content-Type": media_type, "Transfer-Encoding": "chunked"}
            )
            try:
                for event in model.on_stream(events):
                    if event is streams.DROP:
                        return
                    data = streams.framed(provider, event)
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
                self.wfile.write(b"0\r\n\r\n")
            except ConnectionError:
                was_left.set()

        def _begin(self, status, headers):
            self.send_response(status)
            for name, value in (headers | {"Connection": "close"}).items():
                self.send_header(name, str(value))
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def client_for(provider, url, *, asynchronous=False):
    if provider == "anthropic":
        import anthropic

        cls = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        return cls(base_url=url, api_key="x", max_retries=0)
    if provider == "gemini":
        from google import genai

        return genai.Client(api_key="x", vertexai=False, http_options={"base_url": url})
    if provider == "bedrock":
        import boto3
        from botocore.config import Config

        credentials = {"aws_access_key_id": "x", "aws_secret_access_key": "x"}
        config = Config(retries={"total_max_attempts": 1})
        return boto3.client(
            "bedrock-runtime",
            endpoint_url=url,
            region_name="us-east-1",
            config=config,
            **credentials,
        )
    import openai

    cls = openai.AsyncOpenAI if asynchronous else openai.OpenAI
    return cls(base_url=f"{url}/v1", api_key="x", max_retries=0)
