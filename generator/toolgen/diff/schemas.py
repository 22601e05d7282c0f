"""The changes between two versions of a tool's arguments, and of its result."""

from collections.abc import Iterable, Iterator
from typing import Any

from toolgen.contracts.documents import Origin
from toolgen.contracts.load import Spec
from toolgen.diff import changes
from toolgen.diff.changes import Change
from toolgen.diff.containment import spelling
from toolgen.diff.inclusion import compare
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Comparison, Gap, Place
from toolgen.diff.trial import Trial
from toolgen.diff.witnesses import Witnesses
from toolgen.runtime.jsontext import compact
from toolgen.runtime.normalize import normalize
from toolgen.runtime.sites import Site

_UNDECIDED = ", and whether that breaks callers could not be decided"


def input_changes(old: Spec, new: Spec, comparison: Comparison) -> Iterator[Change]:
    """`comparison` has the old arguments as its narrow side."""
    tool = new.contract.callable_name
    forward = Narrator(tool, new.input, old_is_narrow=True)
    backward = Narrator(tool, new.input, old_is_narrow=False)
    with Trial(old) as before, Trial(new) as after:
        search = _Search(old, before, after)
        breaking = [search.explain(gap, forward) for gap in comparison.gaps.values()]
        if old.contract.repair and not new.contract.repair:
            breaking.append(search.repair_turned_off(new.at("repair")))
        elif not breaking:
            breaking += search.lost_repairs(comparison.places.values(), forward)
    yield from _decided_first(breaking)
    reverse = compare(new.input.schema.root, old.input.schema.root)
    for gap in _elsewhere(reverse, comparison):
        yield Change(changes.INPUT_WIDENED, *backward.tell(gap))
    if new.contract.repair and not old.contract.repair:
        message = f"`{tool}` now repairs arguments"
        yield Change(changes.INPUT_WIDENED, new.at("repair"), message)
    yield from _annotation_changes(comparison, forward)


def output_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool, origin = new.contract.callable_name, new.at("output_schema")
    if old.output is None or new.output is None:
        if old.output:
            message = f"`{tool}` no longer has an `output_schema`"
            yield Change(changes.OUTPUT_WIDENED, origin, message)
        elif new.output:
            message = f"`{tool}` now has an `output_schema`"
            yield Change(changes.OUTPUT_NARROWED, origin, message)
        return
    before, after = old.output.schema.root, new.output.schema.root
    forward = Narrator(tool, new.output, old_is_narrow=False)
    backward = Narrator(tool, new.output, old_is_narrow=True)
    comparison, witnesses = compare(after, before, extensible=True), Witnesses(after)
    breaking = []
    for gap in comparison.gaps.values():
        origin, message = forward.tell(gap)
        if any(_surprises(result, before, after) for result in witnesses.of_gap(gap)):
            breaking.append(Change(changes.OUTPUT_WIDENED, origin, message))
        else:
            breaking.append(Change(changes.UNDECIDED, origin, message + _UNDECIDED))
    yield from _decided_first(breaking)
    added = [
        place for place in comparison.places.values() if _only_narrow_declares(place)
    ]
    for place in added:
        message = f"{forward.subject(place)} is new"
        yield Change(changes.OUTPUT_EXTENDED, forward.origin(place), message)
    for gap in _elsewhere(compare(before, after), comparison):
        if _subject_path(gap) not in {place.path for place in added}:
            yield Change(changes.OUTPUT_NARROWED, *backward.tell(gap))
    yield from _annotation_changes(comparison, forward)


