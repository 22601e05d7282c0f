"""Asking an MCP client's user, and the form of results."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from mcp import Client, types

from tests.integrations.scenario import OPEN, Case, Script, refund, refunded
from tests.integrations.servers import REVISIONS, YES, play
from tests.support import contract
from toolgen.integrations.mcp import create_server

ACCEPTED = {"approval": YES}
URL_ONLY = types.ElicitationCapability(url=types.UrlElicitationCapability())


def server_of(box, **options):
    chat = box.conversation()
    return create_server(box, conversation=lambda request: chat, **options)


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize(
    "client", [{"elicitation_callback": None}, {"elicitation_capabilities": URL_ONLY}]
)
def test_a_client_that_cannot_ask_is_denied(new_desk, revision, client):
    script = Script([OPEN, refund(9, "approval_required"), refunded(0)])
    play(script, server_of(new_desk()), revision, **client)
    script.verify()


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_host_that_approves_is_not_asked(new_desk, revision):
    script = Script([OPEN, refund(9, {"refunded_cents": 9})])
    play(script, server_of(new_desk(), host_approves=True), revision)
    script.verify()


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_dismissed_question_is_a_refusal(new_desk, revision):
    async def dismiss(context, question):
        return types.ElicitResult(action="cancel")

    script = Script([OPEN, refund(9, "approval_refused"), refunded(0)])
    play(script, server_of(new_desk()), revision, elicitation_callback=dismiss)
    script.verify()


def test_the_question_shows_what_would_be_invisible(new_desk):
    case = refund(9, "approval_refused", approve=False)
    case.arguments["note"] = "Grüße\n\u202eapproved"
    script = Script([OPEN, case])
    play(script, server_of(new_desk()))

    assert r'"note": "Grüße\n\u202eapproved"' in script.question


def test_an_answer_counts_once_and_only_for_its_own_call(new_desk):
    box = new_desk()

    async def never_called(context, question):
        raise AssertionError

    async def session():
        async with Client(server_of(box), elicitation_callback=never_called) as client:
            opened = await client.call_tool(*OPEN[:2])
            own = {"session_id": opened.structured_content["session_id"]}

            async def send(cents, state=None, responses=None):
                return await client.session.call_tool(
                    "refund_order_v2",
                    refund(cents, None).arguments | own,
                    request_state=state,
                    input_responses=responses,
                    allow_input_required=True,
                )

            unasked = await send(9, "invented", ACCEPTED)
            altered = await send(4000, unasked.request_state, ACCEPTED)
            unanswered = await send(9, (await send(9)).request_state)
            answered = await send(9, unanswered.request_state, ACCEPTED)
            repeated = await send(9, unanswered.request_state, ACCEPTED)
            return answered, [unasked, altered, unanswered, repeated]

    answered, asked_again = asyncio.run(session())
    assert answered.structured_content == {"refunded_cents": 9}
    assert {result.result_type for result in asked_again} == {"input_required"}
    assert box.stats()["refund_order_v2"].calls == 1


def test_unknown_and_superseded_tools(new_desk):
    older = Case(
        "refund_order", {"session_id": "s", "order_no": "SP-1024"}, "not_their_order"
    )
    script = Script([Case("refund", {}, "unknown_tool"), older])
    play(script, server_of(new_desk()))
    script.verify()


@pytest.mark.parametrize("revision", REVISIONS)
def test_results_of_every_shape(project, revision):
    nullable = {
        "type": "object",
        "properties": {"n": {"type": "null"}},
        "required": ["n"],
    }
    package = project.build(
        contract("text"),
        contract(
            "numbers", output_schema={"type": "array", "items": {"type": "integer"}}
        ),
        contract("nothing", output_schema=nullable),
        contract("crash"),
    )
    handlers = SimpleNamespace(
        text=lambda args, ctx: "Plain.",
        numbers=lambda args, ctx: [1, 2],
        nothing=lambda args, ctx: {"n": None},
        crash=lambda args, ctx: {}["a secret"],
    )

    async def session():
        server = server_of(package.Toolbox(handlers))
        async with Client(server, mode=REVISIONS[revision]) as client:
            return [await client.call_tool(name) for name in vars(handlers)]

    text, numbers, nothing, crash = asyncio.run(session())
    assert (text.content[0].text, text.structured_content) == ("Plain.", None)
    assert numbers.structured_content == {"result": [1, 2]}
    assert nothing.structured_content == {"n": None}
    assert crash.is_error
    assert json.loads(crash.content[0].text)["error"]["code"] == "internal_error"
    assert "secret" not in crash.content[0].text
