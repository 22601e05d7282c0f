"""What a lint rule is, and the decorators that declare one."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from toolgen.contracts.load import Spec
from toolgen.lint.parameters import Parameter, parameters_of
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.jsontext import encode
from toolgen.runtime.core.wording import estimated_tokens
from toolgen.runtime.definitions.writer import DefinitionWriter
from toolgen.runtime.providers import PROVIDERS
from toolgen.sources.documents import Origin

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class LintedTool:
    """A contract, with what the rules need to know of its surroundings."""

    spec: Spec
    #: The name that all versions of a tool share, by each name that may refer to it.
    families: dict[str, str]
    today: date
    is_offered: bool

    @property
    def contract(self) -> Contract:
        return self.spec.contract

    @property
    def name(self) -> str:
        return self.contract.callable_name

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [*parameters_of(self.spec.input, self.contract)]

    @cached_property
    def tokens(self) -> int:
        writer = DefinitionWriter(self.contract, self.spec.input.schema)
        return estimated_tokens(encode(PROVIDERS["anthropic"].definition(writer)))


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
tool_rule = RuleSet[LintedTool]()
toolset_rule = RuleSet[Sequence[LintedTool]]()
