"""Ten times the tools, beside our own time at 1,000."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import TOOLGEN, Row, run
from benchmarks.projects import edit_one_contract, sampled_tools, write_project

#: Each command, and the status with which it ends.
_COMMANDS = {
    "build": (("build", "specs"), 0),
    "lint": (("lint", "specs"), 0),
    "diff": (("diff", "old", "specs"), 1),
}


def measure(folder: Path) -> Iterator[Row]:
    tools = sampled_tools(folder, 1000)
    projects = [write_project(folder / f"tools_{n}", tools, n) for n in (1000, 10_000)]
    for project in projects:
        shutil.copytree(project / "specs", project / "old")
        edit_one_contract(project, 0)
    for name, (arguments, status) in _COMMANDS.items():
        small, large = (
            run([*TOOLGEN, *arguments], p, status=status).seconds for p in projects
        )
        yield Row(
            f"`{name}`, 10,000 tools",
            large,
            note=f"{large / small:.1f} times its {small:.2f} s at 1,000",
        )
