"""The real tools and calls that lie beside the checkout."""

import json
from functools import cache

from tests.support import SHARED, Project, load_package

CORPUS = SHARED / "corpus"


def listed_tools():
    """Every tool, under a name that is its own across servers."""
    for number, path in enumerate(sorted((CORPUS / "tools").glob("*.json"))):
        for tool in json.loads(path.read_bytes())["tools"]:
            yield tool | {"name": f"s{number}_{tool['name']}"[:64]}


@cache
def calls():
    """Each call, with the name that its schema has in `called_tools`."""
    names, cases = {}, []
    for path in sorted((CORPUS / "calls").glob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            case = json.loads(line)
            name = names.setdefault(json.dumps(case["schema"]), f"tool_{len(names)}")
            cases.append(case | {"tool": name})
    return cases


def called_tools():
    schemas = {case["tool"]: case["schema"] for case in calls()}
    return [
        {
            "name": name,
            "description": "A tool.",
            "inputSchema": schema,
            "annotations": {"readOnlyHint": True},
        }
        for name, schema in schemas.items()
    ]


def import_and_build(root, tools):
    """The project, its package, and the findings about the tools that were skipped."""
    project = Project(root)
    (project.root / "tools.json").write_text(
        json.dumps({"tools": list(tools)}, indent=1)
    )
    skipped = project.errors("import", "tools.json", "--out", "specs")
    assert project.errors() == []
    return project, load_package(project.out), skipped
