"""Whole values that may show a gap to be real. Callers run them to find out."""

import string
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, combinations, islice, product
from typing import Any

from toolgen.cases.probes import Repeated, probes
from toolgen.cases.samples import Sampler, around, strings
from toolgen.diff.containment import difference
from toolgen.diff.forms import written
from toolgen.diff.overlaps import fills_differ
from toolgen.diff.places import Gap, Place, Step
from toolgen.runtime.core.jsontext import MAX_BYTES, compact
from toolgen.runtime.schema.keywords import CONSTRAINTS
from toolgen.runtime.schema.phrases import kinds_of
from toolgen.runtime.schema.view import Schema, SchemaView

#: How many values are tried at a gap, and in how many surroundings at each level.
_VALUES = 12
_SURROUNDINGS = 8
_SAMPLES = 6
#: Each variant of an object copies all its members, so a wide one gets fewer variants.
_COPIED_MEMBERS = 100_000
_LENGTHS = (*range(1, 13), 20, 40, 100, 300)
_CHARACTERS = string.printable + "é"
_BOUNDS = {
    keyword
    for keyword in chain(*CONSTRAINTS.values())
    if keyword.startswith(("min", "max", "exclusive"))
}
#: Values that the sampler, which aims for the smallest, does not come up with.
_ODD_VALUES = (0.5, -1, 0, 10**9, -(10**9), "", [None], {"other": None})


