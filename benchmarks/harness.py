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


def run(command: Sequence[object], cwd: Path, *, status: int = 0) -> Run:
    """Time a new process, which has to end with `status`."""
    environment = {
        k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"
    }
    launched = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, peak, ended = launched.stdout.split()
    if int(ended) != status:
        raise RuntimeError(f"{command} ended with {ended}:\n{launched.stderr}")
    return Run(
        float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
    )
