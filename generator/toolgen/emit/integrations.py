"""The `integrations/` folder: the modules that the settings name, and what they share."""

from collections.abc import Sequence
from pathlib import Path

import toolgen.integrations
from toolgen.emit import python

_FOLDER = Path(toolgen.integrations.__file__).parent
_ALWAYS = ("__init__", "_calls", "_conversations")
_MODULES = {
    "mcp": ("mcp", "serve", "_mcp_calls", "_stdio"),
    "pydantic-ai": ("pydantic_ai",),
    "openai-agents": ("openai_agents",),
    "langchain": ("langchain",),
    "fastmcp": ("fastmcp", "_mcp_calls"),
}


def integration_files(names: Sequence[str]) -> dict[str, str]:
    modules = (module for name in names for module in (*_ALWAYS, *_MODULES[name]))
    return {f"integrations/{module}.py": _copy(module) for module in modules}


def _copy(module: str) -> str:
    source = (_FOLDER / f"{module}.py").read_text("utf-8")
    return python.HEADER + source.replace("from ..runtime", "from .._runtime")
