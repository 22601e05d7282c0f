"""Builds of 1,000 tools, and starting up with them, beside datamodel-codegen."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, Run, run
from benchmarks.projects import edit_one_contract, sampled_tools, write_project

_BUILD = (*TOOLGEN, "build", "specs")
_PEER = "datamodel-codegen, classes only"
_PEER_BUILD = (
    *(sys.executable, "-m", "datamodel_code_generator", "--input", "tools.json"),
    *(
        "--input-file-type",
        "mcp-tools",
        "--use-field-description",
        "--output",
        "peer.py",
    ),
    *("--output-model-type", "pydantic_v2.BaseModel"),
)
_edits = count()


def _best(
    command: tuple[str, ...],
    cwd: Path,
    before: Callable[[], object] = lambda: None,
    rounds: int = 3,
) -> Run:
    runs = []
    for _ in range(rounds):
        before()
        runs.append(run(command, cwd))
    return min(runs)


def measure(folder: Path) -> Iterator[Row]:
    tools = sampled_tools(folder, 1000)
    for size in (10, 1000):
        project = write_project(folder / f"tools_{size}", tools, size)
        yield from _builds(project, f"{size:,} tools")


def _builds(project: Path, size: str) -> Iterator[Row]:
    peer = _best(_PEER_BUILD, project)
    cold = _best(
        _BUILD,
        project,
        lambda: shutil.rmtree(project / "generated", ignore_errors=True),
    )
    memory = f"largest process {cold.peak_megabytes:.0f} MB; the peer's {peer.peak_megabytes:.0f} MB"
    yield Row(f"Cold build, {size}", cold.seconds, _PEER, peer.seconds, memory)
    changed = _best(_BUILD, project, lambda: edit_one_contract(project, next(_edits)))
    yield Row(f"Rebuild after one change, {size}", changed.seconds, _PEER, peer.seconds)
    unchanged = _best(_BUILD, project, rounds=7)
    yield Row(f"Rebuild with no change, {size}", unchanged.seconds, _PEER, peer.seconds)
    clone = project.with_name(f"{project.name}_clone")
    shutil.copytree(project, clone, ignore=shutil.ignore_patterns("__pycache__"))
    check = _best((*_BUILD, "--check"), clone)
    yield Row(f"`--check` in a fresh clone, {size}", check.seconds, _PEER, peer.seconds)
    yield _start_up(project, size)
    yield Row(
        f"`--watch`, save to written, {size}", _watch(project), note="median of 9"
    )


def _start_up(project: Path, size: str) -> Row:
    catalog = json.loads((project / "generated/catalog.json").read_bytes())
    name, entry = next(iter(catalog["tools"].items()))
    cases = json.loads(
        (project / f"generated/tests/cases/{entry['module']}.json").read_bytes()
    )
    call = f"validate({name!r}, {json.dumps(cases[0]['arguments'])!r})"
    script = f"from generated import Rejection, validate; assert not isinstance({call}, Rejection)"
    ours = _best((sys.executable, "-c", script), project, rounds=9)
    theirs = _best((sys.executable, "-c", "import peer"), project, rounds=5)
    return Row(
        f"New process to first call, {size}",
        ours.seconds,
        "importing its pydantic models",
        theirs.seconds,
    )


def _watch(project: Path) -> float:
    with subprocess.Popen(
        [*_BUILD, "--watch"], cwd=project, stdout=subprocess.PIPE, text=True
    ) as watcher:
        lines = watcher.stdout or iter(())
        try:
            next(line for line in lines if line.startswith("Watching"))
            times = []
            for _ in range(9):
                time.sleep(0.2)
                edit_one_contract(project, next(_edits))
                saved = time.perf_counter()
                next(line for line in lines if line.startswith("Built"))
                times.append(time.perf_counter() - saved)
            return statistics.median(times)
        finally:
            watcher.kill()
