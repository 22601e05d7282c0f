"""The tools that an application holds, each joined to its handler."""

import copy
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

from jiter import from_json

from ..core.contract import Contract
from ..core.jsontext import fresh_copy
from ..core.provider_names import ProviderName
from ..validation.catalog import Catalog
from .binding import Binding, Bindings
from .endings import LOGGER
from .handlers import method_faults, written_method
from .outcome import Flag, Outcome, ToolCall
from .running import Callee, is_async
from .selection import select
from .stats import UNKNOWN_TOOL, Tally, ToolStats
from .store import Store

if TYPE_CHECKING:
    from .backend import Backend

Approver: TypeAlias = Callable[[ToolCall], bool | Awaitable[bool]]
Observer: TypeAlias = Callable[[Outcome], object]

#: How many narrowed toolboxes are kept, each with the definitions that it has written.
_MAX_SELECTIONS = 64
#: Up to this many are loaded to write their definitions.
_FEW_TOOLS = 30


class ToolboxError(ValueError):
    """The toolbox cannot be built as asked."""


class BoundTools:
    """All of a toolbox that a conversation uses."""

    catalog: ClassVar[Catalog]

    def __init__(
        self,
        handlers: object,
        *,
        approve: Approver | None = None,
        only: Iterable[str] | None = None,
        observers: Iterable[Observer] = (),
        clock: Callable[[], datetime | date | float] = time.time,
        ignore_keys: Iterable[str] = (),
        store: Store | None = None,
        backends: "Mapping[str, Backend] | None" = None,
        error_format: Literal["json", "lines"] | None = None,
    ) -> None:
        """`handlers` is any object or module with a method for each tool and guard.

        A tool with a `via` needs no method, if `backends` has one for its service.
        """
        if isinstance(ignore_keys, str):
            raise ToolboxError("`ignore_keys` takes a list of names, not one name.")
        entries = self.catalog.entries
        #: The names that a model may call, in a stable order.
        self.names = tuple(entries)
        faults: list[str] = []
        if only is not None:
            self.names, faults = select(entries, _patterns(only))
        self.approver = Callee(approve, "the approver") if approve else None
        self.observers = tuple(observers)
        if any(map(is_async, self.observers)):
            raise ToolboxError(
                "An observer cannot be async. Have it start a task instead."
            )
        if error_format not in (None, "json", "lines"):
            raise ToolboxError('`error_format` is "json" or "lines".')
        self.error_format = error_format
        self.ignore_keys = tuple(ignore_keys)
        if store is not None and not hasattr(store, "claim"):
            raise ToolboxError(
                '`store` takes a store, such as `SqliteStore("tools.db")`.'
            )
        self.store = store
        if not isinstance(backends, Mapping | None):
            raise ToolboxError(
                '`backends` takes one for each service, as in `{"shop": Http(url)}`.'
            )
        self.backends = dict(backends or {})
        self._handlers = handlers
        #: The `via` of each tool that has no handler.
        self.vias = {
            name: via
            for name in self.names
            if (via := entries[name].via)
            and not written_method(handlers, entries[name].module, self.catalog)
        }
        self._routed = {
            name: self.backends[via.service]
            for name, via in self.vias.items()
            if via.service in self.backends
        }
        self._clock = clock
        self.tallies = {name: Tally() for name in self.names}
        #: Narrowed toolboxes share these, since a conversation may have had more tools.
        self._flaggable = self.tallies
        self.unknown_tally = Tally()
        #: For what is no tool of the package. Narrowed toolboxes share them.
        self._other_tallies = {UNKNOWN_TOOL: self.unknown_tally}
        self._remembered: dict[str, dict[str, None]] = {}
        # Also for tools that are left out: another toolbox may go on with a conversation.
        for entry in entries.values():
            for family, paths in entry.after.items():
                self._remembered.setdefault(family, {}).update(dict.fromkeys(paths))
        self._bind()
        faults += method_faults(handlers, self.catalog, self.names, self.vias)
        faults += self._backend_faults()
        if faults:
            raise ToolboxError("\n  ".join(["The toolbox cannot be built:", *faults]))

    def _bind(self) -> None:
        #: Gives None for a name that the toolbox does not hold.
        self.binding: Callable[[str], Binding | None] = Bindings(
            self.catalog, {*self.names}, self._handlers, self._remembered, self._routed
        ).__getitem__
        self._narrowed: dict[frozenset[str], Self] = {}
        self._offered: tuple[date, dict[str, None]] = date.min, {}

    def narrowed(self, only: Iterable[str]) -> Self:
        """This toolbox with fewer tools. Handlers, store, observers and counts are shared."""
        patterns = _patterns(only)
        if known := self._narrowed.get(patterns):
            return known
        held = {name: self.catalog.entries[name] for name in self.names}
        other = copy.copy(self)
        other.names, faults = select(held, patterns)
        if faults:
            raise ToolboxError("\n  ".join(["The tools cannot be selected:", *faults]))
        other.tallies = {name: self.tallies[name] for name in other.names}
        other._bind()
        if len(self._narrowed) < _MAX_SELECTIONS:
            self._narrowed[patterns] = other
        return other

    def extended(self, bindings: Mapping[str, Binding]) -> Self:
        """This toolbox, in which some tools that are not offered can be called too."""
        other = copy.copy(self)
        other.binding = lambda name: bindings.get(name) or self.binding(name)
        tallies = {n: self._other_tallies.setdefault(n, Tally()) for n in bindings}
        other.tallies = self.tallies | tallies
        return other

    def search(self, query: str, limit: int = 5) -> list[str]:
        """The names of the tools on offer that match best. Any text is a query."""
        if limit < 1:
            raise ValueError("`limit` has to be at least 1.")
        return self.catalog.index.best(query, self._offered_today(), limit)

    def with_prerequisites(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that are on offer, and then all that their `after`s accept."""
        entries, offered = self.catalog.entries, self._offered_today()
        found = [name for name in dict.fromkeys(names) if name in offered]
        for name in found:  # which grows
            if families := entries[name].after:
                found += [
                    n
                    for n in offered
                    if entries[n].family in families and n not in found
                ]
        return found

    def contract(self, name: str) -> Contract:
        """As plain data, with its `title`, `tags` and `extensions`."""
        return self[name].tool.contract

    def _backend_faults(self) -> Iterator[str]:
        if self.vias or self.backends:
            from .routes import backend_faults

            yield from backend_faults(self.vias, self.backends, self.catalog.package)

    @property
    def uses_after(self) -> bool:
        """Whether any of the tools depends on earlier calls in its conversation."""
        return any(self.catalog.entries[name].after for name in self.names)

    def offered(self, *, include_deprecated: bool = False) -> list[str]:
        """The names of the tools to show a model today."""
        if include_deprecated:
            return self.catalog.offered(
                self.names, self.today(), include_deprecated=True
            )
        return [*self._offered_today()]

    def _offered_today(self) -> dict[str, None]:
        day, names = self._offered
        if day != (today := self.today()):
            names = dict.fromkeys(self.catalog.offered(self.names, today))
            self._offered = today, names
        return names

    def definitions(
        self,
        provider: ProviderName,
        *,
        strict: bool = False,
        include_deprecated: bool = False,
    ) -> list[Any]:
        """The list for a request. With `strict`, as many are strict as can be."""
        names = self.offered(include_deprecated=include_deprecated)
        return self.definitions_of(names, provider, strict=strict)

    def definitions_of(
        self, names: Sequence[str], provider: ProviderName, *, strict: bool = False
    ) -> list[Any]:
        from ..providers import provider_named

        target = provider_named(provider)
        if target.max_tools and len(names) > target.max_tools:
            LOGGER.warning(
                "%s takes %d tools a request, not %d; select some with `only`",
                provider,
                target.max_tools,
                len(names),
            )
        built = {} if strict else self._built_definitions(target.name, names)
        writers = [self[name].writer for name in names if name not in built]
        written = map(fresh_copy, target.definitions(writers, strict=strict))
        return [built.get(name) or next(written) for name in names]

    def _built_definitions(self, provider: str, names: Sequence[str]) -> dict[str, Any]:
        """For many tools, reading what the build wrote is much faster than loading each."""
        if len(names) <= _FEW_TOOLS:
            return {}
        catalog = self.catalog
        # What a tool says of its `after` and its successor depends on what else is held.
        entries = ((name, catalog.entries[name]) for name in names)
        alike = (name for name, e in entries if not (e.after or e.deprecated))
        return {n: d for n in alike if (d := catalog.built_definition(provider, n))}

    def stats(self) -> dict[str, ToolStats]:
        """By the name that the model calls. Invented names share one entry."""
        stats = {name: tally.snapshot() for name, tally in self.tallies.items()}
        others = {name: tally.snapshot() for name, tally in self._other_tallies.items()}
        return stats | {name: other for name, other in others.items() if other.calls}

    def today(self) -> date:
        now = self._clock()
        if not isinstance(now, date):
            now = datetime.fromtimestamp(now, UTC)
        if isinstance(now, datetime):
            return (now.astimezone(UTC) if now.tzinfo else now).date()
        return now

    def __getitem__(self, name: str) -> Binding:
        if binding := self.binding(name):
            return binding
        raise KeyError(name)

    def structured(self, outcome: Outcome) -> tuple[dict[str, Any], Any] | None:
        """The output schema of a call that succeeded, and its result as JSON data."""
        schema = self[outcome.tool].writer.output_schema
        if schema is None:
            return None
        # An SDK would write a `Decimal` as text, which breaks the schema.
        results = self[outcome.tool].tool.results
        return schema, from_json(results.write(results.quoted(outcome.value)))

    def record_flag(self, flag: Flag) -> None:
        if flag.tool:
            (self._flaggable | self._other_tallies)[flag.tool].flag()
        listeners = (getattr(observer, "flag", None) for observer in self.observers)
        tell(filter(None, listeners), flag)


def _patterns(only: Iterable[str]) -> frozenset[str]:
    if isinstance(only, str):
        raise ToolboxError("`only` takes a list of names, not one name.")
    return frozenset(only)


def tell(listeners: Iterable[Callable[[Any], object]], event: object) -> None:
    for listener in listeners:
        try:
            listener(event)
        except (Exception, SystemExit):  # noqa: BLE001
            LOGGER.exception("the observer %r failed", listener)
