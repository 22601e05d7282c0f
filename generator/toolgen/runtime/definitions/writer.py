"""One tool's definition in each dialect, and which tools of a request can be strict."""

import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import msgspec

from ..core.contract import Contract
from ..core.wording import clip
from ..schema.keywords import Node
from ..schema.view import Schema, arguments_schema
from .abridging import Abridged, abridge, characters, surely_exceeds
from .description import describe
from .dialect import Cost, Dialect, Dialects
from .lowering import InexpressibleError, Lowered, lower, safe_names
from .outline import Outliner
from .reduction import reduce_to_shape
from .results import abridged_result, listed_result
from .translation import Translator, with_provider_names

#: The most that a provider's own keys and flags add to a definition.
_ENVELOPE = 300
#: How much longer than an argument's a tool's description stays, once both are cut.
_DESCRIPTION_SHARE = 8
_SHORTEST_DESCRIPTION = 200
_ABRIDGED = (
    "Some arguments are shown without their details. A rejection says what they take."
)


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

    def __init__(
        self,
        contract: Contract,
        arguments: Schema | None = None,
        families: Collection[str] | None = None,
    ) -> None:
        """Given `families`, the description sends the model to no other tool."""
        self.contract = contract
        self._arguments = arguments or arguments_schema(contract)
        self._describe = partial(
            describe,
            arguments=self._arguments.root.possible_properties,
            families=families,
        )
        self._description = self._describe(contract)
        self._lowered: dict[Dialect, Lowered | str] = {}
        self._renamed: dict[object, dict[str, str]] = {}
        self._abridged: dict[Dialect, Abridged] = {}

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
                self._lowered[dialect] = self._fitted(dialect)
            except InexpressibleError as error:
                self._lowered[dialect] = str(error)
        return self._lowered[dialect]

    def abridged(self, dialect: Dialect) -> Abridged | None:
        """None if the model is shown the whole contract."""
        self.lowered(dialect)
        return self._abridged.get(dialect)

    def exceeds(self, limit: int, dialects: Iterable[Dialect]) -> bool:
        """Whether a definition in one of the dialects does, with the output schema."""
        room = limit - characters(self.output_schema)
        return surely_exceeds(self._outlined, room) or any(
            self.length(dialect) > room for dialect in dialects
        )

    def length(self, dialect: Dialect) -> int:
        """The most characters that a definition takes, without its output schema."""
        lowered = self.lowered(dialect)
        if isinstance(lowered, str):
            return 0
        return self._size(*self._written(dialect, lowered, self.abridged(dialect)))

    def _fitted(self, dialect: Dialect) -> Lowered:
        renamed = self.renamed(dialect)
        limit = self.contract.max_definition_chars
        if limit is None:
            return lower(self._outlined, dialect, renamed)
        if not surely_exceeds(self._outlined, limit):
            whole = lower(self._outlined, dialect, renamed)
            if self._size(*self._written(dialect, whole, None)) <= limit:
                return whole
        if dialect.strict:  # which cannot leave a part open
            raise InexpressibleError("it is longer than `max_definition_chars`")

        def size_of(shown: Abridged) -> int:
            lowered = lower(shown, dialect, renamed)
            return self._size(*self._written(dialect, lowered, shown))

        self._abridged[dialect] = abridge(self._outlined, limit, size_of)
        return lower(self._abridged[dialect], dialect, renamed)

    def _size(self, description: str, schema: Node) -> int:
        names = [self.contract.callable_name, self.contract.title]
        return _ENVELOPE + characters([*names, description, schema])

    def _written(
        self, dialect: Dialect, lowered: Lowered, abridged: Abridged | None
    ) -> tuple[str, Node]:
        """The description and the schema, as the model reads them."""
        text = self._abridged_description(abridged) if abridged else self._description
        text = with_provider_names(text, lowered.renamed)
        if lowered.preface and lowered.preface.strip() not in text:
            text += f"\n\nArguments: {lowered.preface}"
        if dialect.shape_only:
            return reduce_to_shape(text, lowered.schema)
        return text, lowered.schema

    def _abridged_description(self, abridged: Abridged) -> str:
        """The rules of the contract are never cut."""
        contract = self.contract
        if abridged.width is not None:
            width = max(abridged.width * _DESCRIPTION_SHARE, _SHORTEST_DESCRIPTION)
            shortened = clip(contract.description, width)
            contract = msgspec.structs.replace(contract, description=shortened)
        text = self._describe(contract)
        hides_parts = abridged.brief_parts or abridged.omitted
        return f"{text}\n\n{_ABRIDGED}" if hides_parts else text

    def _result_beside(self, description: str, schema: Node) -> Node | None:
        """The output schema, in the room that the rest of the definition leaves."""
        limit, written = self.contract.max_definition_chars, self.contract.output_schema
        if limit is None or written is None:
            return self.output_schema
        room = limit - self._size(description, schema)
        if characters(self.output_schema) <= room:
            return self.output_schema
        return abridged_result(written, room)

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
        text, schema = self._written(dialect, lowered, self.abridged(dialect))
        return Definition(
            self.contract,
            text,
            schema,
            strict,
            lambda: self._result_beside(text, schema),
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
