"""A tool joined to the application's handler and guards."""

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..validation.catalog import Entry
from ..validation.tool import Tool
from .running import Callee

if TYPE_CHECKING:  # a call that names no provider never loads these
    from ..definitions.translation import Translator
    from ..definitions.writer import DefinitionWriter


class Binding:
    def __init__(
        self,
        tool: Tool[Any],
        entry: Entry,
        handlers: object,
        remembered: Collection[str] | None,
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
        self.notice = contract.notice
        self.errors = {error.code: error for error in contract.errors}
        self.has_conditions = bool(self.afters or self.guards)
        self.needs_approval = contract.effect == "destructive"
        self._translators: dict[str | None, Translator | None] = {None: None}

    @cached_property
    def writer(self) -> "DefinitionWriter":
        from ..definitions.writer import DefinitionWriter

        return DefinitionWriter(self.contract, self.tool.input)

    def translator(self, provider: str | None) -> "Translator | None":
        """None if the model writes the arguments just as the contract does."""
        if provider not in self._translators:
            from ..providers import provider_named

            dialects = provider_named(str(provider))
            self._translators[provider] = self.writer.translator(dialects)
        return self._translators[provider]
