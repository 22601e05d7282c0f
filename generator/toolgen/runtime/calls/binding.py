"""A tool joined to the application's handler and guards."""

from collections.abc import Collection
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..validation.catalog import Entry
from ..validation.tool import Tool
from .running import Callee
from .stats import Tally

if TYPE_CHECKING:
    from ..definitions.translation import Translator
    from ..definitions.writer import DefinitionWriter


class Binding:
    def __init__(
        self,
        tool: Tool[Any],
        entry: Entry,
        handlers: object,
        remembered: Collection[str] | None,
        tally: Tally,
    ) -> None:
        self.tool = tool
        self.contract = contract = tool.contract
        self.handler = Callee(getattr(handlers, entry.module))
        self.afters = [rule for rule in contract.preconditions if rule.after]
        self.guards = [
            (rule, Callee(getattr(handlers, entry.guards[rule.guard])))
            for rule in contract.preconditions
            if rule.guard
        ]
        #: The result paths that other tools match. None if no `after` names this tool.
        self.remembered = remembered
        self.tally = tally
        self.notice = contract.notice
        sunset = contract.deprecated and contract.deprecated.sunset
        self.sunset = date.fromisoformat(sunset) if sunset else None
        self.errors = {error.code: error for error in contract.errors}
        self.has_conditions = bool(self.afters or self.guards)
        self.needs_approval = contract.effect == "destructive"
        self._spellings: dict[str, Translator | None] = {}

    @cached_property
    def writer(self) -> "DefinitionWriter":
        from ..definitions.writer import DefinitionWriter

        return DefinitionWriter(self.contract, self.tool.input)

    def spelling(self, provider: str) -> "Translator | None":
        """None if the provider writes the arguments just as the contract does."""
        if provider not in self._spellings:
            from ..providers import provider_named

            self._spellings[provider] = self.writer.translator(provider_named(provider))
        return self._spellings[provider]
