"""What holds with every store. Each `worker()` stands for another process."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module
from itertools import count

import pytest

from tests.runtime.calls.test_interruptions import Gate, cancelled_at
from tests.stores.conftest import shared_kinds
from tests.support import contract
from toolgen.runtime.calls.keys import new_key


@pytest.fixture
def worker(box, database):
    numbers = count(1)

    def start(args, ctx):
        return {"id": f"s{next(numbers)}", "rows": [{"no": 1}]}

    def conversation(id="ticket", state=None, store=None, **given):
        toolbox = box(store=store or database.open(), **{"start": start} | given)
        return toolbox.conversation(id=id, state=state)

    return conversation


def deliver(chat, tool, key, arguments=None):
    """As an adapter does, for a call that its framework may deliver again."""
    checked = chat.prepare(chat.new_call(tool, arguments, "call_1", None, key))
    return checked if hasattr(checked, "status") else chat.execute(checked, True)


def test_an_id_is_one_conversation_everywhere(worker, call):
    assert call(worker(), "start").value.id == "s1"
    assert call(worker(), "pick", {"id": "s1", "nos": [1]}).status == "ok"
    assert call(worker(), "pick", {"id": "s2"}).code == "not_started"
    assert call(worker("another's"), "pick", {"id": "s1"}).code == "not_started"


def test_an_approval_runs_once_and_only_in_its_own_conversation(worker, ran):
    pending = json.dumps(worker().check("erase", {"n": 1}))
    assert worker("another's").approve(pending).code == "not_run"
    assert asyncio.run(worker().aapprove(pending)).status == "ok"
    again = worker().approve(pending)
    assert (again.code, "The answer was: done" in again.text) == ("not_run", True)
    assert "done" not in worker("another's").approve(pending).text
    assert (len(ran), worker().state()["pending"]) == (1, {})


@pytest.mark.parametrize("token", ["", "\0", "\ud800", "'; --", None])
def test_a_made_up_token_is_refused(worker, token):
    pending = worker().check("erase", {"n": 1})
    assert worker().approve(pending | {"token": token}).code == "not_run"


def test_a_state_reopens_no_approval_and_rolls_nothing_back(worker, ran):
    chat = worker()
    chat.call("start")
    approved, refused = (chat.check("erase", {"n": n}) for n in (1, 2))
    old = chat.state()
    chat.approve(approved)
    asyncio.run(chat.arefuse(refused))
    chat.call("start")
    newest = asyncio.run(chat.astate())

    restored = worker(state=old)
    assert {restored.approve(each).code for each in (approved, refused)} == {"not_run"}
    assert restored.state() == worker().state() == newest
    assert ran == [("erase", {"n": 1})]


def test_a_state_from_before_there_was_a_store_goes_on_with_one(box, worker):
    chat = box(start=lambda *_: {"id": "early", "rows": []}).conversation()
    chat.call("start")
    pending, state = chat.check("erase", {"n": 1}), chat.state()
    assert worker(None, state).state() == state
    assert worker(None, state).call("pick", {"id": "early"}).status == "ok"
    codes = [worker(None, state).approve(pending).code for _ in range(2)]
    assert codes == [None, "not_run"]
    with pytest.raises(ValueError, match="not that of the conversation 'ticket'"):
        worker("ticket", state)


def test_a_repeated_delivery_gets_the_first_answer(worker):
    key, seen = new_key(), []
    first = deliver(worker(observers=[seen.append]), "start", key)
    elsewhere = worker("a new copy", observers=[seen.append])
    again = deliver(elsewhere, "start", key)
    assert (again.status, again.text, again.value) == ("ok", first.text, first.value)
    assert seen == [first]
    assert elsewhere.call("pick", {"id": "s1"}).status == "ok"
    assert deliver(worker(), "start", new_key()).value.id == "s2"


def test_a_repeat_is_not_rejected_for_what_the_first_delivery_did(worker, ran):
    key = new_key()
    for _ in range(2):
        chat = worker(erase_unlocked=lambda *_: not ran)
        assert deliver(chat, "erase", key, {"n": 1}).text == "done"
    assert len(ran) == 1


def test_only_an_idempotent_call_runs_again_and_it_keeps_its_key(worker):
    keys, key = [], new_key()
    chat = worker(put=lambda args, ctx: keys.append(ctx.idempotency_key) or "done")
    for _ in range(2):
        deliver(chat, "put", key)
        chat.call("put", call_id="call_1")
    assert (keys[::2], len({*keys})) == ([key, key], 3)


def test_a_call_that_has_not_finished_may_have_happened(worker, database):
    gate = Gate()
    pending = worker().check("erase", {"n": 1})
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(worker(erase=gate).approve, pending)
        assert gate.entered.wait(30)
        database.open().expire(timedelta(0))
        second = worker().approve(pending)
        gate.opened.set()
    assert (first.result().status, second.code) == ("ok", "not_run")
    assert "may have happened" in second.text


def test_a_cancelled_write_keeps_its_claim_and_then_its_real_answer(
    worker, database, tools
):
    gate, key = Gate({"id": "s1", "rows": []}), new_key()
    chat = worker(start=gate)
    checked = chat.prepare(chat.new_call("start", None, None, None, key))
    cancelled_at(gate, chat.aexecute(checked))
    assert "may have happened" in deliver(worker(), "start", key).text
    gate.opened.set()
    store = database.open()
    while store.find(key).state == "running":
        threading.Event().wait(0.01)
    assert deliver(worker(), "start", key).value.id == "s1"


def test_an_approval_older_than_a_forgotten_claim_does_not_run(worker, database, ran):
    chat = worker()
    spent, unspent = (chat.check("erase", {"n": n}) for n in (1, 2))
    state = chat.state()
    chat.approve(spent)
    chat.call("start")
    database.open().expire(timedelta(days=1))
    assert worker().call("pick", {"id": "s1"}).status == "ok"

    database.open().expire(timedelta(0))
    assert not any(worker().state()["results"].values())
    for pending in (spent, unspent):
        assert worker(state=state).approve(pending).code == "not_run"
    assert chat.approve(chat.check("erase", {"n": 3})).status == "ok"
    assert [arguments["n"] for tool, arguments in ran if tool == "erase"] == [1, 3]


def test_the_oldest_results_are_forgotten_and_any_text_is_kept(worker):
    ids = [f"{number}\0'é😀" + "x" * 300_000 for number in range(5)]
    for id in ids:
        worker(start=lambda *_, id=id: {"id": id, "rows": []}).call("start")
    statuses = [worker().call("pick", {"id": id}).status for id in ids]
    assert statuses == ["rejected"] * 2 + ["ok"] * 3


@shared_kinds
def test_a_store_that_is_down_denies_writes_until_it_is_back(
    worker, database, ran, call
):
    chat = worker(store=database.open(timeout=0.05))
    pending = chat.check("erase", {"n": 1})
    with database.down():
        denied = [
            call(chat, "slow_write"),
            chat.approve(pending),
            chat.check("erase", {"n": 2}),
        ]
        assert call(chat, "echo").status == "ok"
    assert {(o.status, o.code) for o in denied} == {("denied", "store_unavailable")}
    assert json.loads(denied[0].text)["error"]["retryable"] is True
    assert chat.approve(pending).status == "ok"
    assert [tool for tool, _ in ran] == ["echo", "erase"]


@shared_kinds
def test_a_write_is_not_lost_when_the_store_goes_down_after_it(worker, database):
    outage = database.down()
    chat = worker(
        store=database.open(timeout=0.05), erase=lambda *_: outage.__enter__() or "done"
    )
    pending = chat.check("erase", {"n": 1})
    assert chat.approve(pending).text == "done"
    outage.__exit__(None, None, None)
    assert "may have happened" in chat.approve(pending).text


@shared_kinds
def test_an_outage_between_two_calls_goes_unnoticed(worker, database):
    chat = worker()
    chat.call("start")
    with database.down():
        pass
    assert chat.call("start").status == "ok"


@shared_kinds
def test_acall_never_uses_the_store_on_its_loop(worker, database, monkeypatch):
    store, threads = database.open(), set()
    run = store._run
    monkeypatch.setattr(
        store, "_run", lambda *a: threads.add(threading.current_thread()) or run(*a)
    )

    async def scenario(chat):
        await chat.acall("start")
        approved = await chat.aapprove(await chat.acheck("erase", {"n": 1}))
        return approved.status, (await chat.acall("pick", {"id": "s1"})).status

    assert asyncio.run(scenario(worker(store=store))) == ("ok", "ok")
    assert threads and threading.current_thread() not in threads


@shared_kinds
def test_a_later_format_is_left_alone(worker, database):
    worker().call("start")
    with database.connect() as connection:
        connection.execute("UPDATE toolgen_store SET version = 2")
    with pytest.raises(
        ValueError, match="in format 2, and this package reads format 1"
    ):
        database.open().find("key")


def test_mistakes_in_setting_up_are_named(box, stores, tmp_path):
    (tmp_path / "notes.txt").write_text("mine " * 100)
    for mistake, words in [
        (lambda: box().conversation(id="ticket"), "store=SqliteStore"),
        (lambda: box(store=stores.MemoryStore()).conversation(id=""), "1 to 200"),
        (lambda: box(store="tools.db"), "takes a store"),
        (lambda: stores.SqliteStore(":memory:"), "use MemoryStore"),
        (
            lambda: stores.SqliteStore(tmp_path / "notes.txt"),
            "notes.txt cannot be used",
        ),
        (lambda: stores.PostgresStore("SECRET"), "^(?!.*SECRET).*postgresql://"),
    ]:
        with pytest.raises(ValueError, match=words):
            mistake()
    assert (tmp_path / "notes.txt").read_text() == "mine " * 100


def test_the_store_in_memory_is_bounded(stores, tools, monkeypatch):
    module = import_module(stores.MemoryStore.__module__)
    for limit in ("MAX_CONVERSATIONS", "MAX_CLAIMS", "MAX_ANSWER_CHARACTERS"):
        monkeypatch.setattr(module, limit, 10)
    store = stores.MemoryStore()
    store.claim("hung", 0)
    for number in range(1, 101):
        store.add(f"{number}", stores.Note("topic", "key", "text"))
        store.claim(f"{number}", number)
        store.finish(f"{number}", "answer")
    assert [len(store.notes(id)) for id in ("90", "91")] == [0, 1]
    assert [store.claim(key, int(key)) for key in ("90", "91", "100")] == [
        ("too_old", ""),
        ("finished", ""),
        ("finished", "answer"),
    ]
    assert store.claim("hung", 0).state == "running"


def test_only_the_stores_that_the_settings_name_are_copied(project):
    project.build(contract())
    assert not (project.out / "stores").exists()
    (project.root / "pyproject.toml").write_text(
        '[tool.toolgen]\nstores = ["sqlite"]\n'
    )
    stores = import_module(f"{project.build().__name__}.stores")
    assert hasattr(stores, "SqliteStore") and not hasattr(stores, "PostgresStore")
