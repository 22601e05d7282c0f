"""A tool's definition for each provider, and which tools of a request can be strict."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..contract import Contract
from ..keywords import Node
from ..sites import Schema, arguments_schema
from . import mcp
from .description import describe
from .dialect import Cost, Dialect
from .lowering import InexpressibleError, Lowered, lower, safe_names
from .outline import Outliner
from .provider import Draft, Provider
from .spelling import Spelling, respelt


class Definer:
    """Lowers one contract, once per dialect."""

    def __init__(self, contract: Contract, arguments: Schema | None = None) -> None:
        self.contract = contract
        self._arguments = arguments or arguments_schema(contract)
        self._description = describe(contract)
        self._lowered: dict[Dialect, Lowered | str] = {}
        self._renamed: dict[object, dict[str, str]] = {}

    @cached_property
    def _outlined(self) -> Outliner:
        return Outliner(self._arguments)

    def renamed(self, dialect: Dialect) -> dict[str, str]:
        rule = dialect.property_name
        if rule not in self._renamed:
            self._renamed[rule] = safe_names(self.contract.input_schema, dialect)
        return self._renamed[rule]

    def lowered(self, dialect: Dialect) -> Lowered | str:
        """The lowered input schema, or why a strict dialect cannot express it."""
        if dialect not in self._lowered:
            try:
                self._lowered[dialect] = lower(
                    self._outlined, dialect, self.renamed(dialect)
                )
            except InexpressibleError as error:
                self._lowered[dialect] = str(error)
        return self._lowered[dialect]

    def strict_cost(self, provider: Provider) -> Cost | None:
        """None if the tool cannot be strict for this provider."""
        lowered = self.lowered(provider.strict) if provider.strict else None
        return lowered.cost if isinstance(lowered, Lowered) else None

    def spelling(self, provider: Provider) -> Spelling | None:
        renamed = self.renamed(provider.plain)
        fills_nulls = provider.strict is not None and provider.strict.null_for_absent
        asked = fills_nulls and self.strict_cost(provider) is not None
        return (
            Spelling(self._arguments.root, renamed, asked) if renamed or asked else None
        )

    def definition(self, provider: Provider, strict: bool | None = None) -> Node:
        """`strict` is None for plain, and False for a plain tool among strict ones."""
        lowered = self.lowered(
            provider.strict if strict and provider.strict else provider.plain
        )
        if isinstance(lowered, str):
            raise InexpressibleError(lowered)
        description = respelt(self._description, lowered.renamed)
        if lowered.preface and lowered.preface.strip() not in description:
            description += f"\n\nArguments: {lowered.preface}"
        return provider.envelope(
            Draft(
                self.contract,
                description,
                lowered.schema,
                strict,
                lambda: self._published_output,
            )
        )

    @cached_property
    def _bare_output(self) -> Node | None:
        if self.contract.output_schema is None:
            return None
        # Open, so that a client with an older listing still takes a newer result.
        outlined = Outliner(Schema(self.contract.output_schema))
        return lower(outlined, mcp.PLAIN, {}, closing=False).schema

    @cached_property
    def _wraps_output(self) -> bool:
        """The 2025-11-25 revision of MCP carries only objects."""
        return (
            self._bare_output is not None and self._bare_output.get("type") != "object"
        )

    @property
    def _published_output(self) -> Node | None:
        if self._bare_output is None or not self._wraps_output:
            return self._bare_output
        inner = dict(self._bare_output)
        defs = {"$defs": inner.pop("$defs")} if "$defs" in inner else {}
        return {
            "type": "object",
            "properties": {"result": inner},
            "required": ["result"],
            **defs,
        }

    def structured(self, result: Any) -> Node | None:
        """A result, as JSON data, in the shape of the published output schema."""
        if self._bare_output is None:
            return None
        return {"result": result} if self._wraps_output else dict(result)


def request_definitions(
    definers: Sequence[Definer], provider: Provider, *, strict: bool
) -> list[Node]:
    """`strict` changes nothing for a provider that has no such mode per tool."""
    if not (strict and provider.strict):
        return [definer.definition(provider) for definer in definers]
    costs = {d.contract.callable_name: d.strict_cost(provider) for d in definers}
    admitted = within_budget(costs, provider.strict.budget)
    return [
        d.definition(provider, d.contract.callable_name in admitted) for d in definers
    ]


def within_budget(costs: Mapping[str, Cost | None], budget: Cost | None) -> set[str]:
    """The tools that are sent strict: each in turn, while the request has room."""
    admitted = set()
    spent: Iterable[int] = Cost(0, 0, 0)
    for name, cost in costs.items():
        if cost is None:
            continue
        total = [before + added for before, added in zip(spent, cost, strict=True)]
        if budget is None or all(
            used <= limit for used, limit in zip(total, budget, strict=True)
        ):
            admitted.add(name)
            spent = total
    return admitted