class _Search:
    """Looks for calls that the old contract accepts and the new one does not."""

    def __init__(self, old: Spec, before: Trial, after: Trial) -> None:
        self._old, self._before, self._after = old, before, after
        accepted = (call for call, rejects in old.examples if rejects is None)
        self._witnesses = Witnesses(old.input.schema.root, accepted)

    def explain(self, gap: Gap, narrator: Narrator) -> Change:
        origin, message = narrator.tell(gap)
        reread = None
        for call in self._witnesses.of_gap(gap):
            verdict = self._after.verdict(call)
            if verdict == "valid" or self._before.verdict(call) != "valid":
                continue
            if not self._before.passes_checks(call):
                continue
            if verdict == "rejected":
                return Change(changes.INPUT_NARROWED, origin, message, call)
            reread = reread or compact(call)
        if reread:
            message += f", so {reread} is now accepted only by being altered"
            return Change(changes.INPUT_REINTERPRETED, origin, message)
        return Change(changes.UNDECIDED, origin, message + _UNDECIDED)

    def lost_repairs(self, places: Iterable[Place], narrator: Narrator) -> list[Change]:
        """A wider schema can leave a misspelt value with two readings, or none."""
        return [
            Change(
                changes.INPUT_NARROWED,
                narrator.origin(place),
                f"{narrator.subject(place)} has a spelling that is no longer repaired",
                call,
            )
            for place in filter(_is_read_differently, places)
            if (call := self._once_repaired([place])) is not None
        ]

    def repair_turned_off(self, origin: Origin) -> Change:
        root = self._old.input.schema.root
        holders = (Place(holder, holder) for holder in (root, *root.branches))
        members = (at.member(key) for at in holders for key in at.narrow.properties)
        message = f"`{self._old.contract.callable_name}` no longer repairs arguments"
        return Change(
            changes.INPUT_NARROWED, origin, message, self._once_repaired(members)
        )

    def _once_repaired(self, places: Iterable[Place]) -> Any:
        calls = (c for place in places for c in self._witnesses.needing_repair(place))
        return next(filter(self._is_lost, calls), None)

    def _is_lost(self, call: Any) -> bool:
        return (
            self._after.verdict(call) == "rejected"
            and self._before.verdict(call) != "rejected"
            and self._before.passes_checks(call)
        )


def _is_read_differently(place: Place) -> bool:
    """Repairs go by types, listed strings, and whether a key is declared."""
    old, new = (
        (site.types, [leaf.values for leaf in site.alternatives("string")])
        for site in (place.narrow, place.wide)
    )
    return old != new or _only_narrow_declares(place)


def _surprises(result: Any, before: Site, after: Site) -> bool:
    """Whether `result` can now be returned, and is more than an old one extended."""
    now = normalize(after, result)
    return not now.problems and any(
        problem.code != "unknown_argument"
        for problem in normalize(before, result).problems
    )


def _only_narrow_declares(place: Place) -> bool:
    return any(
        isinstance(step.key, str)
        and step.key in step.narrow.properties.keys() - step.wide.properties.keys()
        for step in place.steps[-1:]
    )


def _subject_path(gap: Gap) -> str:
    key = gap.required_key
    return (gap.place if key is None else gap.place.member(key)).path


def _elsewhere(reverse: Comparison, forward: Comparison) -> list[Gap]:
    """The gaps of `reverse`, except where a breaking change says it all."""
    told = {_subject_path(gap) for gap in forward.gaps.values()}
    return [gap for gap in reverse.gaps.values() if _subject_path(gap) not in told]


def _decided_first(found: list[Change]) -> list[Change]:
    """Branches can share a field. One break shown there settles the others' doubts."""
    shown = {change.origin for change in found if change.kind != changes.UNDECIDED}
    return [c for c in found if c.kind != changes.UNDECIDED or c.origin not in shown]


def _annotation_changes(comparison: Comparison, narrator: Narrator) -> Iterator[Change]:
    for place in comparison.places.values():
        old, new = narrator.sides(place)
        for key in old.properties.keys() & new.properties.keys():
            if key not in old.required | new.required and _default_differs(
                old, new, key
            ):
                was, now = (
                    compact(site.defaults[key]) if key in site.defaults else "none"
                    for site in (old, new)
                )
                member = place.member(key)
                yield Change(
                    changes.DEFAULT_CHANGED,
                    narrator.origin(member, "default"),
                    f"the default of {narrator.subject(member)} was {was} and is now {now}",
                )
        declared = all(
            step.wide.knows(step.key) and step.narrow.knows(step.key)
            for step in place.steps[-1:]
            if isinstance(step.key, str)
        )
        for keyword in (
            ("description", "examples") if declared and old.heads and new.heads else ()
        ):
            if old.first(keyword) != new.first(keyword):
                message = f"the {keyword} of {narrator.subject(place)} changed"
                yield Change(
                    changes.WORDING_CHANGED, narrator.origin(place, keyword), message
                )


def _default_differs(old: Site, new: Site, key: str) -> bool:
    """Whether leaving `key` out now gives another value."""

    def when_absent(site: Site) -> str:
        if key in site.defaults:
            return spelling(site.defaults[key])
        # An absent field is None in Python, unless null is a value of its own.
        return "unset" if "null" in site.child(key).types else "null"

    has_default = key in old.defaults or key in new.defaults
    return has_default and when_absent(old) != when_absent(new)
