"""Putting a difference between two schemas into words, and finding it in the file."""

from dataclasses import dataclass

from toolgen.diff.places import Gap, Place
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.wording import shortlist
from toolgen.runtime.schema.keywords import CONSTRAINTS
from toolgen.runtime.schema.phrases import expectation
from toolgen.runtime.schema.view import SchemaView
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Origin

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

    def sides(self, place: Place) -> tuple[SchemaView, SchemaView]:
        """The old view and the new."""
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
        place, differing = gap.subject, None
        if gap.required_key is None and not gap.lost_form:
            old, new = self.sides(place)
            keywords = (k for k in _KEYWORDS if old.all(k) != new.all(k))
            differing = next(iter(gap.clause or keywords), None)
        origin = self.origin(place, differing)
        if place.path.endswith("*") and not place.wide.types:
            holder = self.subject(place._replace(steps=place.steps[:-1]))
            return origin, f"{holder} may {self._lost} have undeclared keys"
        return origin, f"{self.subject(place)} {self._predicate(gap)}"

    @property
    def _lost(self) -> str:
        """Of what only the narrow side accepts."""
        return "no longer" if self.old_is_narrow else "now"

    def _predicate(self, gap: Gap) -> str:
        narrow, wide, _ = gap.place
        if gap.required_key is not None:
            return "is now required" if self.old_is_narrow else "is no longer required"
        if not wide.types:
            return "was removed" if self.old_is_narrow else "is new"
        if gap.lost_form:
            return f"may {self._lost} be {expectation(narrow)}"
        refused = [compact(v) for v in narrow.values or () if not wide.is_valid(v)]
        if refused and wide.values:
            return f"may {self._lost} be {shortlist(refused)}"
        was, now = map(expectation, self.sides(gap.place))
        return f"was {was} and is now {now}" if was != now else "has other conditions"
