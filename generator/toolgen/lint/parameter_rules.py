"""The rules about one parameter."""

from collections.abc import Iterator
from functools import lru_cache

from toolgen.lint import prose
from toolgen.lint.parameters import Parameter
from toolgen.lint.rules import Fault, parameter_rule
from toolgen.lint.vocabulary import VAGUE_NAMES, possible_units, words
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.core.wording import shortlist
from toolgen.runtime.schema.jsontypes import ALL_TYPES
from toolgen.runtime.schema.keywords import in_place
from toolgen.runtime.schema.view import SchemaView

_LABELS = ("name", "field", "label", "operator", "id", "type", "path")
_LOWER = ("minimum", "exclusiveMinimum")
_UPPER = ("maximum", "exclusiveMaximum")


@parameter_rule(
    fix="Name it for what it holds, such as `recipient_email` for `target`."
)
def ambiguous_name(parameter: Parameter) -> Iterator[Fault]:
    """A name that could mean anything, or a quantity with no unit.

    A model leans on the name more than on the description. Given `timeout`, it sends 30
    to one tool and 30000 to the next, and both are valid.
    """
    key, name = parameter.key, words(parameter.key)
    if (
        len(name) == 1
        and name[0] in VAGUE_NAMES
        and not _is_explained_by_shape(parameter)
    ):
        yield Fault(parameter.origin, f"`{key}` does not say what it holds")
    elif (units := possible_units(name)) and _is_bare_quantity(parameter):
        said = (word for word in words(parameter.description) if word in units)
        better = "_".join([*name, next(said, units[0])])
        fix = f"Put the unit in the name, such as `{better}`."
        yield Fault(parameter.origin, f"`{key}` is a quantity with no unit", fix)


def _is_explained_by_shape(parameter: Parameter) -> bool:
    """A tag, the `value` beside a `key`, or that of a named entry, needs no better name."""
    beside = {
        words(key)[-1]
        for key in parameter.holder.properties
        if words(key) not in ([], ["api", "key"])
    }
    is_value = parameter.key.lower() in ("value", "values")
    return len(parameter.view.values or ()) == 1 or (
        is_value
        and (
            "key" in beside
            or not (parameter.is_top_level or beside.isdisjoint(_LABELS))
        )
    )


def _is_bare_quantity(parameter: Parameter) -> bool:
    """Whether neither a parameter beside it nor a string's form gives the unit."""
    own = {*words(parameter.key), "time", "unit", "units"}
    # Only a sibling such as `unit` or `timeout_unit` speaks of this quantity.
    beside = {
        word
        for key in parameter.holder.properties
        if own.issuperset(words(key))
        for word in words(key)
    }
    views = [*parameter.leaves("integer")]
    if not any(map(str.isdigit, parameter.description)):  # no example such as "30s"
        views += _shapeless_strings(parameter)
    typed = any(view.types != ALL_TYPES for view in views)
    return typed and beside.isdisjoint(("unit", "units"))


def _shapeless_strings(parameter: Parameter) -> list[SchemaView]:
    strings = parameter.leaves("string")
    return [view for view in strings if not (view.has("pattern") or view.has("format"))]


@parameter_rule(fix="Make it required, or give it a `default`.")
def optional_without_default(parameter: Parameter) -> Iterator[Fault]:
    """An optional parameter that does not say what leaving it out means.

    Unable to tell what happens without it, the model invents a value. `default: null`
    on a nullable parameter counts as a default.
    """
    key = parameter.key
    if key in parameter.holder.required or parameter.view.has("default"):
        return
    if key in _asked_about(parameter.holder):
        return
    nullable = "" if "null" in parameter.view.types else ' and "null" among its types'
    yield Fault(
        parameter.origin,
        f"`{key}` is optional and has no default",
        f"Make it required, or give it a `default`. For none, write `default: null`{nullable}.",
    )


