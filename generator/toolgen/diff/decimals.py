"""`format: decimal`, where it says more than which values are valid."""

from collections.abc import Iterator

from toolgen.diff import changes
from toolgen.diff.changes import Change
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Comparison
from toolgen.runtime.schema.view import SchemaView


def exactness_changes(comparison: Comparison, narrator: Narrator) -> Iterator[Change]:
    for place in comparison.places.values():
        old, new = narrator.sides(place)
        if "number" in old.types & new.types and _is_exact(old) != _is_exact(new):
            origin, subject = narrator.origin(place, "format"), narrator.subject(place)
            if _is_exact(new):
                yield Change(
                    changes.DECIMAL_ADDED, origin, f"{subject} is now a decimal"
                )
            else:
                message = f"{subject} is no longer a decimal, and may be rounded"
                yield Change(changes.DECIMAL_REMOVED, origin, message)


def _is_exact(view: SchemaView) -> bool:
    return all(leaf.may_be_decimal for leaf in view.alternatives("number"))
