import json

import pytest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from tests.integrations.runners import adapter, graph_of, new_thread, replies_of
from tests.integrations.scenario import (
    OPEN,
    REFUSED,
    Case,
    Script,
    balance,
    refund,
    refunded,
)

START = {"messages": ["Help."]}


def tools_of(box, **options):
    return adapter(box, "langchain").tools(box, **options)


def opening_then_all_at_once(script, **overrides):
    yield next(replies_of(script))
    calls = [call for reply in replies_of(script) for call in reply.tool_calls]
    yield AIMessage("", tool_calls=[call | overrides for call in calls])
    yield AIMessage("Done.")


def test_a_thread_resumes_from_its_checkpoint_alone(new_desk):
    script = Script([OPEN, refund("900", {"refunded_cents": 900}, True), refunded(900)])
    replies, saver, thread = replies_of(script), InMemorySaver(), new_thread()

    def new_graph():
        return graph_of(tools_of(new_desk()), replies, script.hear, saver)

    (question,) = new_graph().invoke(START, thread)["__interrupt__"]
    new_graph().invoke(Command(resume=script.decide()), thread)

    script.verify()
    assert question.value["tool"] == "refund_order_v2"
    assert question.value["arguments"]["amount_cents"] == 900


def test_only_true_approves(new_desk):
    script = Script([OPEN, refund(900, REFUSED), refunded(0)])
    tools, thread = tools_of(new_desk()), new_thread()
    graph = graph_of(tools, replies_of(script), script.hear, InMemorySaver())
    graph.invoke(START, thread)
    graph.invoke(Command(resume="no"), thread)

    script.verify()


def test_without_a_thread_the_run_is_the_conversation_and_nobody_is_asked(new_desk):
    tools = tools_of(new_desk())
    first = Script([OPEN, balance({"cents": 1500}), refund(9, "approval_required")])
    graph_of(tools, replies_of(first), first.hear).invoke(START)
    second = Script([balance("no_open_session")], first.session)
    graph_of(tools, replies_of(second), second.hear).invoke(START)

    first.verify()
    second.verify()


@pytest.mark.parametrize(
    ("together", "codes", "paid"),
    [
        ([refund(1, None), refund(20, None)], [None, "not_run"], 1),
        ([refunded(0), refund(1, None)], [None, None], 1),
        ([refund(1, None), OPEN], [None, None], 1),
        ([OPEN, refund(1, None)], [None, "not_run"], 0),
        ([Case("send_mail", {}), refund(1, None)], [None, "not_run"], 0),
    ],
)
def test_resuming_repeats_no_effect(new_desk, together, codes, paid):
    mails = []

    @tool
    def send_mail():
        """A tool from elsewhere."""
        mails.append("sent")
        return "{}"

    script = Script([OPEN, *together])

    box, thread = new_desk(), new_thread()
    graph = graph_of(
        [*tools_of(box), send_mail],
        opening_then_all_at_once(script),
        script.hear,
        InMemorySaver(),
    )
    state = graph.invoke(START, thread)
    if paid:
        state = graph.invoke(Command(resume=True), thread)

    assert "__interrupt__" not in state
    answers = [json.loads(message.content) for message in state["messages"][-3:-1]]
    assert [answer.get("error", {}).get("code") for answer in answers] == codes
    assert len(mails) == (together[0].tool == "send_mail")
    assert box.stats()["open_session"].calls == script.cases.count(OPEN)
    order = box.conversation().call("get_order_status", {"order_no": "SP-1024"})
    assert order.value.refunded.cents == paid


def test_calls_that_share_an_id_cannot_share_an_approval(new_desk):
    script = Script([OPEN, refund(1, None), refund(20, None)])

    replies = opening_then_all_at_once(script, id="same")
    graph = graph_of(tools_of(new_desk()), replies, script.hear, InMemorySaver())
    thread = new_thread()
    (question,) = graph.invoke(START, thread)["__interrupt__"]
    *_, first, second, _ = graph.invoke(Command(resume=True), thread)["messages"]
    assert question.value["arguments"]["amount_cents"] == 1
    assert first.content == '{"refunded_cents":1}'
    assert "not_run" in second.content


def test_outside_a_graph_a_thread_id_names_the_conversation(new_desk):
    tools = {each.name: each for each in tools_of(new_desk())}
    thread = new_thread()
    opened = json.loads(tools["open_session"].invoke(OPEN.arguments, thread))
    call = {"type": "tool_call", "id": "1", "name": "get_customer_balance"}
    call["args"] = {"session_id": opened["session_id"]}

    answer = tools["get_customer_balance"].invoke(call, thread)
    assert isinstance(answer, ToolMessage)
    assert answer.status == "success"
    assert tools["get_customer_balance"].invoke(call, new_thread()).status == "error"
    with pytest.raises(RuntimeError, match="configure a `thread_id`"):
        tools["get_customer_balance"].invoke(call)


def test_a_named_provider_gets_its_own_schema(echo):
    (converted,) = map(
        convert_to_openai_tool, tools_of(echo.box, provider="openai-chat")
    )
    (expected,) = echo.box.definitions("openai-chat")

    assert converted["function"]["parameters"] == expected["function"]["parameters"]
    with pytest.raises(ValueError, match="Unknown provider 'openai'"):
        tools_of(echo.box, provider="openai")
