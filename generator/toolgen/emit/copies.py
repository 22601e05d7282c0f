"""toolgen's own modules that go into a package: the runtime, and what the settings name."""

from pathlib import Path

import toolgen
from toolgen.emit import python
from toolgen.emit.templates import render
from toolgen.settings import BACKEND_NAMES, Settings

_SOURCE = Path(toolgen.__file__).parent
_FOR_EVERY_INTEGRATION = ("__init__", "_calls", "_conversations", "_progress")
_INTEGRATIONS = {
    "mcp": ("mcp", "serve", "_flags", "_services", "_mcp_calls", "_stdio"),
    "pydantic-ai": ("pydantic_ai",),
    "openai-agents": ("openai_agents", "_agent_runs"),
    "langchain": ("langchain", "_graph_files", "_graph_replies", "_graph_turns"),
    "fastmcp": ("fastmcp", "_mcp_calls"),
}
_STORES = {"memory": (), "sqlite": ("_sql", "sqlite"), "postgres": ("_sql", "postgres")}
_UNCHECKED = (
    "# No contract uses this backend, so its libraries may be missing.\n"
    "# mypy: ignore-errors\n"
)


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
    return files | _backends(settings.backends) if settings.backends else files


def _backends(kinds: tuple[str, ...]) -> dict[str, str]:
    """All of them, so that which names can be imported does not depend on the contracts."""
    unused = tuple(f"backends/{kind}" for kind in BACKEND_NAMES if kind not in kinds)
    sources = sorted((_SOURCE / "backends").rglob("*.py"))
    paths = [path.relative_to(_SOURCE).as_posix() for path in sources]
    return {
        path: _copy(path, _UNCHECKED if path.startswith(unused) else "")
        for path in paths
    }


def _copy(path: str, preamble: str = "") -> str:
    source = (_SOURCE / path).read_text("utf-8")
    return python.HEADER + preamble + source.replace("..runtime", ".._runtime")
