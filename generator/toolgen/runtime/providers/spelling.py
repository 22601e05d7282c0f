"""Undoing a lowering on the way in, and redoing it in what the model reads."""

from typing import Any

from ..jsontext import CONTAINERS, identity, pointer, split_pointer
from ..phrases import name
from ..rejection import Problem, Rejection, reject
from ..sites import Site


class Spelling:
    """How one provider writes one tool's arguments."""

    def __init__(
        self, root: Site, renamed: dict[str, str], asked_for_nulls: bool
    ) -> None:
        self._root = root
        self._renamed = renamed
        self._originals = {safe: key for key, safe in renamed.items()}
        self._asked_for_nulls = asked_for_nulls

    def restore(self, site: Site, value: Any) -> Any:
        """The value as the contract spells it. Neither change counts as a repair."""
        if not (site.parts and value and isinstance(value, CONTAINERS)):
            return value
        if isinstance(value, list):
            items = site.any_item
            if items.types.isdisjoint(("object", "array")):
                return value
            return [item and self.restore(items, item) for item in value]
        if site.tag and (key := self._renamed.get(site.tag.key, site.tag.key)) in value:
            narrower = site.tag.branches.get(identity(value[key]), site)
        else:
            narrower = site
        declared = _declared(site)
        restored = {}
        for key, member in value.items():
            original = self._originals.get(key) or key
            if original in value or original not in declared:
                original = key
            child = _declared(narrower).get(original)
            if member is None and self._asked_for_nulls and original in declared:
                if original not in narrower.required and not (
                    child and child.is_valid(None)
                ):
                    continue
            elif isinstance(member, CONTAINERS):
                member = self.restore(child or _child_site(narrower, original), member)
            restored[original] = member
        return restored

    def respell(self, rejection: Rejection) -> Rejection:
        """The rejection in the names that the model was given."""
        if not self._renamed:
            return rejection
        problems = [
            Problem(self._respelt_path(p.path), p.code, self.respelt(p.hint))
            for p in rejection.problems
        ]
        return reject(problems, self.respelt(rejection.message), rejection.retryable)

    def respelt(self, text: str) -> str:
        return respelt(text, self._renamed)

    def _respelt_path(self, path: str) -> str:
        site, steps = self._root, []
        for step in split_pointer(path):
            if step in _declared(site):
                site, step = _declared(site)[step], self._renamed.get(step, step)
            elif step.isdigit() and "array" in site.types:
                site = site.any_item
            else:
                site = _child_site(site, step)
            steps.append(step)
        return pointer(steps)


def respelt(text: str, renamed: dict[str, str]) -> str:
    """`text` with each property name in backticks in the provider's spelling."""
    for key, safe in renamed.items():
        text = text.replace(name(key), name(safe))
    return text


def _declared(site: Site) -> dict[str, Site]:
    """What each key that any branch names may hold."""
    declared: dict[str, Site] | None = site.memo.get(_declared)
    if declared is None:
        each = [o.possible_properties for o in site.alternatives("object")]
        declared = site.memo[_declared] = {
            key: site.schema.either(held[key] for held in each if key in held)
            for keys in each
            for key in keys
        }
    return declared


def _child_site(site: Site, key: str) -> Site:
    return site.schema.either(o.child(key) for o in site.alternatives("object"))
