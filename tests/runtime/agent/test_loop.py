"""The official clients, against a loopback server."""

import asyncio
import json

import pytest

from tests.runtime.providers.server import Model, client_for, serving
from tests.runtime.providers.wire import MODEL_PROVIDERS
from tests.support import run_python

each_provider = pytest.mark.parametrize("provider", MODEL_PROVIDERS)


def support_script(answers):
    if not answers:
        status = ("get_order_status", {"order_no": "SP-1024"})
        return {
            "calls": [
                ("open_session", {"email": "customer@example.com"}),
                status,
                status,
            ]
        }
    session = json.loads(answers[0][0].text)["session_id"]

    def refund(order_no="SP-1024", **arguments):
        return {
            "calls": [
                (
                    "refund_order_v2",
                    {
                        "session_id": session,
                        "order_no": order_no,
                        "reason": "late",
                        **arguments,
                    },
                )
            ]
        }

    return [
        refund(amount=900),
        refund(amount_cents=900),
        refund("SP-1026", amount_cents=100),
        refund(amount_cents=3000),
        refund(amount_cents=12) | {"cut_off": True},
        {"text": "All done."},
    ][len(answers) - 1]


@pytest.fixture
def handlers(desk):
    return desk.Desk()


@pytest.fixture
def chat(desk, handlers):
    return desk.package.Toolbox(
        handlers, approve=lambda call: call.args.amount_cents < 1000
    ).conversation()


def refunds(handlers):
    with handlers.database.transaction() as db:
        return [row["cents"] for row in db.execute("SELECT * FROM refunds")]


@each_provider
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_support_conversation_finishes(desk, chat, handlers, provider, asynchronous):
    model = Model(provider, support_script)
    with serving(model) as url:
        client = client_for(provider, url, asynchronous=asynchronous)
        if asynchronous:
            client = getattr(client, "aio", client)
            result = asyncio.run(
                desk.package.arun_agent(
                    chat, provider, client, "Help", model="m", strict=True
                )
            )
        else:
            result = desk.package.run_agent(chat, provider, client, "Help", model="m")
    assert (result.answer, result.stop_reason, result.steps) == ("All done.", "done", 7)
    assert [outcome.code for outcome in result.outcomes] == [
        *(None, None, None, "unknown_argument", None),
        *("already_refunded", "approval_refused", "truncated_call"),
    ]
    received = [answer for step in model.answers for answer in step]
    assert [answer.text for answer in received] == [
        outcome.text for outcome in result.outcomes
    ]
    assert all(
        a.is_error in (None, o.is_error)
        for a, o in zip(received, result.outcomes, strict=True)
    )
    assert result.usage == (70, 14)
    assert refunds(handlers) == [900]
    assert len(json.loads(json.dumps(result.messages))) == len(model.history)


@each_provider
def test_a_run_resumes_after_an_sdk_error_without_repeating_a_write(
    desk, chat, handlers, provider
):
    model = Model(provider, support_script)
    model.failing_request = 4
    with serving(model) as url:
        client = client_for(provider, url)
        with pytest.raises(Exception, match="overloaded") as raised:
            desk.package.run_agent(chat, provider, client, "Help", model="m")
        assert type(raised.value).__name__ in (
            "BadRequestError",
            "ClientError",
            "ValidationException",
        )
        assert raised.value.outcomes[-1].value.refunded_cents == 900
        result = desk.package.run_agent(
            chat, provider, client, raised.value.messages, model="m"
        )
    assert (result.stop_reason, refunds(handlers)) == ("done", [900])


@each_provider
def test_the_server_refuses_a_history_that_lacks_a_result(desk, chat, provider):
    with serving(Model(provider, support_script)) as url:
        client = client_for(provider, url)
        result = desk.package.run_agent(
            chat, provider, client, "Help", model="m", max_steps=1
        )
        with pytest.raises(Exception, match="needs its result"):
            desk.package.run_agent(
                chat, provider, client, result.messages[:-1], model="m"
            )


@pytest.mark.parametrize(
    ("turn", "stop_reason", "steps"),
    [
        ({"calls": [("get_order_status", {"order_no": "SP-1024"})]}, "max_steps", 5),
        (
            {"calls": [("get_order_status", {"order_no": "1024"})]},
            "repeated_failure",
            3,
        ),
        ({"text": "I was just", "cut_off": True}, "cut_off", 1),
    ],
)
def test_the_loop_says_why_it_stopped(desk, chat, turn, stop_reason, steps):
    with serving(Model("openai-chat", lambda _: turn)) as url:
        client = client_for("openai-chat", url)
        result = desk.package.run_agent(
            chat, "openai-chat", client, "Help", model="m", max_steps=5
        )
    assert (result.stop_reason, result.steps) == (stop_reason, steps)


def test_options_reach_the_sdk(desk, chat):
    from google.genai.types import GenerateContentConfig

    model = Model("gemini", lambda _: {"text": "Hello."})
    with serving(model) as url:
        config = GenerateContentConfig(system_instruction="Be brief.")
        desk.package.run_agent(
            chat, "gemini", client_for("gemini", url), "Help", model="m", config=config
        )
    assert "Be brief." in json.dumps(model.requests[0]["systemInstruction"])


@pytest.mark.full
def test_the_example_runs_scripted_and_through_a_real_client(desk):
    scripted = run_python("-X", "importtime", "agent.py", cwd=desk.root)
    assert "scripted model" in scripted.stdout
    assert "refunded €9" in scripted.stdout
    assert " anthropic\n" not in scripted.stderr
    with serving(Model("openai-chat", lambda _: {"text": "Hello."})) as url:
        environment = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "x"}
        real = run_python(
            "agent.py",
            "--provider",
            "openai-chat",
            "--model",
            "m",
            cwd=desk.root,
            env=environment,
        )
    assert "Hello. (done" in real.stdout
