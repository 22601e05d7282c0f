"""Real processes, which deliver the same approvals at the same time."""

import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.stores.conftest import shared_kinds

pytestmark = pytest.mark.full

APPROVALS, PROCESSES = 500, 8
EVERY_CALL = range(1, APPROVALS + 1)


@pytest.fixture
def start_worker(tools, box, database, tmp_path):
    toolbox = box(store=database.open())
    chats = {n: toolbox.conversation(id=f"user-{n % 50}") for n in EVERY_CALL}
    approvals = [[chat.id, chat.check("erase", {"n": n})] for n, chat in chats.items()]
    (tmp_path / "pending.json").write_text(json.dumps(approvals))

    def start(seed):
        script = Path(__file__).with_name("worker.py")
        worker = subprocess.Popen(
            [sys.executable, script, database.kind, database.address, tmp_path, seed],
            env=os.environ | {"PYTHONPATH": str(Path(tools.__file__).parent.parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert worker.stdout.readline() == "ready\n"
        return worker

    return start


def answers_of(worker):
    output, _ = worker.communicate("go\n", timeout=600)
    assert worker.returncode == 0
    return [*map(json.loads, output.splitlines())]


def effects(folder):
    return Counter(map(int, (folder / "effects").read_text().split()))


@shared_kinds
def test_racing_processes_run_each_approval_exactly_once(start_worker, tmp_path):
    workers = [start_worker("in order") for _ in range(PROCESSES)]
    with ThreadPoolExecutor(PROCESSES) as pool:
        answers = [answer for each in pool.map(answers_of, workers) for answer in each]
    assert effects(tmp_path) == Counter(EVERY_CALL)
    codes = Counter(code for _, code, _ in answers)
    assert codes == {None: APPROVALS, "not_run": APPROVALS * (PROCESSES - 1)}


@shared_kinds
def test_no_write_runs_twice_though_workers_are_killed(start_worker, tmp_path):
    def kill_some(number):
        chance = random.Random(number)
        for attempt in range(6):
            with start_worker(f"{number} {attempt}") as worker:
                print(file=worker.stdin, flush=True)
                for _ in range(chance.randint(1, 12)):
                    worker.stdout.readline()
                time.sleep(chance.random() / 500)
                worker.kill()

    with ThreadPoolExecutor(PROCESSES) as pool:
        [*pool.map(kill_some, range(PROCESSES))]
    answers = answers_of(start_worker("in order"))

    ran = effects(tmp_path)
    in_doubt = {n for n, _, text in answers if "may have happened" in text}
    done = {n for n, _, text in answers if f"erased {n}" in text}
    assert max(ran.values()) == 1
    assert done <= ran.keys() and done | in_doubt == {*EVERY_CALL}
    assert in_doubt, "no kill fell within a call, so this run shows nothing"


@shared_kinds
def test_processes_that_start_together_make_the_tables_once(stores, database):
    children = []
    for _ in range(PROCESSES):
        if (child := os.fork()) == 0:
            try:
                os._exit(database.open().claim("key", 1).state == "free")
            finally:
                os._exit(9)
        children.append(child)
    codes = sorted(os.waitstatus_to_exitcode(os.waitpid(c, 0)[1]) for c in children)
    assert codes == [0] * (PROCESSES - 1) + [1]


@shared_kinds
def test_a_forked_child_and_its_parent_both_keep_their_store(database):
    store = database.open()
    store.claim("before", 1)
    if (child := os.fork()) == 0:
        try:
            store.claim("child", 1)
            store.close()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert [store.claim(key, 1).state for key in ("child", "after")] == [
        "running",
        "free",
    ]
