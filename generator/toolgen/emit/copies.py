"""toolgen's own modules that go into a package: the runtime, and what the settings name."""

from pathlib import Path

import toolgen
from toolgen.emit import python
from toolgen.emit.templates import render
from toolgen.settings import Settings

_SOURCE = Path(toolgen.__file__).parent
_FOR_EVERY_INTEGRATION = ("__init__", "_calls", "_conversations")
_INTEGRATIONS = {
    "mcp": ("mcp", "serve", "_mcp_calls", "_stdio"),
    "pydantic-ai": ("pydantic_ai",),
    "openai-agents": ("openai_agents", "_agent_runs"),
    "langchain": ("langchain", "_graph_replies", "_graph_turns"),
    "fastmcp": ("fastmcp", "_mcp_calls"),
}
_STORES = {"memory": (), "sqlite": ("_sql", "sqlite"), "postgres": ("_sql", "postgres")}


def copied_files(settings: Settings) -> dict[str, str]:
    runtime = sorted((_SOURCE / "runtime").rglob("*.py"))
    paths = [path.relative_to(_SOURCE).as_posix() for path in runtime]
    for name in settings.integrations:
        modules = (*_FOR_EVERY_INTEGRATION, *_INTEGRATIONS[name])
        paths += [f"integrations/{module}.py" for module in modules]
    paths += [
        f"stores/{module}.py" for name in settings.stores for module in _STORES[name]
    ]
    files = {path.replace("runtime/", "_runtime/"): _copy(path) for path in paths}
    if settings.stores:
        files["stores/__init__.py"] = python.HEADER + render(
            "stores.py", stores=settings.stores
        )
    return files


def _copy(path: str) -> str:
    source = (_SOURCE / path).read_text("utf-8")
    return python.HEADER + source.replace("from ..runtime", "from .._runtime")