@lru_cache(maxsize=16)
def _asked_about(holder: SchemaView) -> set[str]:
    """The keys whose presence a rule of the object tests, as in "`id` or `email`"."""
    schema = holder.schema
    asked = {key for test in holder.all("if") for key in schema.view([test]).required}
    for node in (node for head in holder.heads for node in in_place(head, schema.defs)):
        needs = node.get("dependentRequired", {})
        asked.update(node.get("dependentSchemas", ()), needs, *needs.values())
        # A branch that declares a key is another variant, and asks nothing of this one.
        asked.update({*node.get("required", ())} - {*node.get("properties", ())})
    return asked


@parameter_rule(fix="Add an `enum`, a `pattern`, a `format` or a `maxLength`.")
def free_text(parameter: Parameter) -> Iterator[Fault]:
    """A string with no enum, pattern, format or length bound.

    Whatever the model writes is accepted, so a made-up id or a page of prose reaches
    the implementation.
    """
    bounds = ("pattern", "format", "maxLength")
    for view in parameter.leaves("string"):
        if view.types != ALL_TYPES and not any(map(view.has, bounds)):
            origin = parameter.flat.origin_of(view, "type")
            yield Fault(origin, f"`{parameter.key}` takes any string")
            return


@parameter_rule(fix="Give a number `minimum` and `maximum`, and an array `maxItems`.")
def unbounded(parameter: Parameter) -> Iterator[Fault]:
    """A number or an array with no range.

    A limit of a million or a negative amount is then the implementation's problem. A
    bound is told to the model beforehand, and turns the slip into a rejection.
    """
    for kind, ends in (("integer", (_LOWER, _UPPER)), ("array", (("maxItems",),))):
        for view in parameter.leaves(kind):
            missing = [f"`{end[0]}`" for end in ends if not any(map(view.has, end))]
            is_tuple = kind == "array" and not view.items.types
            if missing and view.types != ALL_TYPES and not is_tuple:
                yield Fault(
                    parameter.flat.origin_of(view, "type"),
                    f"`{parameter.key}` has no {' or '.join(missing)}",
                    f"Add {' and '.join(missing)}.",
                )


@parameter_rule(fix="State the values as an `enum`, and the limits as bounds.")
def enum_in_prose(parameter: Parameter) -> Iterator[Fault]:
    """Allowed values or limits that only the description states.

    A schema is enforced, and a description is only followed. Strict modes cannot hold
    the model to prose, and the validator lets the slip through.
    """
    key = parameter.key
    origin = parameter.flat.origin_of(parameter.view, "description")
    if values := _unlisted_values(parameter):
        message = f"the values of `{key}` are listed only in its description"
        yield Fault(origin, message, f"Add `enum: [{shortlist(values)}]`.")
    elif bounds := _unstated_bounds(parameter):
        message = f"a limit on `{key}` is stated only in its description"
        yield Fault(origin, message, f"Add {' and '.join(bounds)}.")


def _unlisted_values(parameter: Parameter) -> list[str]:
    if any(view.values not in (None, [None]) for view in parameter.views):
        return []
    if _shapeless_strings(parameter):
        return [*map(compact, prose.listed_values(parameter.description))]
    numbers = any(parameter.leaves("integer")) and prose.listed_values(
        parameter.description
    )
    return numbers if numbers and all(map(str.isdigit, numbers)) else []


def _unstated_bounds(parameter: Parameter) -> list[str]:
    bounds: dict[str, str] = {}
    for kind, keyword, value in prose.limits(parameter.description):
        views = [*parameter.leaves(kind)]
        spellings = next(
            (end for end in (_LOWER, _UPPER) if keyword in end), (keyword,)
        )
        if views and not any(view.has(k) for view in views for k in spellings):
            bounds.setdefault(keyword, f"`{keyword}: {value}`")
    return [*bounds.values()]


@parameter_rule(fix="Add a `description` that says what it is and where it comes from.")
def missing_description(parameter: Parameter) -> Iterator[Fault]:
    """A parameter with no description.

    The model has only the name to go by. A constant, such as a union's tag, needs none.
    """
    if not parameter.description and len(parameter.view.values or ()) != 1:
        yield Fault(parameter.origin, f"`{parameter.key}` has no description")
