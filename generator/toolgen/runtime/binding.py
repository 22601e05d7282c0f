"""A tool joined to the application's handler and guards."""

from collections.abc import Collection
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .catalog import Entry
from .running import Callee
from .stats import Tally
from .tool import Tool

if TYPE_CHECKING:
    from .providers.definitions import Definer
    from .providers.spelling import Spelling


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
        self._spellings: dict[str, Spelling | None] = {}

    @cached_property
    def definer(self) -> "Definer":
        from .providers.definitions import Definer

        return Definer(self.contract, self.tool.input)

    def spelling(self, provider: str) -> "Spelling | None":
        """None if the provider writes the arguments just as the contract does."""
        if provider not in self._spellings:
            from .providers import provider_named

            self._spellings[provider] = self.definer.spelling(provider_named(provider))
        return self._spellings[provider]
