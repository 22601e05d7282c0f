"""`python -m benchmarks [NAME...]` prints a Markdown table."""

import sys
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Row
from tests.corpus.data import CORPUS

NAMES = (
    "validation",
    "calls",
    "agent_step",
    "agent_loop",
    "search",
    "stores",
    "http_backend",
    "mcp_round_trip",
    "gateway",
    "hostile",
    "builds",
    "openapi",
    "scaling",
    "report",
)


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    scale, unit = next(
        (s, u)
        for s, u in ((1, "s"), (1e3, "ms"), (1e6, "µs"))
        if seconds * s >= 1 or u == "µs"
    )
    return f"{seconds * scale:.3g} {unit}"


def _line(row: Row) -> str:
    times = (row.theirs or 0) / row.ours
    ratio = f"{times:.{1 if times >= 1 else 2}f}x" if times else ""
    cells = (row.what, _time(row.ours), row.peer, _time(row.theirs), ratio, row.note)
    return f"| {' | '.join(cells)} |"


def main(names: list[str]) -> None:
    if unknown := {*names} - {*NAMES}:
        sys.exit(
            f"There is no benchmark {', '.join(unknown)}. Choose from {', '.join(NAMES)}."
        )
    if not CORPUS.is_dir():
        sys.exit(f"The corpus is not at {CORPUS}. See docs/benchmarks.md.")
    print(
        "| What | toolgen | Peer | Its time | Ratio | Note |\n|---|--:|---|--:|--:|---|"
    )
    for name in names or NAMES:
        with tempfile.TemporaryDirectory() as folder:
            for row in import_module(f"benchmarks.{name}").measure(Path(folder)):
                print(_line(row), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
