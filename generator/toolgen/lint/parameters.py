"""Every parameter of a tool, at any depth, as the rules see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from toolgen.lint import prose
from toolgen.lint.vocabulary import UPDATE_NAMES, UPDATING_VERBS, stem, verbs, words
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.schema.view import SchemaView
from toolgen.schema.defaults import reachable
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Origin

#: Unions that stand side by side multiply.
_MAX_VIEWS = 200


@dataclass(frozen=True)
class Parameter:
    key: str
    view: SchemaView
    #: The object that declares it.
    holder: SchemaView
    flat: Flat
    #: Whether leaving it out means "leave this as it is".
    in_update: bool

    @property
    def origin(self) -> Origin:
        return self.flat.origin_of(self.view)

    @property
    def is_top_level(self) -> bool:
        return self.holder.heads[0] is self.flat.schema.document

    @cached_property
    def description(self) -> str:
        """Its own, or that of its branches or items."""
        said = (view.first("description", "").strip() for view in self.views)
        return next(filter(None, said), "")

    @cached_property
    def views(self) -> list[SchemaView]:
        """Its own view, and those of its branches, items and map values, but not of its properties."""
        found = [self.view]
        for view in found:  # grows as it is read
            inner = (
                view.branches
                if view.is_union
                else (*view.prefix, view.items, view.others)
            )
            if len(found) < _MAX_VIEWS:
                found += [s for s in inner if s.parts and s.types and s not in found]
        return found

    def leaves(self, kind: str) -> Iterator[SchemaView]:
        """The views that take a value of one type from no list of values."""
        for view in self.views:
            if kind in view.types and not view.is_union and view.values is None:
                yield view


def parameters_of(flat: Flat, contract: Contract) -> Iterator[Parameter]:
    holders = [*reachable(flat.schema.root)]
    updates = {*holders} if _is_update(contract) else {*_sets_of_changes(holders)}
    for holder in holders:
        if holder.is_union and holder.alternatives("object") != [holder]:
            continue  # each branch is reached, with these properties in it
        for key, view in holder.possible_properties.items():
            if view.types and view.values != []:
                yield Parameter(key, view, holder, flat, holder in updates)


def _is_update(contract: Contract) -> bool:
    if not UPDATING_VERBS.isdisjoint(verbs(contract.name, also=UPDATING_VERBS)):
        return True
    opening = map(stem, words(contract.description)[:1])
    return contract.effect != "read" and (
        not UPDATING_VERBS.isdisjoint(opening)
        or prose.tells_of_partial_update(contract.description)
    )


def _sets_of_changes(holders: list[SchemaView]) -> Iterator[SchemaView]:
    """The views within a parameter such as `patch` or `changes`."""
    for holder in holders:
        for key, view in holder.properties.items():
            if not UPDATE_NAMES.isdisjoint(map(stem, words(key)[-1:])):
                yield from reachable(view)
