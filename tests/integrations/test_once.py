"""One approval, one run; and one run for each call, whatever its id."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from langgraph.types import Command

from tests.integrations.agents_at_work import (
    FRAMEWORKS,
    GRAPHS,
    TOOL_NODES,
    PydanticAi,
    thread_of,
)
from tests.integrations.bank import FlakyStore, call
from toolgen.stores import MemoryStore

every_framework = pytest.mark.parametrize("framework", FRAMEWORKS)
FIRST = "Done, as number 1."


@every_framework
def test_a_second_resume_gets_the_stored_answer(framework, per_request, bank):
    agent = framework([call("settle", 5)])
    paused = agent.start(per_request())
    runs = [agent.resume(per_request(), paused.stored) for _ in range(2)]

    assert bank.ran == [5]
    assert runs == [([FIRST], None)] * 2


def test_pydantic_ai_with_a_history_that_names_no_run(new_box, bank):
    agent = PydanticAi([call("pay", 5)])
    history, ids = agent.start(new_box()).stored
    nameless = {"run_id": None, "conversation_id": None}
    history = json.dumps([message | nameless for message in json.loads(history)])
    for _ in range(2):
        agent.resume(new_box(), (history, ids))

    assert bank.ran == [5]


@every_framework
def test_resumes_that_overlap(framework, new_worker, bank):
    agent = framework([call("pay", 5, seconds=0.1)])
    paused = agent.start(new_worker())
    with ThreadPoolExecutor() as pool:
        boxes = [new_worker() for _ in range(3)]
        runs = [*pool.map(lambda box: agent.resume(box, paused.stored), boxes)]

    assert bank.ran == [5]
    for (answer,), _ in runs:
        assert answer == FIRST or "may have happened" in answer


@every_framework
def test_each_delivery_has_the_same_idempotency_key(framework, new_box, bank):
    agent = framework([call("pay", 5)])
    paused = agent.start(new_box())
    for _ in range(2):
        agent.resume(new_box(store=MemoryStore()), paused.stored)

    assert len(bank.keys) == 2
    assert len({*bank.keys}) == 1


@every_framework
def test_equal_calls_of_two_runs_both_run(framework, new_box, bank):
    agent = framework([call("book", 1)], [call("pay", 5)])
    for paused in [agent.start(new_box()) for _ in range(2)]:
        agent.resume(new_box(), paused.stored)

    assert bank.ran == [1, 1, 5, 5]


@pytest.mark.parametrize("framework", [PydanticAi, *GRAPHS])
def test_equal_calls_of_later_turns_all_run(framework, new_box, bank):
    framework(*[[call("book", 1)]] * 3).start(new_box())
    assert bank.ran == [1, 1, 1]


@pytest.mark.parametrize("framework", GRAPHS)
def test_equal_calls_of_one_reply_all_run(framework, new_box, bank):
    same = call("book", 1, seconds=0.02)
    framework([same, call("book", 2, id=same[0]), same]).start(new_box())
    assert bank.ran == [1, 2, 1]


@every_framework
def test_a_key_is_dated_when_its_call_was_made(framework, new_box, bank):
    store, agent = MemoryStore(), framework([call("pay", 5)])
    earlier = agent.start(new_box(store=store))
    agent.resume(new_box(store=store), earlier.stored)
    store.expire(timedelta(0))
    (forgotten,), _ = agent.resume(new_box(store=store), earlier.stored)
    agent.resume(new_box(store=store), agent.start(new_box(store=store)).stored)

    assert "too old" in forgotten
    assert bank.ran == [5, 5]


@every_framework
def test_after_holds_in_another_worker_but_not_in_another_run(
    framework, new_worker, bank
):
    outcomes = []
    agent = framework([call("look", 0)], [call("close", 5)])
    paused = agent.start(new_worker(observers=[outcomes.append]))
    agent.resume(new_worker(observers=[outcomes.append]), paused.stored)
    (other,), _ = framework([call("close", 6)]).start(new_worker())

    assert bank.ran == [5]
    assert "look_first" in other
    assert [o.conversation for o in outcomes] == [outcomes[0].conversation] * 2


@every_framework
def test_a_store_that_is_down_denies_and_spends_no_approval(framework, new_box, bank):
    store, agent = FlakyStore(), framework([call("look", 0)], [call("close", 5)])
    paused = agent.start(new_box(store=store))
    store.is_down = True
    (_, denied), _ = agent.resume(new_box(store=store), paused.stored)
    assert "store_unavailable" in denied
    assert bank.ran == []

    store.is_down = False
    agent.resume(new_box(store=store), paused.stored)
    assert bank.ran == [5]
    assert not store.blocked_a_loop


@pytest.mark.parametrize("framework", TOOL_NODES)
def test_one_answer_approves_one_call_however_the_graph_is_woken(
    framework, new_box, bank
):
    agent = framework([call("pay", 1), call("pay", 2)])
    paused = agent.start(new_box())
    thread = thread_of(paused.stored)
    agent.run(new_box(), Command(resume=True), thread)
    agent.run(new_box(), None, thread)

    assert bank.ran == [1]
