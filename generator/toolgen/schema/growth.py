"""Refusing a small schema that stands for a vast one.

A definition that refers to the next one twice doubles it, and each level doubles again.
"""

import sys
from functools import cache

from toolgen.runtime.core.jsontext import UnreadableError
from toolgen.runtime.schema.keywords import Node, in_place, walk
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.defaults import Filler, VastDefaultsError
from toolgen.schema.defaults import reachable
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Origin, Reporter

#: How many forms nested unions may give a value, for each branch that they have.
MAX_FORMS_PER_BRANCH = 4
#: How many characters the defaults within defaults may add, over the whole schema.
MAX_DEFAULT_GROWTH = 200_000
#: Room for a schema that nests as deeply as a file may.
_RECURSION_LIMIT = 5000


def allow_deep_schemas() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))


def report_too_deep(origin: Origin, report: Reporter) -> None:
    message = "the schema's references nest too deeply"
    report.add(origin, "too-deep", message, "Flatten the schema.")


def check_growth(flat: Flat, origin: Origin, report: Reporter) -> bool:
    """Whether the schema is within the limits, and so safe to work on."""
    if _unions_overgrow(flat):
        message = f"nested unions multiply to more than {MAX_FORMS_PER_BRANCH} forms for each of their branches"
        report.add(origin, "too-large", message, "List each form once, in one union.")
        return False
    if view := _overgrown_default(flat):
        message = f"defaults within defaults expand to more than {MAX_DEFAULT_GROWTH // 1000} kB"
        hint = "Remove the defaults of the outer objects, or nest fewer levels."
        report.add(flat.origin_of(view, "default"), "too-large", message, hint)
        return False
    return True


def _unions_overgrow(flat: Flat) -> bool:
    @cache
    def forms(view: SchemaView) -> int:
        each = (
            (sum if fork.is_union else max)(map(forms, view.options(fork)))
            for fork in view.forks
        )
        return max(each, default=1)

    def allowed(union: Node) -> int:
        nested = in_place(union, flat.schema.defs)
        return MAX_FORMS_PER_BRANCH * sum(map(_branch_count, nested))

    unions = (node for _, node in walk(flat.schema.document) if _branch_count(node))
    return any(forms(flat.schema.view([union])) > allowed(union) for union in unions)


def _branch_count(node: Node) -> int:
    return len(node.get("anyOf", ())) + len(node.get("oneOf", ()))


def _overgrown_default(flat: Flat) -> SchemaView | None:
    """The view of the default at which the limit is passed."""
    filler = Filler(copy=lambda shared: shared)
    holders = reachable(flat.schema.root) if flat.schema.has_defaults else ()
    for view in dict.fromkeys(h.properties[k] for h in holders for k in h.defaults):
        try:
            filler.complete(view, view.first("default"))
        except VastDefaultsError:
            return view
        except UnreadableError:
            continue  # defaults that nest without end have a finding of their own
        if filler.added_bytes > MAX_DEFAULT_GROWTH:
            return view
    return None
