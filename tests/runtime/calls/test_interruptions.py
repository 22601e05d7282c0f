"""Every call that started has an outcome, and one bad tool hurts no other."""

import asyncio
import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Queue
from types import SimpleNamespace

import pytest

from tests.runtime.providers import wire
from tests.support import run_python


class Gate:
    """A sync function that waits until it is let through."""

    def __init__(self, result="done"):
        self.entered, self.opened = threading.Event(), threading.Event()
        self.result = result

    def __call__(self, *given):
        self.entered.set()
        assert self.opened.wait(30)
        return self.result


def cancelled_at(gate, coroutine):
    """Run the coroutine until it is at the gate. Returns the error that cancelling raises."""

    async def catching():
        try:
            await coroutine
        except asyncio.CancelledError as error:
            return error

    async def scenario():
        task = asyncio.create_task(catching())
        assert await asyncio.to_thread(gate.entered.wait, 30)
        task.cancel()
        return await task

    error = asyncio.run(scenario())
    assert error is not None
    return error


def test_a_cancelled_write_is_observed_and_so_is_its_late_end(box, tools, project):
    gate, seen = Gate({"id": "s1", "rows": []}), Queue()
    toolbox = box(start=gate, observers=[tools.CallLog("calls.jsonl"), seen.put])
    cancelled_at(gate, toolbox.conversation().acall("start"))
    first = seen.get_nowait()
    assert (first.status, first.code, first.late) == ("fault", "cancelled", False)
    assert "may have happened" in first.text

    gate.opened.set()
    late = seen.get(timeout=30)
    assert (late.status, late.value.id, late.late) == ("ok", "s1", True)
    assert late.call_id == first.call_id
    stats = toolbox.stats()["start"]
    assert (stats.calls, stats.by_code, stats.late) == (1, {"cancelled": 1}, {"ok": 1})
    (reported,) = json.loads(
        project.run("report", "calls.jsonl", "--format", "json").stdout
    )["tools"]
    assert (reported["calls"], reported["late"]) == (1, {"ok": 1})


def test_a_cancelled_async_handler_has_one_outcome(box):
    gate, seen = Gate(), []

    async def hang(args, ctx):
        gate.entered.set()
        await asyncio.Event().wait()

    cancelled_at(
        gate, box(put=hang, observers=[seen.append]).conversation().acall("put")
    )
    assert [outcome.code for outcome in seen] == ["cancelled"]
    assert json.loads(seen[0].text)["error"]["retryable"] is True


def test_a_thread_that_outlasts_its_timeout_is_observed_when_it_ends(box):
    gate, seen = Gate(), Queue()
    chat = box(slow_write=gate, observers=[seen.put]).conversation()

    async def scenario():
        running = asyncio.create_task(chat.acall("slow_write"))
        await asyncio.sleep(0)
        assert gate.entered.wait(
            30
        )  # blocks the loop, so the deadline cannot come first
        return await running

    assert asyncio.run(scenario()).code == seen.get_nowait().code == "timeout"
    gate.opened.set()
    assert seen.get(timeout=30).value == "done"


def test_a_late_result_is_returned_where_it_was_waited_for(box):
    def overrun(args, ctx):
        time.sleep(max(ctx.deadline - time.monotonic(), 0) + 0.01)
        return "late"

    assert box(slow_write=overrun).conversation().call("slow_write").value == "late"


@pytest.mark.parametrize("waiting", ["approve", "erase_unlocked"])
def test_a_run_that_is_cancelled_before_the_handler_says_that_nothing_ran(
    box, tools, ran, waiting
):
    gate, seen = Gate(True), []
    toolbox = box(
        **{"approve": lambda call: True, waiting: gate}, observers=[seen.append]
    )
    reply = wire.reply("anthropic", [("erase", {"n": 1}), ("put", {})])
    client = SimpleNamespace(messages=SimpleNamespace(create=lambda **_: reply))
    error = cancelled_at(
        gate, tools.arun_agent(toolbox.conversation(), "anthropic", client, "Go")
    )
    gate.opened.set()
    assert [outcome.code for outcome in error.outcomes] == ["not_run", "not_run"]
    assert "may have happened" not in json.dumps(error.messages)
    assert (seen, ran) == (error.outcomes[:1], [])


def exits(args, ctx):
    sys.exit(2)


async def exits_later(args, ctx):
    await asyncio.sleep(0)
    sys.exit(2)


def raises_cancelled(args, ctx):
    raise asyncio.CancelledError


async def awaits_a_cancelled_task(args, ctx):
    task = asyncio.create_task(asyncio.Event().wait())
    task.cancel()
    await task


@pytest.mark.parametrize(
    "handler", [exits, exits_later, raises_cancelled, awaits_a_cancelled_task]
)
def test_a_handlers_own_exit_or_cancellation_is_a_fault(box, call, flavour, handler):
    chat = box(put=handler, echo=flavour(lambda *_: "done")).conversation()
    assert call(chat, "put").code == "internal_error"
    assert call(chat, "echo").value == "done"


def test_hung_calls_to_one_tool_hold_up_no_other(box):
    gate = Gate()
    chat = box(put=gate).conversation()

    async def scenario():
        hung = [asyncio.create_task(chat.acall("put")) for _ in range(300)]
        try:
            other = await asyncio.wait_for(chat.acall("echo"), 20)
        finally:
            gate.opened.set()
        return {outcome.value for outcome in (other, *await asyncio.gather(*hung))}

    assert asyncio.run(scenario()) == {"done"}


def test_a_client_that_an_async_handler_keeps_goes_on_working(box):
    kept = []

    async def echo_back(reader, writer):
        while line := await reader.readline():
            writer.write(line)

    async def handler(args, ctx):
        if not kept:
            server = await asyncio.start_server(echo_back, "127.0.0.1", 0)
            kept.extend(
                [
                    server,
                    *await asyncio.open_connection(*server.sockets[0].getsockname()),
                ]
            )
        _, reader, writer = kept
        writer.write(b"%d\n" % args.n)
        return int(await reader.readline())

    chat = box(echo=handler).conversation()
    assert chat.call("echo", {"n": 1}).value == 1
    with ThreadPoolExecutor(1) as elsewhere:
        assert elsewhere.submit(chat.call, "echo", {"n": 2}).result(30).value == 2


def test_an_async_handler_may_itself_make_a_sync_call(box):
    async def countdown(args, ctx):
        return chat.call("echo", {"n": args.n - 1}).value + 1 if args.n else 0

    chat = box(echo=countdown).conversation()
    assert chat.call("echo", {"n": 3}).value == 3


SCRIPT = """
import asyncio, os, threading
from types import SimpleNamespace
from generated import Toolbox

async def put(args, ctx):
    return ctx.idempotency_key

handlers = SimpleNamespace(
    echo=lambda args, ctx: "done", put=put, slow_write=lambda *_: threading.Event().wait()
)
chat = Toolbox(handlers, only=[*vars(handlers)]).conversation()

def work():
    print(asyncio.run(chat.acall("echo")).value, chat.call("put").value, flush=True)

work()
if os.fork() == 0:
    work()
    os._exit(0)
os.wait()
work()
print(asyncio.run(chat.acall("slow_write")).code)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_can_call_and_a_hung_call_lets_the_process_exit(tools):
    result = run_python(
        "-c", SCRIPT, cwd=Path(tools.__file__).parent.parent, timeout=60
    )
    *calls, last = map(str.split, result.stdout.splitlines())
    assert ([value for value, _ in calls], last) == (["done"] * 3, ["timeout"])
    assert len({key for _, key in calls}) == 3
