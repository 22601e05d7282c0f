"""The places at which a schema can go more than one way."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from .keywords import Node, Subschema, conjuncts, keys_named

ForkId: TypeAlias = tuple[int, str]


class Fork(NamedTuple):
    """An `anyOf`, `oneOf`, `if` or `dependentSchemas` entry, as written."""

    id: ForkId
    keyword: str
    options: Sequence[Sequence[Subschema]]

    @property
    def is_union(self) -> bool:
        """If not, the first option opens with the test that selects it."""
        return self.keyword in ("anyOf", "oneOf")


def forks_of(part: Node, defs: Mapping[str, Subschema]) -> Iterator[Fork]:
    for keyword in ("oneOf", "anyOf"):
        if keyword in part:
            yield Fork((id(part), keyword), keyword, [[b] for b in part[keyword]])
    if "if" in part:
        test = part["if"]
        # A key that the test reads is known whichever way the test goes.
        read = (key for node in conjuncts([test], defs) for key in keys_named(node))
        failed = {"not": test, "properties": dict.fromkeys(read, True)}
        options = [[test, part.get("then", True)], [failed, part.get("else", True)]]
        yield Fork((id(part), "if"), "if", options)
    for key, dependent in part.get("dependentSchemas", {}).items():
        present = {"type": "object", "required": [key]}
        options = [[present, dependent], []]
        yield Fork((id(part), f"/{key}"), "dependentSchemas", options)
