"""A tool joined to the application's handler and guards."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import structs

from ..core.contract import OF_ARGUMENTS, Contract
from ..validation.catalog import Catalog, Entry
from ..validation.tool import Tool
from .pending import meaning_of
from .running import Callee

if TYPE_CHECKING:  # a call that names no provider never loads these
    from ..definitions.translation import Translator
    from ..definitions.writer import DefinitionWriter
    from .backend import Backend
    from .routes import Route


class Binding:
    def __init__(
        self,
        tool: Tool[Any],
        entry: Entry,
        handlers: object,
        remembered: Collection[str] | None,
        families: Collection[str],
        backend: "Backend | None" = None,
        names: Collection[str] = (),
    ) -> None:
        """`families` and `names` are those of all the tools in the toolbox."""

        def callee(method: str) -> Callee:
            return Callee(getattr(handlers, method), lane=method)

        self.tool = tool
        self.contract = contract = _among(names, tool.contract)
        self.read_unrepaired = tool.read_unrepaired
        #: None if a handler runs the tool.
        self.route = None if backend is None else _route(tool, backend)
        self.handler = self.route.callee if self.route else callee(entry.module)
        self.afters = [rule for rule in contract.preconditions if rule.after]
        self.guards = [
            (rule, callee(entry.guards[rule.guard]))
            for rule in contract.preconditions
            if rule.guard
        ]
        #: The paths that other tools match. None if no `after` names this tool.
        self.remembered = remembered
        #: Those in the result, and those in the arguments without their `$args.`.
        self.result_paths, self.argument_paths = _by_source(remembered or ())
        self.rereads_args = bool(self.argument_paths or tool.postconditions)
        self.notice = contract.notice
        self.errors = {error.code: error for error in contract.errors}
        self.has_conditions = bool(self.afters or self.guards)
        #: Whether a text result goes to the model just as it is.
        self.takes_any_text = contract.output_schema is None and not (
            tool.postconditions or self.notice
        )
        #: Whether some calls, or all, need approval.
        self.may_ask = contract.approval_policy != "never"
        #: Whether its calls run one by one, in the model's order.
        self.takes_turns = self.may_ask or contract.effect != "read"
        #: Whether a valid call has to wait for a store, a guard or an approver.
        self.may_wait = self.has_conditions or self.may_ask
        #: Whether a call is claimed in the store, so that it runs at most once.
        self.is_claimed = self.may_ask or not contract.is_idempotent
        self._families = families
        self._translators: dict[str | None, Translator | None] = {None: None}

    @cached_property
    def writer(self) -> "DefinitionWriter":
        from ..definitions.writer import DefinitionWriter

        return DefinitionWriter(self.contract, self.tool.input, self._families)

    @cached_property
    def meaning(self) -> str:
        return meaning_of(self.contract)

    def translator(self, provider: str | None) -> "Translator | None":
        """None if the model writes the arguments just as the contract does."""
        if provider not in self._translators:
            from ..providers import provider_named

            dialects = provider_named(str(provider))
            self._translators[provider] = self.writer.translator(dialects)
        return self._translators[provider]


def _by_source(paths: Collection[str]) -> tuple[list[str], list[str]]:
    of_result = [path for path in paths if not path.startswith(OF_ARGUMENTS)]
    others = (path for path in paths if path not in of_result)
    return of_result, [path.removeprefix(OF_ARGUMENTS) for path in others]


def _among(names: Collection[str], contract: Contract) -> Contract:
    """Without a successor that the model could not call."""
    deprecated = contract.deprecated
    if deprecated is None or deprecated.use in names:
        return contract
    return structs.replace(contract, deprecated=structs.replace(deprecated, use=None))


def _route(tool: Tool[Any], backend: "Backend") -> "Route":
    from .routes import Route

    return Route(tool, backend)


class Bindings(dict[str, Binding | None]):
    """By name. Each is made on first use, since that loads the tool's module."""

    def __init__(
        self,
        catalog: Catalog,
        names: Collection[str],
        handlers: object,
        remembered: Mapping[str, Collection[str]],
        backends: Mapping[str, "Backend"],
    ) -> None:
        """`backends` has the backend of each tool without a handler, by the tool's name."""
        self._catalog, self._names, self._backends = catalog, names, backends
        self._handlers, self._remembered = handlers, remembered
        self._families = {catalog.entries[name].family for name in names}

    def __missing__(self, name: str) -> Binding | None:
        if name not in self._names:
            return None
        entry, tool = self._catalog.entries[name], self._catalog.tool(name)
        remembered = self._remembered.get(entry.family)
        backend = self._backends.get(name)
        binding = Binding(
            tool,
            entry,
            self._handlers,
            remembered,
            self._families,
            backend,
            self._names,
        )
        return self.setdefault(name, binding)
