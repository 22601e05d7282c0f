"""The tools of a generated package. Each one is loaded on first use."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from .. import __version__
from ..core.contract import Contract, Deprecation
from ..core.offers import on_offer
from ..core.rejection import Problem, Rejection, reject
from ..core.via import Via
from ..core.wording import name as quoted
from ..core.wording import names, nearest
from .tool import Arguments, Tool
from .values import Model

if TYPE_CHECKING:
    from .search_index import SearchIndex


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """What has to be known of a tool without loading it."""

    #: Also the name of the tool's handler.
    module: str
    #: The contract's name, which all versions of the tool share.
    family: str
    #: The handler method of each guard, by the guard's name.
    guards: dict[str, str] = {}
    #: The paths that `match` reads, by each family that an `after` names.
    after: dict[str, list[str]] = {}
    #: For each `after`, the other families, of which a toolbox has to hold one.
    needs: list[list[str]] = []
    tags: tuple[str, ...] = ()
    deprecated: Deprecation | None = None
    #: Of an HTTP request, only the method and the path.
    via: Via | None = None


class _Envelope(msgspec.Struct, rename="camel"):
    """Where the providers' definitions have the name of their tool."""

    name: str = ""
    function: "_Envelope | None" = None
    tool_spec: "_Envelope | None" = None

    @property
    def tool(self) -> str:
        return (self.function or self.tool_spec or self).name


class Catalog:
    built_by = __version__

    def __init__(
        self,
        package: str,
        entries: Mapping[str, Entry],
        load: Callable[[Entry], Tool[Any]],
        read: Callable[[Entry], Contract],
        read_definitions: Callable[[str], bytes | None] = lambda provider: None,
    ) -> None:
        """`read` gives a contract far more quickly than `load` gives its tool.

        `read_definitions` gives a provider's plain list, if the build wrote one.
        """
        self.package = package
        self.entries = entries
        self._load, self._read, self._read_definitions = load, read, read_definitions
        self._definitions: dict[str, dict[str, msgspec.Raw]] = {}
        self._loaded: dict[str, Tool[Any]] = {}

    def tool(self, name: str) -> Tool[Any]:
        if name not in self._loaded:
            self._loaded[name] = self._load(self.entries[name])
        return self._loaded[name]

    def built_definition(self, provider: str, name: str) -> Any:
        """A fresh copy of the tool's plain definition. None if the build wrote none."""
        if provider not in self._definitions:
            text = self._read_definitions(provider) or b"[]"
            entries = msgspec.json.decode(text, type=list[msgspec.Raw])
            self._definitions[provider] = {
                msgspec.json.decode(entry, type=_Envelope).tool: entry
                for entry in entries
            }
        entry = self._definitions[provider].get(name)
        return None if entry is None else msgspec.json.decode(entry)

    @cached_property
    def index(self) -> "SearchIndex":
        from .search_index import SearchIndex

        return SearchIndex(map(self._read, self.entries.values()))

    def validate(self, name: str, arguments: Arguments = None) -> Model | Rejection:
        """Normalized arguments for the named tool, or the reason why not."""
        try:
            tool: Tool[Model] = self._loaded[name]
        except (KeyError, TypeError):
            if not isinstance(name, str) or name not in self.entries:
                today = datetime.now(UTC).date()
                return unknown_tool(name, self.offered(self.entries, today))
            tool = self.tool(name)
        return tool.validate(arguments)

    def offered(
        self, held: Iterable[str], today: date, *, include_deprecated: bool = False
    ) -> list[str]:
        tools = {name: self.entries[name].deprecated for name in held}
        return on_offer(tools, today, include_deprecated=include_deprecated)


def unknown_tool(name: object, offered: list[str]) -> Rejection:
    hint = f"The tools are {names(offered)}." if offered else "There are no tools."
    if isinstance(name, str) and (close := nearest(name, offered)):
        hint = f"Did you mean {quoted(close)}? {hint}"
    return reject([Problem("", "unknown_tool", hint)])
