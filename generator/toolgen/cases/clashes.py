"""Defaults that make a valid call invalid, each shown by a value that was tried."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from typing import Any

from toolgen.cases.samples import MAX_SIZE, Sampler
from toolgen.contracts.load import Spec
from toolgen.runtime.core.jsontext import UnreadableError, compact
from toolgen.runtime.core.wording import clip, names
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.defaults import Filler
from toolgen.runtime.validation.walk import AS_SENT, Walk
from toolgen.schema.defaults import reachable
from toolgen.schema.flatten import Flat
from toolgen.sources.documents import Reporter

#: The keywords through which one member of a value can decide the fate of another.
_JUDGING_THE_WHOLE = (
    *("maxProperties", "propertyNames", "unevaluatedProperties", "dependentRequired"),
    *("uniqueItems", "contains", "not", "enum", "const"),
)
_SAMPLES = 4
_TRIES = 400


def report_clashes(spec: Spec, report: Reporter) -> None:
    """Warnings only, since the calls that do not clash still work."""
    for flat in filter(None, (spec.input, spec.output)):
        sampler = Sampler()
        for view in reachable(flat.schema.root) if flat.schema.has_defaults else ():
            if _may_clash(view) and view.defaulted_keys:
                with suppress(UnreadableError):  # a sample is past the limits
                    _report_first(flat, view, sampler, report)


def _may_clash(view: SchemaView) -> bool:
    if view.settled:
        return False  # a branch is tried as part of its union
    return bool(view.forks) or any(map(view.has, _JUDGING_THE_WHOLE))


def _report_first(
    flat: Flat, view: SchemaView, sampler: Sampler, report: Reporter
) -> None:
    for value in islice(_values(view, sampler), _TRIES):
        if Walk(AS_SENT).over(view, value).problems:
            continue
        if not view.is_valid(filled := Filler().complete(view, value)):
            added = dict(_additions(view, value, filled))
            report.add(
                flat.origin_of(next(iter(added.values())), "default"),
                "clashing-default",
                f"{clip(compact(value), 80)} is valid, but is rejected once "
                f"the default of {names(added)} is filled in",
                "Remove the default, or loosen the rule that it breaks.",
                "warning",
            )
            return


def _additions(
    view: SchemaView, value: Any, filled: Any
) -> Iterator[tuple[str, SchemaView]]:
    """Each key that only `filled` has, with its view."""
    if isinstance(value, list):
        for item, filled_item in zip(value, filled, strict=True):
            yield from _additions(view.any_item, item, filled_item)
    elif isinstance(value, dict):
        for key, member in filled.items():
            if key in value:
                yield from _additions(view.member(key), value[key], member)
            else:
                yield key, view.member(key)


def _values(view: SchemaView, sampler: Sampler) -> Iterator[Any]:
    """Values that leave defaults out, and come near the rules in other ways."""
    yield from view.values or ()
    for leaf in view.alternatives("object"):
        yield from _objects(leaf, sampler)
    for leaf in view.alternatives("array"):
        yield from sampler.valid(leaf, "array")
        for item in islice(_values(leaf.items, sampler), _SAMPLES):
            yield from ([item], [item, Filler().complete(leaf.items, item)])


def _objects(view: SchemaView, sampler: Sampler) -> Iterator[dict[str, Any]]:
    outcomes = [view.narrowed(fork, o) for fork in view.forks for o in fork.options]
    bases = [
        base
        for each in (view, *outcomes)
        for base in islice(sampler.objects(each), _SAMPLES)
    ]
    yield from bases
    optional = {
        key: samples
        for key, child in view.possible_properties.items()
        if key not in view.required
        and (samples := [*islice(sampler.valid(child), _SAMPLES)])
    }
    for base, most in product(bases[:1], view.all("maxProperties")):
        # As many keys as are allowed, and those with defaults last.
        room = max(0, min(int(most) - len(base), MAX_SIZE))
        spare = [
            (f"key{n}", v) for v in sampler.first(view.others) for n in range(room)
        ]
        for key in sorted(optional, key=lambda key: key in view.defaulted_keys):
            spare.append((key, optional[key][0]))
        yield base | dict(spare[:room])
    for base, (key, samples) in product(bases, optional.items()):
        yield from (sampler.completed(view, base | {key: v}, key) for v in samples)
