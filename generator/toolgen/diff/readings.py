"""Where a call that needed a repair may now be read in another way.

Once repaired, such a call is valid under the old schema, and so under a wider one. It
is lost only if the new schema keeps a null that matters, or finds two readings.
"""

from itertools import combinations, permutations, product

from toolgen.diff.forms import are_kin, bare, choices_differ, held_by
from toolgen.diff.inclusion import compare
from toolgen.diff.places import Place
from toolgen.runtime.schema.keywords import CONSTRAINTS
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.repairs import reread

#: Keywords that see a key whatever its name.
_COUNTING = ("maxProperties", "propertyNames", "uniqueItems", "contains")


def may_lose_repairs(place: Place) -> bool:
    wide = place.wide
    return _keeps_a_null_that_matters(place) or (
        bool(wide.forks)
        and choices_differ(place.narrow, wide)
        and (_tests_unrepaired_keys(wide) or _gains_a_reading(place.narrow, wide))
        and not _has_the_same_branches(place.narrow, wide)
    )


def _has_the_same_branches(old: SchemaView, new: SchemaView) -> bool:
    """In any order and any words. What changed within a branch is a place of its own."""
    return len(old.branches) == len(new.branches) and all(
        any(_mean_the_same(earlier, later) for earlier in old.branches)
        for later in new.branches
    )


def _mean_the_same(one: SchemaView, other: SchemaView) -> bool:
    return one.properties.keys() == other.properties.keys() and not (
        compare(one, other).gaps or compare(other, one).gaps
    )


def _keeps_a_null_that_matters(place: Place) -> bool:
    if not place.steps or not isinstance(key := place.steps[-1].key, str):
        return False
    return (
        _drops_null(place.steps[-1].narrow, key)
        and "null" in place.wide.types
        and any(
            key in _tested_keys(step.wide) or any(map(step.wide.has, _COUNTING))
            for step in place.steps
        )
    )


def _drops_null(view: SchemaView, key: str) -> bool:
    optional = key in view.properties and key not in view.required
    return optional and not view.child(key).is_valid(None)


def _tested_keys(view: SchemaView) -> set[str]:
    """The keys, at any depth, that a rule can object to for being present."""
    tests = [*view.all("if"), *view.all("not")]
    tests += (
        {"required": [*keys]}
        for keys in (*view.all("dependentSchemas"), *view.all("dependentRequired"))
    )
    for options in view.all("oneOf"):
        if not view.schema.view([{"oneOf": options}]).tag:
            tests += options
    return {key for test in tests for key in view.schema.view([test]).named_keys}


def _tests_unrepaired_keys(view: SchemaView) -> bool:
    """A test sees a key repaired only if the key is declared whichever way it goes."""
    if view.is_union:
        return any(map(_tests_unrepaired_keys, view.branches))
    tests = (fork.options[0][:1] for fork in view.forks if not fork.is_union)
    read = {key for test in tests for key in view.schema.view(test).properties}
    nested = any(option.forks for option in view.conditional)
    return not read <= view.properties.keys() or (
        nested and any(map(_tests_unrepaired_keys, view.branches))
    )


def _gains_a_reading(old: SchemaView, new: SchemaView) -> bool:
    for kind in ("object", "array"):
        earlier = old.alternatives(kind)
        for one, other in combinations(new.alternatives(kind), 2):
            had_both = any(
                _same_where_shared(a, one, other) and _same_where_shared(b, other, one)
                for a, b in permutations(earlier, 2)
            )
            if not had_both and _read_apart(one, other, set()):
                return True
    return False


def _same_where_shared(old: SchemaView, new: SchemaView, rival: SchemaView) -> bool:
    """Whether a branch changed only in keys that its rival refuses."""
    keys = old.properties | new.properties
    shared = [key for key in keys if _held(rival, key).types]
    return (
        old.required == new.required
        and not choices_differ(old, new)
        and _whole_value_rules(old) == _whole_value_rules(new)
        and bare(old.others) == bare(new.others)
        and bare(old.possible_items) == bare(new.possible_items)
        and all(bare(held_by(old, key)) == bare(held_by(new, key)) for key in shared)
    )


def _whole_value_rules(view: SchemaView) -> list[object]:
    keywords = (
        *CONSTRAINTS["object"],
        *CONSTRAINTS["array"],
        "not",
        "patternProperties",
    )
    return [*map(view.all, keywords)]


def _read_apart(
    one: SchemaView, other: SchemaView, seen: set[tuple[SchemaView, SchemaView]]
) -> bool:
    """Whether both may accept one value, and repair it differently."""
    if (one, other) in seen or bare(one) == bare(other):
        return False
    seen.add((one, other))
    if _keeps_what_is_reread(one, other) or _keeps_what_is_reread(other, one):
        return True
    arrays = product(one.alternatives("array"), other.alternatives("array"))
    objects = product(one.alternatives("object"), other.alternatives("object"))
    return any(
        _read_apart(a.possible_items, b.possible_items, seen) for a, b in arrays
    ) or any(_objects_read_apart(a, b, seen) for a, b in objects)


def _objects_read_apart(
    one: SchemaView, other: SchemaView, seen: set[tuple[SchemaView, SchemaView]]
) -> bool:
    sides = ((one, other), (other, one))
    if not are_kin(one, other) or not all(
        _held(b, key).types for a, b in sides for key in a.required
    ):
        return False
    keys = one.possible_properties | other.possible_properties
    return _read_apart(one.others, other.others, seen) or any(
        any(_drops_null(a, key) and "null" in _held(b, key).types for a, b in sides)
        or _read_apart(_held(one, key), _held(other, key), seen)
        for key in keys
    )


def _held(view: SchemaView, key: str) -> SchemaView:
    return view.possible_properties.get(key) or held_by(view, key)


def _keeps_what_is_reread(keeping: SchemaView, reading: SchemaView) -> bool:
    """Whether one takes as it is a string that the other takes for something else."""
    for leaf in keeping.alternatives("string"):
        if leaf.values is None:
            if reading.types - {"string"} or reading.values:
                return True
        elif any(
            isinstance(text, str)
            and not reading.is_valid(text)
            and reread(reading, text)
            for text in leaf.values
        ):
            return True
    return False
