"""Backends, which run the tools that have a `via`, and what it takes to write another.

A build copies these modules into the generated package, so they import nothing from
the generator. Each backend loads on first use, since each needs libraries of its own.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ..runtime.calls.backend import Backend, Endpoint
from ..runtime.calls.backend_errors import ServiceError, ServiceFault
from ..runtime.core.libraries import require

#: Like `RUNTIME_NEEDS`, by the form of `via`. Its name starts that of each module.
NEEDS = {
    "http": {"httpx": "httpx>=0.28,<1"},
    "mcp": {"mcp": "mcp>=2.4,<3"},
    "function": {"pydantic": "pydantic>=2.11,<3"},
}
#: The module and the form of each backend.
_BACKENDS = {
    "Functions": ("function", "function"),
    "Http": ("http", "http"),
    "Mcp": ("mcp", "mcp"),
}

__all__ = [
    "Backend",
    "Endpoint",
    "Functions",
    "Http",
    "Mcp",
    "ServiceError",
    "ServiceFault",
]

if TYPE_CHECKING:
    from .function import Functions
    from .http import Http
    from .mcp import Mcp
else:

    def __getattr__(name: str) -> object:
        if name not in _BACKENDS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, kind = _BACKENDS[name]
        require(f"The {name} backend", NEEDS[kind])
        return getattr(import_module(f".{module}", __name__), name)
