"""Proving that one schema accepts all that another does, as the validator sees them.

The two are walked in step. Closing is decided here, key by key; every other keyword is
left to `containment`. Whatever is not proven is a `Gap`, so no gaps means included.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from toolgen.cases.patterns import matching_strings
from toolgen.diff.containment import covers, spelling
from toolgen.diff.forms import (
    Form,
    TooManyFormsError,
    are_kin,
    bare,
    formats_of,
    forms,
    held_by,
    text_of,
    written,
)
from toolgen.diff.overlaps import fills_differ, merges_other_defaults, usurpers
from toolgen.diff.places import Comparison, Gap, Place, Step
from toolgen.runtime.core.wording import unique
from toolgen.runtime.schema.decimals import bounds_of
from toolgen.runtime.schema.keywords import Node, walk
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize
from toolgen.schema.defaults import reachable

_CONTAINERS = ("object", "array")
_DATES = {"date", "date-time"}
_SCALARS = {"type": ["string", "number", "boolean", "null"]}
#: Keywords that can tell when an object gains a key, whatever its name.
_COUNTING = frozenset(
    {"additionalProperties", "maxProperties", "minProperties", "patternProperties"}
    | {"propertyNames", "unevaluatedProperties", "uniqueItems"}
)


class _Member(NamedTuple):
    step: Step
    narrow: SchemaView
    wide: SchemaView


def compare(
    narrow: SchemaView, wide: SchemaView, *, extensible: bool = False
) -> Comparison:
    """With `extensible`, a key that `wide` refuses only for being unknown is no gap."""
    return _Prover(extensible, reverse=_Prover(extensible=False)).prove(narrow, wide)


class _Prover:
    def __init__(self, extensible: bool, reverse: "_Prover | None" = None) -> None:
        """Shifts are looked for only with `reverse`, which proves in the other direction."""
        self._extensible, self._reverse = extensible, reverse
        #: None while a pair is being compared.
        self._known: dict[tuple[SchemaView, SchemaView], Comparison | None] = {}
        self._assumed: set[tuple[SchemaView, SchemaView]] = set()

    def prove(self, narrow: SchemaView, wide: SchemaView) -> Comparison:
        while True:
            result = self._views(narrow, wide)
            failed = {pair: c for pair, c in self._known.items() if c and c.gaps}
            if result.gaps or self._assumed.isdisjoint(failed):
                return result
            # The proof may rest on a false assumption. A failure never does, so keep those.
            self._known, self._assumed = {**failed}, set()

    def _views(self, narrow: SchemaView, wide: SchemaView) -> Comparison:
        pair = narrow, wide
        if pair not in self._known:
            self._known[pair] = None
            self._known[pair] = self._compare(narrow, wide)
        if (known := self._known[pair]) is None:
            # Values are finite, so a pair met within itself may be taken as proven.
            self._assumed.add(pair)
        return known or Comparison()

    def _compare(self, narrow: SchemaView, wide: SchemaView) -> Comparison:
        result, here = Comparison(), Place(narrow, wide)
        if not narrow.types or text_of(narrow) == text_of(wide):
            return result
        result.note(here)
        if not wide.parts and not narrow.defaulted_keys:
            return result
        if narrow.values is not None:
            if any(normalize(wide, value).problems for value in narrow.values):
                result.add(Gap(here))
            elif any(fills_differ(narrow, wide, value) for value in narrow.values):
                result.note_shift(here)
            return result
        if merges_other_defaults(narrow, wide):
            result.note_shift(here)
        if narrow.types - wide.types or not _scalars_fit(narrow, wide):
            result.add(Gap(here))
        for kind in _CONTAINERS:
            if kind in narrow.types & wide.types:
                try:
                    result.include(self._containers(narrow, wide, kind))
                except TooManyFormsError:
                    if bare(narrow) != bare(wide):
                        result.add(Gap(here))
        return result

    def _containers(
        self, narrow: SchemaView, wide: SchemaView, kind: str
    ) -> Comparison:
        result = Comparison()
        ours, theirs = forms(narrow, kind), forms(wide, kind)
        for form in (part for whole in ours for part in _by_tag(whole, wide)):
            if form.merged and result.gaps:
                break  # its gaps would repeat those of its branches
            alone = len(ours) == len(theirs) == 1
            kin = [other for other in theirs if alone or are_kin(form.view, other.view)]
            if not kin:
                result.add(Gap(Place(form.view, wide), lost_form=True))
                continue
            match, comparison = self._closest(form, kin, kind)
            result.include(comparison, places=not form.merged)
            if self._reverse and not comparison.gaps:
                earlier = [other for other in ours if other.precedes(form)]
                rivals = [other for other in kin if other.precedes(match)]
                includes = partial(self._reverse.includes, kind)
                for rival in usurpers(form, earlier, rivals, kind, includes):
                    result.note_shift(Place(form.view, rival.view))
        return result

    def includes(self, kind: str, wide: Form, narrow: Form) -> bool:
        return not self._forms(narrow, wide, kind).gaps

    def _closest(
        self, form: Form, others: list[Form], kind: str
    ) -> tuple[Form, Comparison]:
        """A form that includes `form`, or else comes nearest, and how the two compare."""
        keys, clauses = form.view.properties.keys(), form.clauses(kind)
        defaults = form.view.defaults.items()

        def distance(other: Form) -> tuple[object, ...]:
            return (
                other.merged != form.merged,
                any(other.view.defaults.get(k) != v for k, v in defaults),
                len(keys ^ other.view.properties.keys()),
                other.clauses(kind) != clauses,
                other.view.heads[-1:] != form.view.heads[-1:],
            )

        tried = []
        for other in sorted(others, key=distance):
            tried.append((other, self._forms(form, other, kind)))
            if not tried[-1][1].gaps:
                break
        return min(tried, key=lambda attempt: len(attempt[1].gaps))

    def _forms(self, narrow: Form, wide: Form, kind: str) -> Comparison:
        result, here = Comparison(), Place(narrow.view, wide.view)
        result.note(here)
        members = _properties if kind == "object" else _items
        for step, ours, theirs in members(narrow.view, wide.view):
            if self._extensible and step.is_unknown_key:
                result.note(Place(ours, theirs, (step,)))
            else:
                result.include(self._views(ours, theirs), step)
        given = {
            spelling(narrow.view.schema.standalone(c)) for c in narrow.clauses(kind)
        }
        for clause in wide.clauses(kind):
            whole = wide.view.schema.standalone(clause)
            if spelling(whole) not in given and not covers(whole, narrow.closed(kind)):
                result.add(Gap(here, clause))
            elif _notices_new_defaults(whole, here):
                result.add(Gap(here))
        return result


def _scalars_fit(narrow: SchemaView, wide: SchemaView) -> bool:
    if narrow.types <= {*_CONTAINERS}:
        return True
    # Our dates are narrower than the library's: they have no leap seconds or year 0.
    if formats_of(narrow) - formats_of(wide) and formats_of(wide) <= _DATES:
        return False
    return covers(written(wide, _SCALARS), written(narrow, _SCALARS)) and all(
        covers(_spelt_numbers(theirs), _spelt_numbers(ours))
        or (ours.values and all(map(wide.is_valid, ours.values)))
        for ours in narrow.alternatives("string")
        for theirs in wide.alternatives("string")
        if theirs.is_decimal and not any(bare(ours) == bare(b) for b in wide.branches)
    )


def _spelt_numbers(view: SchemaView) -> Node:
    """What a decimal string may spell. The library applies bounds to numbers alone."""
    bounds = bounds_of(view.parts) if view.is_decimal else []
    return {"allOf": [{"type": "number"}, *({k: bound} for k, bound in bounds)]}


def _by_tag(form: Form, wide: SchemaView) -> list[Form]:
    """The form split by the tag of `wide`, whose branches may share it between them."""
    view, tag = form.view, wide.tag
    values = view.child(tag.key).values if tag and tag.key in view.required else None
    if not tag or not values or len(values) == 1:
        return [form]
    pinned = ({"properties": {tag.key: {"const": value}}} for value in values)
    return [
        form._replace(view=view.schema.view([*view.heads, pin], view.settled))
        for pin in pinned
        if view.declares_properties  # or else the pin would close the object
    ] or [form]


def _properties(narrow: SchemaView, wide: SchemaView) -> Iterator[_Member]:
    names = [*dict.fromkeys([*narrow.properties, *wide.properties])]
    for key in names:
        yield _Member(Step(narrow, wide, key), held_by(narrow, key), held_by(wide, key))
    # A pattern stands for the keys that match it, and None for all the rest.
    for our in (*narrow.patterns, None):
        for their in (*wide.patterns, None):
            apart = our in wide.patterns if their is None else their in narrow.patterns
            if our == their or not apart:
                keys = matching_strings(our or their or "other")
                key = unique(next(keys, "other"), names.__contains__)
                step = Step(narrow, wide, key, stands_for_many=True)
                yield _Member(step, _unnamed(narrow, our), _unnamed(wide, their))


def _unnamed(view: SchemaView, pattern: str | None) -> SchemaView:
    if pattern is None:
        return view.others
    return view.schema.view(
        part.get("patternProperties", {}).get(
            pattern, part.get("additionalProperties", True)
        )
        for part in view.parts
    )


def _items(narrow: SchemaView, wide: SchemaView) -> Iterator[_Member]:
    rest = max(len(narrow.prefix), len(wide.prefix))
    for index in range(int(min([rest + 1, *narrow.all("maxItems")]))):
        step = Step(narrow, wide, index, stands_for_many=index == rest)
        yield _Member(step, narrow.item(index), wide.item(index))


def _notices_new_defaults(clause: Node, place: Place) -> bool:
    """Whether filling in a default that only the wide side has may break `clause`."""
    if not place.wide.schema.has_defaults or [*clause] in (
        ["required"],
        ["minProperties"],
    ):
        return False
    fresh = _defaulted_keys(place.wide) - _defaulted_keys(place.narrow)
    return bool(fresh) and any(_notices(node, fresh) for _, node in walk(clause))


def _defaulted_keys(view: SchemaView) -> Counter[str]:
    holders = (s for inner in reachable(view) for s in (inner, *inner.conditional))
    return Counter(key for holder in holders for key in holder.defaults)


def _notices(node: Node, keys: Iterable[str]) -> bool:
    named = {*node.get("properties", ()), *node.get("required", ())}
    named |= {*node.get("dependentSchemas", ()), *node.get("dependentRequired", ())}
    listed: list[Any] = [node.get("const"), *node.get("enum", ())]
    return (
        not named.isdisjoint(keys)
        or not _COUNTING.isdisjoint(node)
        or any(isinstance(value, dict | list) for value in listed)
    )
