"""The changes to what a schema says without rejecting anything: defaults and wording."""

from collections.abc import Callable, Iterator
from typing import Any

from toolgen.diff import changes
from toolgen.diff.changes import Change, settled, undecided
from toolgen.diff.containment import spelling
from toolgen.diff.forms import held_by
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Comparison, Place
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.wording import clip
from toolgen.runtime.schema.view import SchemaView


def default_changes(
    comparison: Comparison, narrator: Narrator, shown: Callable[[Place], Any]
) -> Iterator[Change]:
    """`shown` gives a whole value that a shift gives other defaults, if it finds one."""
    is_call = narrator.flat.schema.is_call
    changed = set()
    for place in comparison.all_places.values():
        old, new = narrator.sides(place)
        # A result that gains a default only stops leaving a field out.
        for key in old.defaults | (new.defaults if is_call else {}):
            if _may_be_left_out(old, new, key) and _when_absent(
                old, key
            ) != _when_absent(new, key):
                member = place.member(key)
                message = (
                    f"the default of {narrator.subject(member)} "
                    f"was {_default(old, key)} and is now {_default(new, key)}"
                )
                changed.add(place.path)
                yield Change(
                    changes.DEFAULT_CHANGED, narrator.origin(member, "default"), message
                )
    shifts = [
        place for place in comparison.shifts.values() if place.path not in changed
    ]
    yield from settled([_shift(place, narrator, shown(place)) for place in shifts])


def _shift(place: Place, narrator: Narrator, value: Any) -> Change:
    origin, subject = narrator.origin(place, "anyOf"), narrator.subject(place)
    if value is None:
        return undecided(origin, f"{subject} may now take a branch with other defaults")
    message = (
        f"{subject} can now take a branch with other defaults, "
        f"as in `{clip(compact(value), 200)}`"
    )
    return Change(changes.DEFAULT_CHANGED, origin, message)


def _may_be_left_out(old: SchemaView, new: SchemaView, key: str) -> bool:
    if key not in old.properties or key in old.required or key in new.required:
        return False
    if key in new.properties:
        return True
    # An argument that is now refused is reported as that.
    is_kept = held_by(new, key).types or not new.schema.is_call
    return bool(is_kept) and "object" in new.types and not new.forks


def _default(view: SchemaView, key: str) -> str:
    return compact(view.defaults[key]) if key in view.defaults else "unset"


def _when_absent(view: SchemaView, key: str) -> str:
    if key in view.defaults:
        return spelling(view.defaults[key])
    # An absent field is None in Python, unless null is a value of its own.
    return "unset" if "null" in view.child(key).types else "null"


def wording_changes(comparison: Comparison, narrator: Narrator) -> Iterator[Change]:
    for place in filter(_is_on_both_sides, comparison.places.values()):
        for keyword in ("description", "title", "examples", "deprecated"):
            if _words(place.narrow, keyword) != _words(place.wide, keyword):
                message = f"`{keyword}` of {narrator.subject(place)} changed"
                origin = narrator.origin(place, keyword)
                yield Change(changes.WORDING_CHANGED, origin, message)


def _is_on_both_sides(place: Place) -> bool:
    return len({*place.declared}) == 1 and bool(place.narrow.types and place.wide.types)


def _words(view: SchemaView, keyword: str) -> set[str]:
    """Also those of the branches that are not compared as places of their own."""
    branches = [s for s in view.conditional if not s.types & {"object", "array"}]
    said = (value for s in (view, *branches) for value in s.all(keyword))
    return {" ".join(str(value).split()) for value in said}
