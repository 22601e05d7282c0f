"""The MCP server and the framework adapters.

A build copies these modules into the generated package, so they import nothing from
the generator.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ..runtime.core.libraries import require

#: Like `RUNTIME_NEEDS`, by the integration's name in the settings.
NEEDS = {
    "mcp": {"mcp": "mcp>=2.3,<3"},
    "pydantic-ai": {"pydantic_ai": "pydantic-ai-slim>=2.80"},
    "openai-agents": {"agents": "openai-agents>=0.22"},
    "langchain": {"langgraph": "langgraph>=1.2"},
    "fastmcp": {"fastmcp": "fastmcp>=4.0"},
}


@contextmanager
def importing_for(integration: str) -> Iterator[None]:
    """Goes around an integration's imports, and first checks that they can work."""
    require(f"The {integration} integration", NEEDS[integration])
    yield
