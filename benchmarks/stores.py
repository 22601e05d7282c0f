"""An approved write, from `check` to its outcome, on each store."""

import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks.calls import ARGUMENTS, SCHEMA
from benchmarks.harness import Row, fastest
from tests.support import Project, contract

_APPROVALS = 200


def _approve_many(box: Any) -> None:
    for number in range(_APPROVALS):
        ticket = f"ticket-{number}"
        pending = box.conversation(id=ticket).check("pay", ARGUMENTS)
        assert box.conversation(id=ticket).approve(pending).status == "ok"


def measure(folder: Path) -> Iterator[Row]:
    settings = '[tool.toolgen]\nstores = ["memory", "sqlite", "postgres"]\n'
    (folder / "pyproject.toml").write_text(settings)
    pay = contract("pay", input_schema=SCHEMA, effect="destructive")
    package = Project(folder).build(pay)
    kinds = import_module(f"{package.__name__}.stores")
    stores = [kinds.MemoryStore(), kinds.SqliteStore(folder / "store.db")]
    if url := os.environ.get("TOOLGEN_TEST_POSTGRES"):
        stores.append(kinds.PostgresStore(url))
    for store in stores:
        box = package.Toolbox(
            SimpleNamespace(pay=lambda args, ctx: "paid"), store=store
        )
        (seconds,) = fastest(partial(_approve_many, box), rounds=3)
        what = f"`check` and `approve`, `{type(store).__name__}`"
        yield Row(what, seconds / _APPROVALS)
