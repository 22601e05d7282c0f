"""Building the packages that the benchmarks call."""

import json
from pathlib import Path
from types import ModuleType
from typing import Any

from tests.corpus.data import import_and_build


def built(folder: Path, schemas: dict[str, Any]) -> ModuleType:
    """A package with one `read` tool for each input schema."""
    tools = [
        {
            "name": name,
            "description": "A tool.",
            "inputSchema": schema,
            "annotations": {"readOnlyHint": True},
        }
        for name, schema in schemas.items()
    ]
    _, package, skipped = import_and_build(folder, tools)
    if skipped:
        raise RuntimeError(json.dumps(skipped))
    return package
