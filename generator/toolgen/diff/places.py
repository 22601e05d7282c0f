"""What comparing two schemas finds, and where in a value."""

from dataclasses import dataclass, field
from typing import NamedTuple

from toolgen.runtime.schema.keywords import Node
from toolgen.runtime.schema.view import SchemaView


class Step(NamedTuple):
    """From an object or array, as each side sees it, to one of its members."""

    narrow: SchemaView
    wide: SchemaView
    key: str | int
    #: The key is one example of those that have no schema of their own.
    stands_for_many: bool = False

    @property
    def is_unknown_key(self) -> bool:
        """Whether the wide side refuses the key for no other reason than that."""
        key, wide = self.key, self.wide
        return isinstance(key, str) and not (wide.knows(key) or wide.others.types)


class Place(NamedTuple):
    """One value, as seen by the side that should accept less and by the other."""

    narrow: SchemaView
    wide: SchemaView
    steps: tuple[Step, ...] = ()

    def below(self, step: Step | None) -> "Place":
        return self._replace(steps=(step, *self.steps)) if step else self

    def member(self, key: str) -> "Place":
        step = Step(self.narrow, self.wide, key)
        return Place(self.narrow.child(key), self.wide.child(key), (*self.steps, step))

    @property
    def declared(self) -> tuple[bool, bool]:
        """Whether the narrow side and the wide side have a property of this name."""
        if not self.steps:
            return False, False
        narrow, wide, key, _ = self.steps[-1]
        return key in narrow.properties, key in wide.properties

    @property
    def path(self) -> str:
        """Such as `lines[].quantity`; empty at the root."""
        text = ""
        for step in self.steps:
            if isinstance(step.key, int):
                text += "[]" if step.stands_for_many else f"[{step.key}]"
            else:
                text += ".*" if step.stands_for_many else f".{step.key}"
        return text.removeprefix(".")

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for the places that one definition reaches by different routes."""
        return self.narrow, self.wide, *(step.key for step in self.steps[-1:])


class Gap(NamedTuple):
    """A place at which the wide side may refuse what the narrow side accepts."""

    place: Place
    #: The demand that was not proven, if it is one among those on an object or array.
    clause: Node | None = None
    #: The narrow view is a branch for which the wide side has no counterpart.
    lost_form: bool = False

    @property
    def required_key(self) -> str | None:
        match self.clause:
            case {"required": [str(key)], **others} if not others:
                return key
        return None

    @property
    def subject(self) -> Place:
        """What the gap is about, which for a required key is that key."""
        key = self.required_key
        return self.place if key is None else self.place.member(key)


@dataclass
class Comparison:
    gaps: dict[object, Gap] = field(default_factory=dict)
    #: The places at which the two sides are written differently.
    places: dict[object, Place] = field(default_factory=dict)
    #: Those and the places within merged branches, which matter only for their defaults.
    all_places: dict[object, Place] = field(default_factory=dict)
    #: Where a value may take another branch than it did, and so other defaults.
    shifts: dict[object, Place] = field(default_factory=dict)

    def add(self, gap: Gap) -> None:
        self.gaps.setdefault((gap.place.identity, repr(gap.clause)), gap)

    def note(self, place: Place) -> None:
        self.places.setdefault(place.identity, place)
        self.all_places.setdefault(place.identity, place)

    def note_shift(self, place: Place) -> None:
        self.shifts.setdefault(place.identity, place)

    def gaps_apart_from(self, other: "Comparison") -> list[Gap]:
        """Where both directions have a gap, one sentence tells of both."""
        told = {gap.subject.path for gap in other.gaps.values()}
        return [gap for gap in self.gaps.values() if gap.subject.path not in told]

    def include(
        self, inner: "Comparison", step: Step | None = None, *, places: bool = True
    ) -> None:
        for gap in inner.gaps.values():
            self.add(gap._replace(place=gap.place.below(step)))
        for ours, theirs in (
            (self.places, inner.places if places else {}),
            (self.all_places, inner.all_places),
            (self.shifts, inner.shifts),
        ):
            for place in (place.below(step) for place in theirs.values()):
                ours.setdefault(place.identity, place)
