"""Specs folders of real tools, for the benchmarks that run commands."""

import json
import random
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.harness import TOOLGEN, run
from tests.corpus.data import listed_tools
from tests.support import Project


def sampled_tools(folder: Path, count: int) -> list[dict[str, Any]]:
    """`count` corpus tools that import, drawn with a fixed seed."""
    tools = [*listed_tools()]
    random.Random(0).shuffle(tools)
    tools = tools[: count + 20]
    trial = Project(folder / "trial")
    (trial.root / "tools.json").write_text(json.dumps({"tools": tools}))
    skipped = {finding["tool"] for finding in trial.errors("import", "tools.json")}
    return [tool for tool in tools if tool["name"] not in skipped][:count]


def write_project(folder: Path, tools: list[dict[str, Any]], count: int) -> Path:
    """Import `count` tools, repeating `tools` under new names if there are fewer."""
    listed = [
        tool | {"name": f"t{number}_{tool['name']}"[:64]}
        for number, tool in enumerate(islice(cycle(tools), count))
    ]
    folder.mkdir(parents=True)
    (folder / "tools.json").write_text(json.dumps({"tools": listed}))
    run([*TOOLGEN, "import", "tools.json"], folder)
    return folder


def edit_one_contract(project: Path, number: int) -> None:
    """Add an argument, which changes every file of that tool."""
    path = min((project / "specs").glob("t1_*.yaml"))
    schema = {"type": "object", "properties": {f"added_{number}": {"type": "string"}}}
    head = path.read_text("utf-8").partition("\ninput_schema:")[0]
    path.write_text(f"{head}\ninput_schema: {json.dumps(schema)}\n", "utf-8")
