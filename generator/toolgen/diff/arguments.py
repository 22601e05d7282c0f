"""The changes to a tool's arguments. A breaking one is shown by a call that was run."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from toolgen.cases.trial import Trial
from toolgen.contracts.load import Spec
from toolgen.diff import changes
from toolgen.diff.annotations import default_changes, wording_changes
from toolgen.diff.changes import Change, settled, undecided
from toolgen.diff.decimals import exactness_changes
from toolgen.diff.inclusion import compare
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Comparison, Gap, Place
from toolgen.diff.readings import may_lose_repairs
from toolgen.diff.witnesses import Witnesses
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.view import SchemaView
from toolgen.sources.documents import Origin


def argument_changes(old: Spec, new: Spec, comparison: Comparison) -> Iterator[Change]:
    """`comparison` has the old arguments as its narrow side."""
    tool = new.contract.callable_name
    forward = Narrator(tool, new.input, old_is_narrow=True)
    backward = Narrator(tool, new.input, old_is_narrow=False)
    search = _Search(old, Trial(old), Trial(new))
    breaking = [search.explain(gap, forward) for gap in comparison.gaps.values()]
    if old.contract.repair and not new.contract.repair:
        breaking.append(search.repair_turned_off(new.at("repair")))
    elif not breaking:
        lost = [*search.lost_repairs(comparison.places.values(), forward)]
        breaking += [change for change in lost if change.example is not None] or lost
    yield from settled(breaking)
    yield from default_changes(comparison, forward, partial(search.shifted, new))
    reverse = compare(new.input.schema.root, old.input.schema.root)
    for gap in reverse.gaps_apart_from(comparison):
        yield Change(changes.INPUT_WIDENED, *backward.tell(gap))
    if new.contract.repair and not old.contract.repair:
        message = f"`{tool}` now repairs arguments"
        yield Change(changes.INPUT_WIDENED, new.at("repair"), message)
    yield from exactness_changes(comparison, forward)
    yield from wording_changes(comparison, forward)


class _Search:
    """Looks for calls that the old contract accepts and the new one does not."""

    def __init__(self, old: Spec, before: Trial, after: Trial) -> None:
        self._old, self._before, self._after = old, before, after
        accepted = (each.arguments for each in old.examples if each.rejects is None)
        self._witnesses = Witnesses(old.input.schema.root, accepted)

    def explain(self, gap: Gap, narrator: Narrator) -> Change:
        origin, message = narrator.tell(gap)
        altered = None
        for call in self._witnesses.of_gap(gap):
            verdict = self._after.verdict(call)
            if verdict == "valid" or self._before.verdict(call) != "valid":
                continue
            if not self._before.passes_checks(call):
                continue
            if verdict == "rejected":
                return Change(changes.INPUT_NARROWED, origin, message, call)
            altered = altered or compact(call)
        if altered:
            message += f", so `{altered}` is now accepted only by being altered"
            return Change(changes.INPUT_REINTERPRETED, origin, message)
        return undecided(origin, message)

    def shifted(self, new: Spec, place: Place) -> Any:
        roots = self._old.input.schema.root, new.input.schema.root
        return self._witnesses.of_shift(place, *roots)

    def lost_repairs(
        self, places: Iterable[Place], narrator: Narrator
    ) -> Iterator[Change]:
        """A wider schema can give a misspelt value two readings, or keep a dropped null."""
        for place in places:
            calls: Iterable[Any] = ()
            if _is_read_differently(place):
                calls = self._witnesses.needing_repair(place)
            if _keys_choose_branch(place.narrow):
                calls = chain(calls, self._witnesses.with_nulls(place))
            if (call := self._first_lost(calls)) is not None:
                message = f"{narrator.subject(place)} has a spelling that is no longer repaired"
                yield Change(
                    changes.INPUT_NARROWED, narrator.origin(place), message, call
                )
            elif may_lose_repairs(place):
                message = f"{narrator.subject(place)} may have a spelling that is no longer repaired"
                yield undecided(narrator.origin(place), message)

    def repair_turned_off(self, origin: Origin) -> Change:
        root = self._old.input.schema.root
        holders = (Place(holder, holder) for holder in (root, *root.branches))
        members = (at.member(key) for at in holders for key in at.narrow.properties)
        message = f"`{self._old.contract.callable_name}` no longer repairs arguments"
        call = self._first_lost(
            c for at in members for c in self._witnesses.needing_repair(at)
        )
        return Change(changes.INPUT_NARROWED, origin, message, call)

    def _first_lost(self, calls: Iterable[Any]) -> Any:
        return next(filter(self._is_lost, calls), None)

    def _is_lost(self, call: Any) -> bool:
        return (
            self._after.verdict(call) == "rejected"
            and self._before.verdict(call) != "rejected"
            and self._before.passes_checks(call)
        )


def _keys_choose_branch(view: SchemaView) -> bool:
    """Whether more than a type or a tag decides which branch an object takes."""
    objects = view.alternatives("object")
    return any(leaf.forks for leaf in objects) or (len(objects) > 1 and not view.tag)


def _is_read_differently(place: Place) -> bool:
    """Repairs go by types, listed strings, and whether a key is declared."""
    old, new = (
        (view.types, [leaf.values for leaf in view.alternatives("string")])
        for view in (place.narrow, place.wide)
    )
    return old != new or place.declared == (True, False)
