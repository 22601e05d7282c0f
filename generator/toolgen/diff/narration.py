"""Putting a difference between two schemas into words, and finding it in the file."""

from dataclasses import dataclass

from toolgen.contracts.documents import Origin
from toolgen.diff.places import Gap, Place
from toolgen.runtime.jsontext import compact
from toolgen.runtime.keywords import CONSTRAINTS
from toolgen.runtime.phrases import expectation, names, shortlist
from toolgen.runtime.sites import Site
from toolgen.schema.flatten import Flat

_KEYWORDS = (
    *("type", "enum", "const"),
    *(keyword for keywords in CONSTRAINTS.values() for keyword in keywords),
)


@dataclass(frozen=True)
class Narrator:
    tool: str
    #: The new schema, since findings point into the new files.
    flat: Flat
    old_is_narrow: bool

    def sides(self, place: Place) -> tuple[Site, Site]:
        """The old site and the new."""
        pair = place.narrow, place.wide
        return pair if self.old_is_narrow else (pair[1], pair[0])

    def subject(self, place: Place) -> str:
        if self.flat.schema.is_call:
            whole = f"`{self.tool}`" if place.steps else f"a call to `{self.tool}`"
            return f"`{place.path}` of {whole}" if place.steps else whole
        whole = f"the result of `{self.tool}`"
        return f"`{place.path}` in {whole}" if place.steps else whole

    def origin(self, place: Place, keyword: str | None = None) -> Origin:
        """Where the place is written, or else the nearest one that holds it."""
        holders = (Place(step.narrow, step.wide) for step in reversed(place.steps))
        for _, new in map(self.sides, (place, *holders)):
            if any(map(self.flat.origin, new.parts)):
                return self.flat.origin_of(new, keyword)
            keyword = "properties"
        return self.flat.origin_of(self.flat.schema.root)

    def tell(self, gap: Gap) -> tuple[Origin, str]:
        place = gap.place
        gained, lost = (
            ("now", "no longer") if self.old_is_narrow else ("no longer", "now")
        )
        if gap.required_key is not None:
            member = place.member(gap.required_key)
            return self.origin(member), f"{self.subject(member)} is {gained} required"
        subject = self.subject(place)
        if place.steps and not place.wide.types:
            if place.path.endswith("*"):
                holder = self.subject(place._replace(steps=place.steps[:-1]))
                return self.origin(place), f"{holder} may {lost} have undeclared keys"
            fate = "was removed" if self.old_is_narrow else "is new"
            return self.origin(place), f"{subject} {fate}"
        if gap.lost_form:
            return (
                self.origin(place),
                f"{subject} may {lost} be {expectation(place.narrow)}",
            )
        old, new = self.sides(place)
        differing = (
            keyword for keyword in _KEYWORDS if old.all(keyword) != new.all(keyword)
        )
        origin = self.origin(place, next(iter(gap.clause or differing), None))
        if place.narrow.values and place.wide.values:
            only = [
                compact(v) for v in place.narrow.values if not place.wide.is_valid(v)
            ]
            if only:
                return origin, f"{subject} may {lost} be {shortlist(only)}"
        if expectation(old) != expectation(new):
            return (
                origin,
                f"{subject} was {expectation(old)} and is now {expectation(new)}",
            )
        detail = f" in its {names(gap.clause)}" if gap.clause else ""
        return origin, f"{subject} changed{detail}"
