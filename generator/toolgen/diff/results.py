"""The changes to a tool's result, which may shrink or gain fields but not grow."""

from collections.abc import Iterator
from typing import Any

from toolgen.contracts.load import Spec
from toolgen.diff import changes
from toolgen.diff.annotations import default_changes, wording_changes
from toolgen.diff.changes import Change, settled, undecided
from toolgen.diff.decimals import exactness_changes
from toolgen.diff.inclusion import compare
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Gap
from toolgen.diff.witnesses import Witnesses
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize
from toolgen.schema.flatten import Flat


def result_changes(old: Spec, new: Spec) -> Iterator[Change]:
    tool, origin = new.contract.callable_name, new.at("output_schema")
    if old.output and new.output:
        yield from _schema_changes(tool, old.output, new.output)
    elif old.output:
        message = f"`{tool}` no longer has an `output_schema`"
        yield Change(changes.OUTPUT_WIDENED, origin, message)
    elif new.output:
        message = f"`{tool}` now has an `output_schema`"
        yield Change(changes.OUTPUT_NARROWED, origin, message)


def _schema_changes(tool: str, old: Flat, new: Flat) -> Iterator[Change]:
    before, after = old.schema.root, new.schema.root
    forward = Narrator(tool, new, old_is_narrow=False)
    backward = Narrator(tool, new, old_is_narrow=True)
    comparison, witnesses = compare(after, before, extensible=True), Witnesses(after)

    def explain(gap: Gap) -> Change:
        if any(_surprises(result, before, after) for result in witnesses.of_gap(gap)):
            return Change(changes.OUTPUT_WIDENED, *forward.tell(gap))
        return undecided(*forward.tell(gap))

    yield from settled([*map(explain, comparison.gaps.values())])
    yield from default_changes(
        comparison, forward, lambda place: witnesses.of_shift(place, after, before)
    )
    added = {
        p.path: p for p in comparison.places.values() if p.declared == (True, False)
    }
    for place in added.values():
        message = f"{forward.subject(place)} is new"
        yield Change(changes.OUTPUT_EXTENDED, forward.origin(place), message)
    for gap in compare(before, after).gaps_apart_from(comparison):
        if gap.subject.path not in added:
            yield Change(changes.OUTPUT_NARROWED, *backward.tell(gap))
    yield from exactness_changes(comparison, forward)
    yield from wording_changes(comparison, forward)


def _surprises(result: Any, before: SchemaView, after: SchemaView) -> bool:
    """Whether `result` can now be returned, and is more than an old one extended."""
    return not normalize(after, result).problems and any(
        problem.code != "unknown_argument"
        for problem in normalize(before, result).problems
    )
