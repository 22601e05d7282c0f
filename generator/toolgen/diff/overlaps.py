"""Branches of an `anyOf` that overlap. The first that takes a value fills its defaults."""

from collections.abc import Callable, Iterator
from typing import Any

from toolgen.diff.containment import is_empty, spelling
from toolgen.diff.forms import Form, are_kin, bare, choices_differ, held_by
from toolgen.runtime.core.jsontext import exact_copy
from toolgen.runtime.schema.keywords import DEFS, Node, local_ref, walk
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.normalize import normalize


def usurpers(
    form: Form,
    earlier: list[Form],
    rivals: list[Form],
    kind: str,
    includes: Callable[[Form, Form], bool],
) -> Iterator[Form]:
    """The `rivals` that may take a value of `form`, and give it other defaults.

    `earlier` are the forms, of the same schema as `form`, that get each value before it.
    """
    for rival in rivals:
        if (
            are_kin(form.view, rival.view)
            and not _fill_alike(form.view, rival.view, set())
            and not any(includes(first, rival) for first in earlier)
            and _may_share_a_value(form, rival, earlier, kind)
        ):
            yield rival


def fills_differ(narrow: SchemaView, wide: SchemaView, value: Any) -> bool:
    """Whether both accept the value, and make something else of it."""
    one, other = normalize(narrow, value), normalize(wide, value)
    return not (one.problems or other.problems) and spelling(one.value) != spelling(
        other.value
    )


def merges_other_defaults(narrow: SchemaView, wide: SchemaView) -> bool:
    """Among very many unions no branch comes first: all that match give defaults."""
    return any(
        not view.is_union
        and any(fork.keyword == "anyOf" for fork in view.forks)
        and any(option.defaulted_keys for option in view.conditional)
        for view in (narrow, wide)
    ) and choices_differ(narrow, wide)


def _may_share_a_value(form: Form, rival: Form, earlier: list[Form], kind: str) -> bool:
    demands = [form.closed(kind), rival.closed(kind)]
    demands += ({"not": first.closed(kind)} for first in earlier if _is_flat(first))
    return not is_empty(_all_of(demands))


def _all_of(documents: list[Node]) -> Node:
    """One schema of several, whose `$defs` may give one name different meanings."""
    documents, defs = exact_copy(documents), dict[str, Any]()
    for number, document in enumerate(documents):
        for _, node in [*walk(document)]:
            if (name := local_ref(node)) is not None:
                node["$ref"] = f"{DEFS}{number}_{name}"
            defs |= {f"{number}_{k}": held for k, held in node.pop("$defs", {}).items()}
    return {"allOf": documents, "$defs": defs}


def _is_flat(form: Form) -> bool:
    """Whether it has no objects within, so that `closed` is all the closing there is."""
    view = form.view
    inner = (*view.properties.values(), *view.prefix, view.items, view.others)
    return not view.patterns and not any(member.named_keys for member in inner)


def _fill_alike(
    one: SchemaView, other: SchemaView, seen: set[tuple[SchemaView, SchemaView]]
) -> bool:
    if (one, other) in seen or not (one.defaulted_keys or other.defaulted_keys):
        return True
    seen.add((one, other))
    if one.types.isdisjoint(other.types):
        return True
    if one.forks or other.forks:
        return bare(one) == bare(other)
    members = [(one.others, other.others)]
    members += (
        (held_by(one, k), held_by(other, k)) for k in one.properties | other.properties
    )
    rest = max(len(one.prefix), len(other.prefix))
    members += ((one.item(index), other.item(index)) for index in range(rest + 1))
    return spelling(one.defaults) == spelling(other.defaults) and all(
        _fill_alike(*pair, seen) for pair in members
    )
