"""Filling in defaults. Nothing is judged here, since a half-filled value need not be valid."""

from collections import Counter
from collections.abc import Callable
from operator import is_
from typing import Any

from ..core.jsontext import (
    CONTAINERS,
    MAX_BYTES,
    MAX_DEPTH,
    UnreadableError,
    compact,
    fresh_copy,
    identity,
    too_deep,
)
from ..core.paths import Path
from ..schema.forks import Fork
from ..schema.jsontypes import type_name
from ..schema.view import SchemaView
from .walk import AS_SENT, Rules, Walk


class VastDefaultsError(UnreadableError):
    def __init__(self) -> None:
        super().__init__("too_large", "The defaults take more than 8 MiB.")


class Filler:
    """Never changes a value, and gives back the very same one if it lacks nothing."""

    def __init__(self, copy: Callable[[Any], Any] = fresh_copy) -> None:
        self._copy = copy
        self.added_bytes = 0
        #: Whether it came across a choice, which a default may have turned.
        self.branched = False
        # Without these memories, nested choices would take exponential time. They
        # last as long as the outermost choice.
        self._known: dict[tuple[SchemaView, Path], tuple[Any, Any]] = {}
        self._judge: Walk | None = None

    def complete(self, view: SchemaView, value: Any) -> Any:
        filled = self._fill(view, value, ())
        # A default can select a branch that has defaults of its own.
        while self.branched and filled is not value:
            value, filled = filled, self._fill(view, filled, ())
        return filled

    def _fill(self, view: SchemaView, value: Any, path: Path) -> Any:
        if not isinstance(value, CONTAINERS):
            return value
        if len(path) >= MAX_DEPTH:
            raise too_deep()
        if not view.defaulted_keys:
            return value
        if view.forks:
            return self._choice(view, value, path)
        if isinstance(value, dict):
            return self._object(view, value, path)
        items = [
            self._fill(view.item(index), item, (*path, index))
            for index, item in enumerate(value)
        ]
        return value if all(map(is_, items, value)) else items

    def _object(self, view: SchemaView, members: dict[str, Any], path: Path) -> Any:
        changes = {
            key: filled
            for key, member in members.items()
            if isinstance(member, CONTAINERS)
            and (filled := self._fill(view.child(key), member, (*path, key)))
            is not member
        }
        for key in view.written_defaults:
            if key not in members:
                changes[key] = self._default(view.properties[key], (*path, key))
        return members | changes if changes else members

    def _default(self, view: SchemaView, path: Path) -> Any:
        """The default, with the defaults within it."""
        key = (Filler, len(path))
        if key not in view.memo:
            walk = Walk(Rules(round_floats=True))
            written = walk.over(view, view.first("default"), path).value
            # Defaults within defaults can double at each level, so here they are shared.
            inner = Filler(copy=lambda shared: shared)
            filled = inner._fill(view, written, path)
            if inner.added_bytes > MAX_BYTES:
                raise VastDefaultsError
            size = len(compact({path[-1]: written})) + inner.added_bytes
            view.memo[key] = filled, size, inner.branched
        filled, size, branched = view.memo[key]
        self.added_bytes += size
        self.branched |= branched
        return self._copy(filled)

    def _choice(self, view: SchemaView, value: Any, path: Path) -> Any:
        self.branched = True
        seen, filled = self._known.get((view, path), (None, None))
        if seen is value:
            return filled
        is_outermost = self._judge is None
        judge = self._judge = self._judge or Walk.remembering(AS_SENT)
        if view.is_union:
            filled = self._union(view, value, path, judge)
        else:
            filled = self._conditions(view, value, path)
        self._known[view, path] = value, filled
        if is_outermost:
            self._known, self._judge = {}, None
        return filled

    def _union(self, view: SchemaView, value: Any, path: Path, judge: Walk) -> Any:
        """By the first branch that still takes the value once its defaults are in."""
        branches = _possible_branches(view, value)
        if len(branches) == 1:
            return self._fill(branches[0], value, path)
        for demand in (None, view):
            for branch in branches:
                filled = self._fill(branch, value, path)
                if judge.accepts(demand or branch, filled, path):
                    return filled
        return self._fill(branches[0] if branches else view.unconditional, value, path)

    def _conditions(self, view: SchemaView, value: Any, path: Path) -> Any:
        """Each test sees the defaults that do not depend on it."""
        waiting = [fork for fork in view.forks if _brought_by(view, fork)]
        if not waiting:
            return self._fill(view.unconditional, value, path)
        while waiting:
            value = self._fill(view.unconditional, value, path)
            ready = _independent(view, waiting) or waiting[:1]
            view = view.decided(ready, value)
            waiting = [fork for fork in waiting if fork.id not in view.settled]
        return self._fill(view, value, path)


def _possible_branches(view: SchemaView, value: Any) -> list[SchemaView]:
    kind, tag = type_name(value), view.tag
    by_type = [branch for branch in view.branches if kind in branch.types]
    if len(by_type) == 1:
        return by_type
    if kind == "object" and tag and tag.key in value:
        named = tag.branches.get(identity(value[tag.key]))
        return [named] if named else []
    return view.branches_met(value)


def _brought_by(view: SchemaView, fork: Fork) -> set[str]:
    return {key for option in view.options(fork) for key in option.defaulted_keys}


def _read_by(view: SchemaView, fork: Fork) -> set[str]:
    tests = fork.options if fork.is_union else [fork.options[0][:1]]
    return {key for test in tests for key in view.schema.view(test).named_keys}


def _independent(view: SchemaView, forks: list[Fork]) -> list[Fork]:
    """Those whose test reads no key that another of them may fill in."""
    brought = [_brought_by(view, fork) for fork in forks]
    bringers = Counter(key for keys in brought for key in keys)
    return [
        fork
        for fork, own in zip(forks, brought, strict=True)
        if all(bringers[key] == int(key in own) for key in _read_by(view, fork))
    ]
