"""The MCP server and the framework adapters.

A build copies these modules into the generated package, so they import nothing from
the generator.
"""

from collections.abc import Iterator
from contextlib import contextmanager

#: What to install, by the integration's name in the settings.
PACKAGES = {
    "mcp": "mcp",
    "pydantic-ai": "pydantic-ai-slim",
    "openai-agents": "openai-agents",
    "langchain": "langgraph",
    "fastmcp": "fastmcp",
}


@contextmanager
def importing_for(integration: str) -> Iterator[None]:
    """Name the package to install if an import fails."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error}. The {integration} integration needs it: "
            f"pip install {PACKAGES[integration]}",
            name=error.name,
        ) from error
