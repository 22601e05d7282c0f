import asyncio
import contextvars
import functools
import json
import threading
from datetime import UTC, date, datetime, timedelta, timezone

import pytest


def raising(error):
    def handler(*args):
        raise error

    return handler


def error_of(outcome):
    return json.loads(outcome.text)["error"]


def test_a_handler_gets_normalized_arguments_and_the_context(box, tools, call, flavour):
    seen = []

    def count(args, ctx):
        seen.append((args, ctx.context, ctx.tool, ctx.call_id))
        return tools.CountResult(total=2)

    outcome = call(
        box(count=flavour(count)).conversation(context="user"), "count", '{"most": "3"}'
    )
    assert seen == [(tools.CountArgs(most=3), "user", "count", outcome.call_id)]
    assert (outcome.status, outcome.code, outcome.is_error, outcome.text) == (
        "ok",
        None,
        False,
        '{"total":2}',
    )
    assert outcome.repairs == (tools.Repair("/most", "parsed_string"),)


@pytest.mark.parametrize(
    ("returned", "text"),
    [([], "[]"), ({}, "{}"), (0, "0"), (False, "false"), ("é", "é")],
)
def test_any_json_value_is_a_result(box, returned, text):
    outcome = box(echo=lambda *_: returned).conversation().call("echo")
    assert (outcome.status, outcome.value, outcome.text) == ("ok", returned, text)


def test_plain_data_becomes_the_result_class(box, tools):
    outcome = (
        box(count=lambda *_: {"total": 1.0}).conversation().call("count", {"most": 1})
    )
    assert repr(outcome.value) == repr(tools.CountResult(total=1))


def test_a_declared_error_reaches_the_model(box, tools, call, flavour):
    chat = box(count=flavour(raising(tools.Gone(item="{item}")))).conversation()
    outcome = call(chat, "count", {"most": 1})
    assert (outcome.status, outcome.code) == ("error", "gone")
    expected = {
        "code": "gone",
        "message": "Item {item} is gone.",
        "hint": "Try {item} later.",
        "retryable": True,
    }
    assert error_of(outcome) == expected | {"problems": []}


@pytest.mark.parametrize("item", ["\ud800", "x" * 10**6, "\x00" * 3000], ids=range(3))
def test_a_declared_error_can_hold_any_value(box, tools, item):
    outcome = (
        box(count=raising(tools.Gone(item=item)))
        .conversation()
        .call("count", {"most": 1})
    )
    assert error_of(outcome)["code"] == "gone"
    assert len(outcome.text) <= 2000


@pytest.mark.parametrize(
    ("handler", "code"),
    [
        (lambda t: raising(RuntimeError("SECRET")), "internal_error"),
        (lambda t: raising(TimeoutError("SECRET")), "internal_error"),
        (lambda t: raising(StopIteration("SECRET")), "internal_error"),
        (lambda t: raising(t.Busy()), "internal_error"),
        (lambda t: lambda *_: None, "empty_result"),
        (lambda t: lambda *_: " \n", "empty_result"),
        (lambda t: lambda *_: {"total": 1, "Unit": "SECRET"}, "invalid_result"),
        (lambda t: lambda *_: {"total": "1"}, "invalid_result"),
        (lambda t: lambda *_: {"total": None}, "invalid_result"),
        (lambda t: lambda *_: t.CountResult(total="SECRET"), "invalid_result"),
        (lambda t: lambda *_: {"total": float("nan")}, "invalid_result"),
        (lambda t: lambda *_: object(), "invalid_result"),
        (lambda t: lambda *_: {"total": 2}, "postcondition_failed"),
    ],
)
def test_everything_else_is_a_fault(box, tools, call, flavour, caplog, handler, code):
    outcome = call(
        box(count=flavour(handler(tools))).conversation(), "count", {"most": 1}
    )
    assert (outcome.status, outcome.code, outcome.value) == ("fault", code, None)
    assert "SECRET" not in outcome.text
    assert error_of(outcome)["retryable"] is True
    assert caplog.records[0].exc_info[1] is outcome.exception


def test_a_timeout_in_a_write_may_have_had_its_effect(box, call):
    async def hang(args, ctx):
        await asyncio.Event().wait()

    outcome = call(box(slow_write=hang).conversation(), "slow_write")
    assert (outcome.status, outcome.code) == ("fault", "timeout")
    assert error_of(outcome)["retryable"] is False
    assert "may have happened" in outcome.text


def test_an_idempotent_write_may_be_sent_again_after_a_fault(box):
    outcome = box(put=raising(OSError())).conversation().call("put")
    assert (outcome.status, error_of(outcome)["retryable"]) == ("fault", True)


def test_acall_leaves_the_loop_free_and_keeps_context_variables(box):
    variable, released = contextvars.ContextVar("variable"), threading.Event()

    async def scenario():
        variable.set("kept")
        chat = box(echo=lambda *_: released.wait(10) and variable.get()).conversation()
        running = asyncio.create_task(chat.acall("echo"))
        await asyncio.sleep(0.01)
        released.set()
        return await running

    assert asyncio.run(scenario()).value == "kept"


def test_cancellation_passes_through(box):
    async def hang(args, ctx):
        await asyncio.Event().wait()

    async def scenario():
        await asyncio.wait_for(box(echo=hang).conversation().acall("echo"), 0.01)

    with pytest.raises(TimeoutError):
        asyncio.run(scenario())


def test_call_runs_an_async_handler_inside_a_running_loop(box, flavour):
    async def scenario():
        return box(echo=flavour(lambda *_: "done")).conversation().call("echo")

    assert asyncio.run(scenario()).value == "done"


