"""One tool's definition in each dialect, and which tools of a request can be strict."""

import operator
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from ..core.contract import Contract
from ..schema.keywords import Node
from ..schema.view import Schema, arguments_schema
from .description import describe
from .dialect import Cost, Dialect, Dialects
from .lowering import InexpressibleError, Lowered, lower, safe_names
from .outline import Outliner
from .reduction import reduce_to_shape
from .results import listed_result
from .translation import Translator, with_provider_names


class Definition(NamedTuple):
    """What a model is told of one tool, for a provider to put in its envelope."""

    contract: Contract
    description: str
    schema: Node
    #: None where strict mode was not asked for.
    strict: bool | None
    #: A function, since most providers never ask for it.
    output_schema: Callable[[], Node | None]

    @property
    def strict_flag(self) -> dict[str, bool]:
        return {} if self.strict is None else {"strict": self.strict}


class DefinitionWriter:
    """Lowers one contract, once per dialect."""

    def __init__(self, contract: Contract, arguments: Schema | None = None) -> None:
        self.contract = contract
        self._arguments = arguments or arguments_schema(contract)
        self._description = describe(contract, self._arguments.root.possible_properties)
        self._lowered: dict[Dialect, Lowered | str] = {}
        self._renamed: dict[object, dict[str, str]] = {}

    @cached_property
    def _outlined(self) -> Outliner:
        return Outliner(self._arguments)

    @cached_property
    def output_schema(self) -> Node | None:
        if self.contract.output_schema is None:
            return None
        return listed_result(self.contract.output_schema)

    def renamed(self, dialect: Dialect) -> dict[str, str]:
        rule = dialect.property_name
        if rule not in self._renamed:
            self._renamed[rule] = safe_names(self.contract.input_schema, dialect)
        return self._renamed[rule]

    def lowered(self, dialect: Dialect) -> Lowered | str:
        """The lowered input schema, or why a strict dialect cannot express it."""
        if dialect not in self._lowered:
            try:
                renamed = self.renamed(dialect)
                self._lowered[dialect] = lower(self._outlined, dialect, renamed)
            except InexpressibleError as error:
                self._lowered[dialect] = str(error)
        return self._lowered[dialect]

    def strict_cost(self, dialects: Dialects) -> Cost | None:
        """None if the tool cannot be strict."""
        lowered = self.lowered(dialects.strict) if dialects.strict else None
        return lowered.cost if isinstance(lowered, Lowered) else None

    def translator(self, dialects: Dialects) -> Translator | None:
        """None if the model writes the arguments just as the contract does."""
        renamed = self.renamed(dialects.plain)
        fills_nulls = dialects.strict is not None and dialects.strict.null_for_absent
        asked_for_nulls = fills_nulls and self.strict_cost(dialects) is not None
        if not (renamed or asked_for_nulls):
            return None
        return Translator(self._arguments.root, renamed, asked_for_nulls)

    def definition(self, dialects: Dialects, strict: bool | None = None) -> Definition:
        """`strict` is None for plain, and False for a plain tool among strict ones."""
        dialect = dialects.strict if strict and dialects.strict else dialects.plain
        lowered = self.lowered(dialect)
        if isinstance(lowered, str):
            raise InexpressibleError(lowered)
        text = with_provider_names(self._description, lowered.renamed)
        if lowered.preface and lowered.preface.strip() not in text:
            text += f"\n\nArguments: {lowered.preface}"
        schema = lowered.schema
        if dialect.shape_only:
            text, schema = reduce_to_shape(text, schema)
        return Definition(
            self.contract, text, schema, strict, lambda: self.output_schema
        )


def within_budget(costs: Mapping[str, Cost | None], budget: Cost | None) -> set[str]:
    """The tools that are sent strict: each in turn, while the request has room."""
    admitted, spent = set(), [0, 0, 0]
    for name, cost in costs.items():
        if cost is None:
            continue
        total = [before + added for before, added in zip(spent, cost, strict=True)]
        if budget is None or all(map(operator.le, total, budget)):
            admitted.add(name)
            spent = total
    return admitted
