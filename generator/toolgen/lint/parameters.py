"""Every parameter of a tool, at any depth, as the rules see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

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


def parameters_of(flat: Flat) -> Iterator[Parameter]:
    for holder in reachable(flat.schema.root):
        if holder.is_union and holder.alternatives("object") != [holder]:
            continue  # each branch is reached, with these properties in it
        for key, view in holder.possible_properties.items():
            if view.types and view.values != []:
                yield Parameter(key, view, holder, flat)
