"""The backend for `via.mcp`."""

from .backend import Mcp

__all__ = ["Mcp"]
