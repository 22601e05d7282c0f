"""The changes to what a schema says without rejecting anything: defaults and wording."""

from collections.abc import Iterator

from toolgen.diff import changes
from toolgen.diff.changes import Change
from toolgen.diff.containment import spelling
from toolgen.diff.narration import Narrator
from toolgen.diff.places import Comparison, Place
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.view import SchemaView


def default_changes(comparison: Comparison, narrator: Narrator) -> Iterator[Change]:
    is_call = narrator.flat.schema.is_call
    for place in comparison.places.values():
        old, new = narrator.sides(place)
        # A result that gains a default only stops leaving a field out.
        for key in old.defaults | (new.defaults if is_call else {}):
            optional = all(
                key in s.properties and key not in s.required for s in (old, new)
            )
            if optional and _when_absent(old, key) != _when_absent(new, key):
                member = place.member(key)
                message = (
                    f"the default of {narrator.subject(member)} "
                    f"was {_default(old, key)} and is now {_default(new, key)}"
                )
                origin = narrator.origin(member, "default")
                yield Change(changes.DEFAULT_CHANGED, origin, message)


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
