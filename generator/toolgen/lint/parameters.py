"""Every parameter of a tool, at any depth, as the rules see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from toolgen.contracts.documents import Origin
from toolgen.runtime.sites import Site
from toolgen.schema.defaults import reachable
from toolgen.schema.flatten import Flat

#: Unions that stand side by side multiply.
_MAX_SITES = 200


@dataclass(frozen=True)
class Parameter:
    key: str
    site: Site
    #: The object that declares it.
    holder: Site
    flat: Flat

    @property
    def origin(self) -> Origin:
        return self.flat.origin_of(self.site)

    @property
    def is_top_level(self) -> bool:
        return self.holder.heads[0] is self.flat.schema.document

    @cached_property
    def description(self) -> str:
        """Its own, or that of its branches or items."""
        said = (site.first("description", "").strip() for site in self.sites)
        return next(filter(None, said), "")

    @cached_property
    def sites(self) -> list[Site]:
        """Its own site, and those of its branches, items and map values, but not of its properties."""
        found = [self.site]
        for site in found:  # grows as it is read
            inner = (
                site.branches
                if site.is_union
                else (*site.prefix, site.items, site.others)
            )
            if len(found) < _MAX_SITES:
                found += [s for s in inner if s.parts and s.types and s not in found]
        return found

    def leaves(self, kind: str) -> Iterator[Site]:
        """The sites that take a value of one type from no list of values."""
        for site in self.sites:
            if kind in site.types and not site.is_union and site.values is None:
                yield site


def parameters_of(flat: Flat) -> Iterator[Parameter]:
    for holder in reachable(flat.schema.root):
        if holder.is_union and holder.alternatives("object") != [holder]:
            continue  # each branch is reached, with these properties in it
        for key, site in holder.possible_properties.items():
            if site.types and site.values != []:
                yield Parameter(key, site, holder, flat)
