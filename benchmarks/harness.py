"""What every benchmark module uses. Each has `measure(folder) -> Iterator[Row]`."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

TOOLGEN = (sys.executable, "-m", "toolgen")


class Row(NamedTuple):
    what: str
    #: In seconds.
    ours: float
    peer: str = ""
    theirs: float | None = None
    note: str = ""


class Run(NamedTuple):
    seconds: float
    #: Of the largest single process.
    peak_megabytes: float


def fastest(*jobs: Callable[[], object], rounds: int = 7) -> list[float]:
    """The best time of each job. They take turns, so that noise hits all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            started = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


#: A child's peak memory starts at its parent's, so a small process does the starting.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""

#: The same for a server on standard input and output, timed until it has answered.
_ASKER = """
import os, subprocess, sys, time
question = sys.stdin.buffer.read()
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
child.stdin.write(question)
child.stdin.flush()
answer = child.stdout.readline()
seconds = time.perf_counter() - started
child.stdin.close()
_, status, usage = os.wait4(child.pid, 0)
print(seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), flush=True)
sys.stdout.buffer.write(answer)
"""


def run(command: Sequence[object], cwd: Path, *, status: int = 0) -> Run:
    """Time a new process, which has to end with `status`."""
    return _launch(_LAUNCHER, command, cwd, status)[0]


def until_answered(server: Sequence[object], cwd: Path, line: str) -> tuple[Run, str]:
    """Time a new server until it has answered one line, and give that answer."""
    return _launch(_ASKER, server, cwd, 0, f"{line}\n")


def _launch(
    launcher: str, command: Sequence[object], cwd: Path, status: int, given: str = ""
) -> tuple[Run, str]:
    environment = {
        k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"
    }
    launched = subprocess.run(
        [sys.executable, "-c", launcher, *map(str, command)],
        cwd=cwd,
        env=environment | {"FASTMCP_CHECK_FOR_UPDATES": "off"},
        input=given,
        capture_output=True,
        text=True,
        check=True,
    )
    figures, _, output = launched.stdout.partition("\n")
    seconds, peak, ended = figures.split()
    if int(ended) != status:
        raise RuntimeError(f"{command} ended with {ended}:\n{launched.stderr}")
    megabytes = int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(float(seconds), megabytes), output