class Witnesses:
    def __init__(self, root: SchemaView, examples: Iterable[Any] = ()) -> None:
        """`root` is the narrow side's, and `examples` are values that it accepts."""
        self._sampler = Sampler()
        for example in examples:
            self._sampler.learn(root, example)
        self._samples = cache(self._find_samples)
        self._objects = cache(self._find_objects)

    def of_gap(self, gap: Gap) -> Iterator[Any]:
        narrow, wide, steps = gap.place
        demand = wide.schema.view([gap.clause]) if gap.clause else wide
        refused = (
            value
            for value in self._values(narrow, demand)
            if narrow.is_valid(value) and not demand.is_valid(value)
        )
        # The validator refuses more than the schema as written: by closing, by
        # defaults, and where a float is too large to be an integer.
        others = (
            ()
            if gap.clause
            else filter(narrow.is_valid, [*self._objects(narrow), 1e300])
        )
        for value in chain(islice(_distinct(refused), _VALUES), others):
            yield from self._embedded(value, steps, valid=True)

    def of_shift(self, place: Place, narrow: SchemaView, wide: SchemaView) -> Any:
        """A whole value that the roots `narrow` and `wide` fill differently, or None."""
        values = chain(
            self._samples(place.wide),
            self._members_at_bounds(place.narrow, place.wide),
            self._values(place.narrow, place.wide),
        )
        shared = (
            v for v in values if place.narrow.is_valid(v) and place.wide.is_valid(v)
        )
        wholes = (
            whole
            for value in islice(_distinct(shared), 4 * _VALUES)
            for whole in self._embedded(value, place.steps, valid=True)
        )
        return next((v for v in wholes if fills_differ(narrow, wide, v)), None)

    def needing_repair(self, place: Place) -> Iterator[Any]:
        """Values in which what stands at `place` is right, but spelt another way."""
        right = place.narrow.values or self._samples(place.narrow)
        for value in _distinct([*chain(*map(_other_spellings, right)), None]):
            if place.steps and not place.narrow.is_valid(value):
                yield from self._embedded(value, place.steps, valid=False)

    def with_nulls(self, place: Place) -> Iterator[Any]:
        """Values in which the object at `place` has null for keys that it leaves out."""
        for members in self._objects(place.narrow)[: _VALUES * 2]:
            absent = [
                key for key in place.narrow.possible_properties if key not in members
            ]
            for keys in (
                absent,
                *combinations(absent, 1),
                *islice(combinations(absent, 2), _VALUES),
            ):
                value = members | dict.fromkeys(keys)
                yield from islice(self._embedded(value, place.steps, valid=False), 2)

    def _values(self, narrow: SchemaView, demand: SchemaView) -> Iterator[Any]:
        """The most telling come first: those just past a bound."""
        if narrow.values is not None:
            yield from narrow.values
            return
        yield from self._at_bounds(narrow, demand)
        yield from self._objects(narrow)
        yield from self._samples(narrow)
        yield from self._at_bounds(narrow, narrow)
        yield from self._at_bounds(demand, demand)
        yield from _ODD_VALUES
        if rest := difference(written(narrow), written(demand)):
            yield from Sampler().valid(Schema(rest).root)
        for leaf in narrow.alternatives("array"):
            yield from self._arrays(leaf)
        for leaf, number in product(narrow.alternatives("integer"), (0, *_LENGTHS)):
            yield from around(leaf, number, 1)
        for leaf in narrow.alternatives("string"):
            yield from _strings(leaf)
        for leaf in demand.alternatives("string"):  # longer than any probe
            yield from (
                "a" * (int(n) + 1) for n in leaf.all("maxLength") if n < MAX_BYTES
            )

    def _find_samples(self, view: SchemaView) -> list[Any]:
        samples = (
            islice(self._sampler.valid(leaf, kind), _SAMPLES)
            for kind in kinds_of(view)
            for leaf in view.alternatives(kind)
        )
        return [*_distinct(chain(*samples))]

    def _at_bounds(self, view: SchemaView, bounded: SchemaView) -> Iterator[Any]:
        """Values shaped by `view` that just keep or just break a clause of `bounded`."""
        leaves = [leaf for kind in kinds_of(view) for leaf in view.alternatives(kind)]
        parts = [part for s in (bounded, *bounded.conditional) for part in s.parts]
        if view is not bounded:  # its other keywords may refer to its own `$defs`
            parts = [{k: part[k] for k in part if k in _BOUNDS} for part in parts]
        for leaf, part in product(dict.fromkeys(leaves), parts):
            for probe in probes(leaf, part, self._sampler):
                for value in islice(probe.candidates, 2 * _VALUES):
                    is_long = isinstance(value, Repeated)
                    yield value.unit * value.times if is_long else value

    def _members_at_bounds(
        self, view: SchemaView, bounded: SchemaView
    ) -> Iterator[Any]:
        for key, child in view.properties.items():
            for member in self._at_bounds(child, bounded.child(key)):
                yield from islice(self._holding(member, Step(view, bounded, key)), 2)

    def _find_objects(self, view: SchemaView) -> list[dict[str, Any]]:
        """Valid ones first. The others may become so with the value put into them."""
        if "object" not in view.types:
            return []
        sampler = self._sampler
        found = self._filled_out(
            view, chain(sampler.shown(view), sampler.objects(view))
        )
        if view.is_union or not any(map(view.is_valid, found)):
            # With its choices open again, the sampler can satisfy each of them.
            undecided = sampler.valid(view.schema.view(view.heads), "object")
            found += self._filled_out(view, islice(undecided, _VALUES))
        return sorted(_distinct(found), key=lambda value: not view.is_valid(value))

    def _filled_out(
        self, view: SchemaView, values: Iterable[Any]
    ) -> list[dict[str, Any]]:
        """The objects among `values`, then those with one more key, and with every key."""
        bases = [value for value in _distinct(values) if isinstance(value, dict)]
        members = [
            (key, member)
            for key, child in view.possible_properties.items()
            for member in self._samples(child)[:_SAMPLES]
        ]
        extras = [*({key: member} for key, member in members), dict(members[::-1])]
        return bases + [
            self._sampler.completed(view, base | extra)
            for base in bases[:_SURROUNDINGS]
            for extra in extras[: _COPIED_MEMBERS // (len(base) + 1)]
        ]

    def _arrays(self, view: SchemaView) -> Iterator[list[Any]]:
        for length in _LENGTHS:
            yield from self._sampler.arrays(view, length)
        for item in chain(self._samples(view.items), self._objects(view.items)):
            yield from ([item], [item, item])

    def _embedded(
        self, value: Any, steps: tuple[Step, ...], valid: bool
    ) -> Iterator[Any]:
        """Whole values that hold `value` where `steps` lead; only valid ones if `valid`."""
        if not steps:
            yield value
            return
        holders = _distinct(self._holding(value, steps[-1]))
        holders = filter(steps[-1].narrow.is_valid, holders) if valid else holders
        wholes = (
            whole
            for holder in islice(holders, _SURROUNDINGS)
            for whole in self._embedded(holder, steps[:-1], valid)
        )
        yield from islice(wholes, 2 * _SURROUNDINGS)

    def _holding(self, value: Any, step: Step) -> Iterator[Any]:
        view, key, sampler = step.narrow, step.key, self._sampler
        if isinstance(key, str):
            rules = view.all("propertyNames") if step.stands_for_many else []
            allowed = view.schema.view(rules)
            names = [key] if allowed.is_valid(key) else sampler.valid(allowed, "string")
            for members, name in product(self._objects(view), names):
                yield members | {name: value}
                yield sampler.completed(view, members | {name: value})
            return
        length = int(max([key + 1, *view.all("minItems")]))
        if length == 1:
            yield [value]
        for items in chain(sampler.arrays(view, length), sampler.shown(view)):
            if isinstance(items, list):
                yield [*items[:key], value, *items[key + 1 :]]
                yield [*items, value]


def _strings(view: SchemaView) -> Iterator[str]:
    """Other lengths and other characters, for telling two patterns apart."""
    texts = [*strings(view), *(text for n in _LENGTHS for text in strings(view, n))]
    yield from texts
    for text in islice(filter(view.is_valid, dict.fromkeys(texts)), _SAMPLES):
        for index in range(min(len(text), 40) + 1):
            yield from (text[:index] + c + text[index + 1 :] for c in _CHARACTERS)


def _other_spellings(value: Any) -> list[str]:
    text = value if isinstance(value, str) else compact(value)
    return [text, text.upper(), text.lower(), text.title(), text.title().swapcase()]


def _distinct(values: Iterable[Any]) -> Iterator[Any]:
    seen = set()
    for value in values:
        if (text := compact(value)) not in seen:
            seen.add(text)
            yield value
