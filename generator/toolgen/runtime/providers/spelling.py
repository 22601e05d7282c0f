"""Undoing a lowering on the way in, and redoing it in what the model reads."""

from collections.abc import Iterable
from typing import Any

from ..jsontext import compact, pointer, split_pointer
from ..phrases import name
from ..rejection import Problem, Rejection, reject
from ..sites import Site


class Spelling:
    """How one provider writes one tool's arguments."""

    def __init__(self, renamed: dict[str, str], asked_for_nulls: bool) -> None:
        self._renamed = renamed
        self._originals = {safe: key for key, safe in renamed.items()}
        self._asked_for_nulls = asked_for_nulls

    def restore(self, site: Site, value: Any) -> Any:
        """The value as the contract spells it. Neither change counts as a repair."""
        return self._restore([site], value)

    def _restore(self, sites: Iterable[Site], value: Any) -> Any:
        if isinstance(value, list):
            items = [
                a.possible_items for site in sites for a in site.alternatives("array")
            ]
            if not any(
                "object" in item.types or "array" in item.types for item in items
            ):
                return value
            return [self._restore(dict.fromkeys(items), item) for item in value]
        if not isinstance(value, dict):
            return value
        objects = [o for site in sites for o in site.alternatives("object")]
        restored = {}
        for key, member in value.items():
            original = self._originals.get(key) or key
            if original in value or not any(
                original in o.possible_properties for o in objects
            ):
                original = key
            if (
                member is None
                and self._asked_for_nulls
                and _means_absent(objects, original)
            ):
                continue
            if isinstance(member, dict | list):
                children = (
                    o.possible_properties.get(original) or o.child(original)
                    for o in objects
                )
                member = self._restore(
                    [c for c in dict.fromkeys(children) if c.parts], member
                )
            restored[original] = member
        return restored

    def respell(self, rejection: Rejection) -> Rejection:
        """The rejection in the names that the model was given."""
        if not self._renamed:
            return rejection
        problems = [
            Problem(
                pointer(
                    self._renamed.get(step, step) for step in split_pointer(p.path)
                ),
                p.code,
                respelt(p.hint, self._renamed),
            )
            for p in rejection.problems
        ]
        return reject(
            problems, respelt(rejection.message, self._renamed), rejection.retryable
        )


def respelt(text: str, renamed: dict[str, str]) -> str:
    """`text` with each quoted property name in the provider's spelling."""
    for key, safe in renamed.items():
        text = text.replace(compact(key), compact(safe)).replace(name(key), name(safe))
    return text


def _means_absent(objects: list[Site], key: str) -> bool:
    declared = [
        o.possible_properties[key] for o in objects if key in o.possible_properties
    ]
    return (
        bool(declared)
        and not all(key in o.required for o in objects)
        and not any(child.is_valid(None) for child in declared)
    )
