"""A schema-driven code generator for LLM tools."""

from toolgen.runtime import __version__

__all__ = ["__version__"]
