"""What a lint rule is, and the decorators that declare one."""

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from toolgen.contracts.documents import Origin
from toolgen.contracts.load import Spec
from toolgen.emit.definitions import is_offered
from toolgen.lint.parameters import Parameter, parameters_of
from toolgen.runtime.contract import Contract
from toolgen.runtime.providers import PROVIDERS
from toolgen.runtime.providers.definitions import Definer

Subject = TypeVar("Subject")

_CHARACTERS_PER_TOKEN = 4


@dataclass(frozen=True)
class Tool:
    """A contract, with what the rules need to know of its surroundings."""

    spec: Spec
    #: The name that all versions of a tool share, by each name that may refer to it.
    families: dict[str, str]
    today: date

    @property
    def contract(self) -> Contract:
        return self.spec.contract

    @property
    def name(self) -> str:
        return self.contract.callable_name

    @property
    def is_offered(self) -> bool:
        return is_offered(self.contract)

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [*parameters_of(self.spec.input)]

    @cached_property
    def tokens(self) -> int:
        """An estimate: providers differ in their envelopes and their tokenizers."""
        definer = Definer(self.contract, self.spec.input.schema)
        definition = definer.definition(PROVIDERS["anthropic"])
        return (
            len(
                json.dumps(
                    definition, ensure_ascii=False, separators=(",", ":")
                ).encode()
            )
            // _CHARACTERS_PER_TOKEN
        )


class Fault(NamedTuple):
    #: None for the folder as a whole.
    origin: Origin | None
    message: str
    #: In place of the rule's general fix.
    fix: str = ""
    #: Set by a rule that sees several tools.
    tool: str | None = None


@dataclass(frozen=True, eq=False)
class Rule(Generic[Subject]):
    id: str
    summary: str
    reason: str
    fix: str
    check: Callable[[Subject], Iterable[Fault]]


class RuleSet(list[Rule[Subject]]):
    """The rules that look at one kind of subject. Called, it declares another."""

    def __call__(
        self, *, fix: str
    ) -> Callable[[Callable[[Subject], Iterable[Fault]]], Rule[Subject]]:
        """The function's name is the id, and its docstring the summary and the reason."""

        def declare(check: Callable[[Subject], Iterable[Fault]]) -> Rule[Subject]:
            summary, _, reason = (inspect.getdoc(check) or "").partition("\n\n")
            rule_id = check.__name__.replace("_", "-")
            self.append(Rule(rule_id, summary, " ".join(reason.split()), fix, check))
            return self[-1]

        return declare


parameter_rule = RuleSet[Parameter]()
tool_rule = RuleSet[Tool]()
toolset_rule = RuleSet[Sequence[Tool]]()
