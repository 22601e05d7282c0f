"""The tools of a generated package. Each one's modules load on first use."""

from __future__ import annotations

import os
from collections.abc import Collection
from importlib import import_module
from typing import Any

import msgspec

from .rejection import Problem, Rejection, reject
from .tool import Arguments, Tool
from .values import Model

_PUBLIC_MODULES = ("errors", "models", "stubs", "validators")


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What has to be known of a tool without loading it."""

    #: Also the name of the tool's handler.
    module: str
    #: The contract's name, which all versions of the tool share.
    family: str
    #: The handler method of each guard, by the guard's name.
    guards: dict[str, str] = {}
    #: The result paths that `match` reads, by the family that must be called first.
    after: dict[str, list[str]] = {}
    #: Deprecated in favour of another tool, and so not offered by default.
    superseded: bool = False


class Index(msgspec.Struct, frozen=True):
    tools: dict[str, Entry]
    #: The module, within the package, of each public name.
    exports: dict[str, str]


class Catalog:
    def __init__(self, module_name: str, module_file: str) -> None:
        self.package = module_name.rpartition(".")[0]
        with open(os.path.splitext(module_file)[0] + ".json", "rb") as file:
            index = msgspec.json.decode(file.read(), type=Index)
        self.entries = index.tools
        self.exports = index.exports
        self._loaded: dict[str, Tool[Any]] = {}

    def tool(self, name: str) -> Tool[Any]:
        if name not in self._loaded:
            module = import_module(
                f".validators.{self.entries[name].module}", self.package
            )
            self._loaded[name] = module.TOOL
        return self._loaded[name]

    def validate(self, name: str, arguments: Arguments = None) -> Model | Rejection:
        """Normalized arguments for the named tool, or the reason why not."""
        try:
            tool: Tool[Model] = self._loaded[name]
        except (KeyError, TypeError):
            if not isinstance(name, str) or name not in self.entries:
                return self.unknown_tool(name, self.entries)
            tool = self.tool(name)
        return tool.validate(arguments)

    def unknown_tool(self, name: object, available: Collection[str]) -> Rejection:
        from .phrases import name as quoted
        from .phrases import names, nearest

        offered = [tool for tool in available if not self.entries[tool].superseded]
        offered = offered or [*available]
        hint = f"The tools are {names(offered)}." if offered else "There are no tools."
        if isinstance(name, str) and (close := nearest(name, offered)):
            hint = f"Did you mean {quoted(close)}? {hint}"
        return reject([Problem("", "unknown_tool", hint)])

    def export(self, name: str) -> Any:
        """A public name of the package."""
        if name in _PUBLIC_MODULES:
            return import_module(f".{name}", self.package)
        if name not in self.exports:
            raise AttributeError(f"module {self.package!r} has no attribute {name!r}")
        return getattr(import_module(f".{self.exports[name]}", self.package), name)
