"""Each real client streams and pauses in one process, and resumes in others."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.runtime.agent.driving import DONE, START, calls, erase
from tests.runtime.providers.server import Model, serving
from tests.runtime.providers.wire import MODEL_PROVIDERS
from tests.support import ROOT

pytestmark = pytest.mark.full

PICK = ("pick", {"id": "s"})  # which needs an earlier `start`
TURNS = [calls(START), calls(erase(1), PICK), calls(START), DONE]


@pytest.fixture(params=MODEL_PROVIDERS)
def in_processes(request, tools, tmp_path):
    """Runs a worker for each of `are_async`, all at the same moment."""
    paths = [Path(tools.__file__).parent.parent, ROOT]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}

    def run(are_async, **job):
        job |= {
            "provider": request.param,
            "url": url,
            "effects": str(tmp_path / "effects"),
        }
        with ExitStack() as stack:
            workers = [
                stack.enter_context(
                    subprocess.Popen(
                        [
                            sys.executable,
                            Path(__file__).with_name("worker.py"),
                            json.dumps(job | {"is_async": is_async}),
                        ],
                        env=environment,
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        text=True,
                    )
                )
                for is_async in are_async
            ]
            assert {worker.stdout.readline() for worker in workers} == {"ready\n"}
            for worker in workers:
                worker.stdin.close()
            return [json.load(worker.stdout) for worker in workers]

    with serving(Model(request.param, lambda answers: TURNS[len(answers)])) as url:
        yield run


def effects(folder):
    return (folder / "effects").read_text().split()


def resuming(paused):
    assert paused["stop_reason"] == "needs_approval"
    return {key: paused[key] for key in ("resume", "decisions")}


def test_with_a_store_racing_processes_make_each_write_once(in_processes, tmp_path):
    shared = {"store": str(tmp_path / "store.db"), "conversation": {"id": "ticket"}}
    (paused,) = in_processes([False], options={"prompt": "Go"}, **shared)
    raced = in_processes([False, True], options=resuming(paused), **shared)
    assert {run["stop_reason"] for run in raced} == {"done"}
    (late,) = in_processes([True], options=resuming(paused), **shared)
    assert late["texts"] == ["erased", "picked", '{"id":"s","rows":[]}']
    assert sorted(tool for tool in effects(tmp_path) if tool != "pick") == [
        "erase",
        "start",
        "start",
    ]


def test_without_a_store_the_conversations_state_travels_too(in_processes, tmp_path):
    (paused,) = in_processes(
        [True], options={"prompt": "Go"}, store=None, conversation={}
    )
    later = {"store": None, "conversation": {"state": paused["chat"]}}
    (ended,) = in_processes([False], options=resuming(paused), **later)
    assert ended["stop_reason"] == "done"
    assert effects(tmp_path) == ["start", "erase", "pick", "start"]