def test_a_toolbox_lists_all_that_it_lacks(tools):
    class Partial(tools.Handlers):
        def erase(self, args, ctx):
            return "done"

    with pytest.raises(tools.ToolboxError) as refusal:
        tools.Toolbox(Partial(), only=["erase", "pick", "ecko"])
    lines = str(refusal.value).splitlines()[1:]
    assert len(lines) == 4
    for words in (
        "Did you mean `echo`?",
        "leaves out `start`",
        "guard `erase_unlocked",
        "handler `pick",
    ):
        assert any(words in line for line in lines)


def by_keyword(id, nos): ...
def by_type(first: str, second: "int"): ...
def one_parameter(args): ...
def with_a_third(args, ctx, database): ...
def context_first(ctx, args): ...
def context_first_by_type(run: "agents.RunContext[int]", given): ...  # noqa: F821
def by_respelt_keyword(Id, Nos): ...


@pytest.mark.parametrize(
    "handler",
    [
        by_keyword,
        by_type,
        one_parameter,
        with_a_third,
        context_first,
        context_first_by_type,
        by_respelt_keyword,
    ],
)
def test_a_handler_that_cannot_be_meant_is_refused(box, tools, handler):
    with pytest.raises(
        tools.ToolboxError, match=r"`pick\(.*\)` has to take `\(args, ctx"
    ):
        box(pick=handler)


def test_a_handler_may_name_its_parameters_as_it_likes(box):
    @functools.wraps(with_a_third)
    def supplied(*given):
        return "done"

    for handler in (
        supplied,
        lambda n, ctx: "done",
        lambda request, where, more=1: "done",
    ):
        assert box(echo=handler).conversation().call("echo").value == "done"


def test_a_tool_outside_only_is_unknown_and_never_hinted(box, ran):
    outcome = box(only=["echo"]).conversation().call("erase", {"n": 1})
    assert (outcome.status, outcome.code, ran) == ("rejected", "unknown_tool", [])
    assert "erase" not in outcome.text


def test_ignored_keys_are_dropped_only_where_undeclared(box, ran):
    outcome = (
        box(ignore_keys=["toolCallId", "n"])
        .conversation()
        .call("echo", {"n": 1, "toolCallId": "c"})
    )
    assert ran == [("echo", {"n": 1})]
    assert [(repair.path, repair.kind) for repair in outcome.repairs] == [
        ("/toolCallId", "ignored_key")
    ]


def test_a_dropped_null_is_a_repair(box):
    for form in ({"n": None}, '{"n": null}'):
        assert [
            repair.kind for repair in box().conversation().call("echo", form).repairs
        ] == ["null_as_absent"]


def test_a_deprecated_tool_runs_with_a_notice_until_its_sunset(box, ran):
    now = [datetime(2030, 6, 30, 23, 59, tzinfo=UTC)]
    chat = box(clock=lambda: now[0]).conversation()
    for outcome in (chat.call("old"), chat.call("old", "[")):
        assert "old_v2" in outcome.notice
        assert outcome.notice in outcome.text
    now[0] = datetime(2030, 6, 30, 20, 0, tzinfo=timezone(timedelta(hours=-4)))
    retired = chat.call("old")
    assert (retired.code, error_of(retired)["retryable"]) == ("tool_retired", False)
    assert chat.call("old_v2").notice is None
    assert ran == [("old", {}), ("old_v2", {})]


@pytest.mark.parametrize(
    "now", [date(2030, 7, 1), datetime(2030, 7, 1, tzinfo=UTC).timestamp()]
)
def test_a_clock_may_give_a_date_or_a_timestamp(box, now):
    assert box(clock=lambda: now).conversation().call("old").code == "tool_retired"


def test_a_notice_keeps_a_json_result_json(box):
    outcome = (
        box(old=lambda *_: [1], clock=lambda: datetime(2030, 1, 1, tzinfo=UTC))
        .conversation()
        .call("old")
    )
    assert json.loads(outcome.text) == {"result": [1], "notice": outcome.notice}


def test_definitions_leave_out_a_tool_that_has_a_successor(box):
    def names(toolbox, **options):
        return {
            definition["name"]
            for definition in toolbox.definitions("anthropic", **options)
        }

    assert names(box(), include_deprecated=True) - names(box()) == {"old"}
    assert "fading" in names(box())
    assert names(box(only=["old"])) == {"old"}


@pytest.mark.parametrize(
    ("only", "year", "offered"),
    [
        (["old", "old_v2"], 2030, ["old_v2"]),
        (["old", "echo"], 2030, ["echo", "old"]),
        (["old", "echo"], 2031, ["echo"]),
    ],
)
def test_definitions_and_hints_offer_the_same_tools(box, only, year, offered):
    toolbox = box(only=only, clock=lambda: date(year, 1, 1))
    assert [tool["name"] for tool in toolbox.definitions("mcp")] == offered
    hint = toolbox.conversation().call("?").problems[0].hint
    assert hint == f"The tools are {', '.join(f'`{name}`' for name in offered)}."
    everything = toolbox.definitions("mcp", include_deprecated=True)
    assert ("old" in [tool["name"] for tool in everything]) == (year == 2030)


def test_an_outcome_cannot_be_changed(box):
    outcome = box().conversation().call("echo")
    with pytest.raises(AttributeError):
        outcome.status = "fault"


def test_looking_up_a_tool_that_is_left_out_does_not_let_it_in(box):
    narrow = box(only=["echo"])
    with pytest.raises(KeyError):
        narrow["put"]
    assert narrow.conversation().call("put").code == "unknown_tool"
