"""A loopback server that plays a script, and refuses what the provider would refuse."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.runtime.definitions import rules
from tests.runtime.providers import wire


class Model:
    """`script` takes the answers of each step so far, and gives `wire.reply`'s options."""

    def __init__(self, provider, script):
        self.provider, self.script = provider, script
        self.history, self.answers, self.requests = None, [], []
        self.unanswered = 0
        self.failing_request = None

    def respond(self, request):
        self.requests.append(request)
        assert len(self.requests) != self.failing_request, "overloaded"
        self._check_tools(request)
        history = request.get("messages") or request.get("input") or request["contents"]
        # The SDK writes signatures in URL-safe base64.
        history = json.loads(
            json.dumps(history).replace(
                wire.SIGNATURE.replace("+", "-").replace("/", "_"), wire.SIGNATURE
            )
        )
        if self.history is not None:
            assert (
                history[: len(self.history)] == self.history
            ), "the model's turn was altered"
            answers = wire.answers_in(self.provider, history[len(self.history) :])
            expected = [f"call_{len(self.answers)}_{n}" for n in range(self.unanswered)]
            assert [
                answer.id for answer in answers
            ] == expected, "each call needs its result"
            assert all(
                isinstance(a.text, str) and a.text for a in answers
            ), "a result is empty"
            self.answers.append(answers)
        options = self.script(self.answers)
        reply = wire.reply(self.provider, **options, step=len(self.answers))
        self.history = history + wire.turn_of(self.provider, reply)
        self.unanswered = len(options.get("calls", ()))
        return reply

    def _check_tools(self, request):
        tools = request.get("toolConfig", request)["tools"]
        if self.provider == "gemini":
            tools = json.loads(
                json.dumps(tools).replace(
                    "parameters_json_schema", "parametersJsonSchema"
                )
            )
            tools = tools[0]["functionDeclarations"]
        rules.check_request(self.provider, tools)
        for definition in tools if len(self.requests) == 1 else ():
            rules.check_definition(self.provider, definition)


@contextmanager
def serving(model):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                status, body = 200, model.respond(request)
            except (AssertionError, KeyError, ValueError) as error:
                status, body = 400, {
                    "error": {"code": 400, "message": repr(error)},
                    "message": repr(error),
                }
            data = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            if status == 400:
                self.send_header("x-amzn-errortype", "ValidationException")
            self.end_headers()
            self.wfile.write(data)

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
