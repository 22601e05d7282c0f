"""The rules about one parameter."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from toolgen.lint import prose
from toolgen.lint.parameters import Parameter
from toolgen.lint.rules import Fault, parameter_rule
from toolgen.lint.vocabulary import VAGUE_NAMES, possible_units, words
from toolgen.runtime.core.jsontext import compact
from toolgen.runtime.schema.jsontypes import ALL_TYPES, type_name
from toolgen.runtime.schema.keywords import in_place
from toolgen.runtime.schema.verdicts import compile_schema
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
        said = [unit for unit in units if unit in words(parameter.description)]
        # A guessed unit in the name would have the model send the wrong amount.
        unit = said[0] if len(said) == 1 else "<unit>"
        fix = f"Put the unit in the name, such as `{'_'.join([*name, unit])}`."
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
    if "amount" in words(parameter.key) and parameter.view.may_be_decimal:
        return False  # money with a point is not in cents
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


@parameter_rule(
    fix="If the tool uses a fixed value when it is left out, write that as its `default`. "
    'If not, say in its description what happens: "If omitted, ...".'
)
def optional_without_default(parameter: Parameter) -> Iterator[Fault]:
    """An optional parameter that does not say what leaving it out means.

    Unable to tell what happens without it, the model invents a value. The fields of an
    update are exempt: there absent means "leave alone", and a default would overwrite.
    """
    key, holder = parameter.key, parameter.holder
    if not (
        key in holder.required
        or parameter.view.has("default")
        or parameter.in_update
        or prose.explains_absence(parameter.description)
        or key in _asked_about(holder)
    ):
        yield Fault(parameter.origin, f"`{key}` is optional and has no default")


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
        enum = f"`enum: [{', '.join(map(compact, values))}]`"
        is_list = "array" in parameter.view.types
        yield Fault(origin, message, f"Add {enum}{' to its `items`' * is_list}.")
    elif bounds := _unstated_bounds(parameter):
        message = f"a limit on `{key}` is stated only in its description"
        yield Fault(origin, message, f"Add {' and '.join(bounds)}.")


def _unlisted_values(parameter: Parameter) -> list[Any]:
    """An `enum` that keeps all that the schema itself shows to be allowed."""
    if any(view.values not in (None, [None]) for view in parameter.views):
        return []
    holder = parameter.view
    if holder.types - {"null"} == {"array"}:
        holder = holder.any_item
    listed: list[Any] = prose.listed_values(parameter.description)
    if not (listed and holder.types.isdisjoint(("array", "object"))):
        return []
    kinds = holder.types - {"null"}
    if kinds <= {"integer", "number"} and all(map(str.isdecimal, listed)):
        listed = [*map(int, listed)]
    elif kinds != {"string"} or not _shapeless_strings(parameter):
        return []  # an `enum` of one type would rule out the others
    kept = filter(holder.is_valid, [*_shown_values(parameter), None])
    return [*dict.fromkeys([*listed, *kept])]


def _shown_values(parameter: Parameter) -> list[Any]:
    """Its defaults and examples, and their items."""
    shown = [value for view in parameter.views for value in view.all("default")]
    shown += (v for view in parameter.views for v in view.first("examples", ()))
    return shown + [item for v in shown if type_name(v) == "array" for item in v]


def _unstated_bounds(parameter: Parameter) -> list[str]:
    bounds: dict[str, str] = {}
    for kind, keyword, value in prose.limits(parameter.description):
        views = [*parameter.leaves(kind)]
        spellings = next(
            (end for end in (_LOWER, _UPPER) if keyword in end), (keyword,)
        )
        if not views or any(view.has(k) for view in views for k in spellings):
            continue
        # A default past the limit, such as 0 for "no limit", shows that it is none.
        if _allows(keyword, float(value), _shown_values(parameter)):
            place = "" if kind in parameter.view.types else " to the values in it"
            bounds.setdefault(keyword, f"`{keyword}: {value}`{place}")
    return [*bounds.values()]


def _allows(keyword: str, bound: float, values: list[Any]) -> bool:
    if keyword in (*_LOWER, *_UPPER):
        return all(map(compile_schema({keyword: bound}), values))
    is_count = bound.is_integer() and bound >= 0
    return is_count and all(map(compile_schema({keyword: int(bound)}), values))


@parameter_rule(fix="Add a `description` that says what it is and where it comes from.")
def missing_description(parameter: Parameter) -> Iterator[Fault]:
    """A parameter with no description.

    The model has only the name to go by. A constant, such as a union's tag, needs none.
    """
    if not parameter.description and len(parameter.view.values or ()) != 1:
        yield Fault(parameter.origin, f"`{parameter.key}` has no description")
