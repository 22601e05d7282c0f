"""The TypeScript client lists every output schema, and accepts every correct result."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.integrations.servers import SERVE
from tests.support import ROOT, contract

pytestmark = pytest.mark.full

TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
#: An output schema, and a result that satisfies it.
RESULTS = [
    (TEXT | {"pattern": r"^\d\:\d\-[\w-.]{$"}, "1:2-.{"),
    ({"type": "object", "patternProperties": {r"^\_": WHOLE}}, {"_a": 1}),
    ({"type": "object", "propertyNames": {"pattern": r"\@"}}, {"a@b": 1}),
    ({"type": "array", "prefixItems": [TEXT], "items": WHOLE}, ["a", 1]),
    ({"type": "array", "prefixItems": [TEXT, WHOLE], "items": False}, ["a", 1]),
    ({"type": "array", "not": {"prefixItems": [TEXT]}}, [1]),
    ({"type": "array", "contains": {"prefixItems": [TEXT], "items": WHOLE}}, [["a"]]),
    ({"type": "array", "contains": TEXT, "minContains": 0}, [1]),
    ({"type": "object", "not": {"dependentRequired": {"a": ["b"]}}}, {"a": 1}),
    ({"type": "number", "multipleOf": 0.01}, 0.07),
    (WHOLE | {"exclusiveMaximum": 2**63}, 2**63 - 1),
    ({"type": "array", "items": WHOLE, "uniqueItems": True}, [2**60, 2**60 + 1]),
    (TEXT | {"format": "email"}, '"a b"@example.com'),
    (TEXT | {"format": "uri"}, "about:"),
    ({"type": "object", "properties": {"constructor": TEXT, "a": WHOLE}}, {"a": 1}),
    (TEXT | {"not": {"enum": []}}, "a"),
]
HANDLERS = """
from types import SimpleNamespace
from generated import Toolbox

results = {results!r}
handlers = {{name: lambda args, ctx, name=name: results[name] for name in results}}
toolbox = Toolbox(SimpleNamespace(**handlers))
"""


def test_the_typescript_client_accepts_each_result(project, node_folder):
    results = {f"tool_{n:02}": result for n, (_, result) in enumerate(RESULTS)}
    for name, (schema, _) in zip(results, RESULTS, strict=True):
        project.add(contract(name, output_schema=schema))
    project.build()
    (project.root / "handlers.py").write_text(HANDLERS.format(results=results))
    server = {
        "command": sys.executable,
        "args": [*SERVE, "handlers:toolbox"],
        "cwd": str(project.root),
    }
    job = {"server": server, "cases": [{"tool": n, "arguments": {}} for n in results]}
    client = shutil.copy(ROOT / "tests" / "integrations" / "client.mjs", node_folder)

    report = json.loads(
        subprocess.check_output(["node", client, json.dumps(job)], timeout=120)
    )

    assert report["tools"] == [*results]
    assert [text for text, is_error in report["answers"] if is_error] == []
