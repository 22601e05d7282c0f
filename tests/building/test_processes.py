"""Builds beside one another, builds that are killed, and `--watch`."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.support import contract
from toolgen.building import build, disk
from toolgen.building.processes import cores
from toolgen.settings import Settings


@contextlib.contextmanager
def running(*arguments):
    """Gives the process, and a function that reads its output up to some words."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(90, process.kill)
        watchdog.start()

        def wait_for(words):
            assert any(words in line for line in process.stdout), f"no {words!r}"

        try:
            yield process, wait_for
        finally:
            watchdog.cancel()
            process.kill()


def test_a_build_waits_for_one_that_is_writing(project, monkeypatch):
    project.add(contract())
    settings, apply, second = Settings(), disk.Changes.apply, []

    def apply_beside_another_build(changes):
        if not second:
            second.append(pool.submit(build, project.specs, settings))
            wait(second, timeout=1)
        return apply(changes)

    monkeypatch.setattr(disk.Changes, "apply", apply_beside_another_build)
    with ThreadPoolExecutor() as pool:
        first = build(project.specs, settings)
    assert first.written
    assert (second[0].result().findings, second[0].result().written) == ([], 0)


def test_a_slow_build_does_not_undo_a_newer_one(project):
    project.add(contract("one"))

    def overtake(done, total):
        project.build(contract("two"))

    assert build(project.specs, Settings(), progress=overtake).tools == 2
    assert project.errors("build", "specs", "--check") == []


BUILD_UNTIL_KILLED = """
import multiprocessing, pathlib, time
from toolgen.building import build, workers
from toolgen.settings import Settings

def pause(done, total):
    print(*(child.pid for child in multiprocessing.active_children()), flush=True)
    time.sleep(90)

workers.cores = lambda: 2
workers._BATCH = 1
build(pathlib.Path("specs"), Settings(), progress=pause)
"""


@pytest.mark.parametrize(
    "stop", [pytest.param("terminate", marks=pytest.mark.full), "kill"]
)
@pytest.mark.full
def test_the_workers_end_with_the_build(project, stop):
    project.add(*(contract(f"t{number}") for number in range(4)))
    with running("-c", BUILD_UNTIL_KILLED) as (process, _):
        workers = [*map(int, process.stdout.readline().split())]
        class_processes = 1 if cores() > 1 else 0
        assert len(workers) == 2 + class_processes
        getattr(process, stop)()
        try:
            process.communicate(timeout=30)  # a worker would hold the output open
        except subprocess.TimeoutExpired:
            for worker in workers:
                os.kill(worker, signal.SIGTERM)
            raise


@pytest.mark.full
def test_watch_follows_whatever_the_path_leads_to(project):
    path = project.write("tool.json", contract())
    specs, elsewhere = project.specs, project.root / "elsewhere"
    with running("-m", "toolgen", "build", "specs", "--watch") as (_, wait_for):

        def hears_a_save(name, folder=""):
            project.write(f"{folder}{name}.json", contract(name))
            while not (project.out / f"models/{name}.py").exists():
                wait_for("Built")

        wait_for("Watching")
        path.write_text("{")
        wait_for("Nothing was written")
        path.write_text(json.dumps(contract(description="Mended.")))
        wait_for("Built 1 tool")
        assert "Mended." in (project.out / "TOOLS.md").read_text()
        (project.root / "pyproject.toml").write_text("[tool.toolgen]\nproviders = 1\n")
        wait_for("`providers` must be")
        (project.root / "pyproject.toml").unlink()
        hears_a_save("nested", "more/")

        shutil.rmtree(specs / "more")
        path.unlink()
        wait_for("no contracts")
        specs.rmdir()
        wait_for("is not a folder")
        hears_a_save("put_back")
        hears_a_save("saved_later")

        specs.rename(elsewhere)
        hears_a_save("swapped")
        (specs / "linked").symlink_to(elsewhere)
        hears_a_save("through_a_link", "linked/")
        shutil.rmtree(specs)
        specs.symlink_to(elsewhere)
        hears_a_save("in_a_link")

        project.write(".part.txt", {"type": "string"})
        project.add(contract("referring", {"a": {"$ref": ".part.txt"}}))
        hears_a_save("after_the_reference")
        project.write(".part.txt", {"type": "text"})
        wait_for(".part.txt:")
