"""Showing less of a schema, so that its definition stays within a number of characters.

Every part starts out brief: its type and description only. Parts are then opened, the
shallowest and cheapest first, for as long as there is room.
"""

from __future__ import annotations

import heapq
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

from ..core.wording import clip
from .outline import Outline, Outlined

#: What descriptions are cut to, in turn, if the brief arguments alone take too much room.
_WIDTHS = (None, 1000, 400, 150, 50, 0)
#: About what the keys and punctuation around one part take.
_PART_OVERHEAD = 30


def characters(data: Any) -> int:
    """As `json.dumps` writes it, which no SDK exceeds."""
    return len(json.dumps(data, default=float))


def surely_exceeds(whole: Outlined, limit: int) -> bool:
    """Whether the descriptions and keys alone do. This reads no more than `limit` takes."""
    pending = [*whole.root.properties.values(), *whole.defs.values()]
    while pending and limit >= 0:
        part = pending.pop()
        limit -= len(part.annotations.get("description", "")) + 5 * len(part.properties)
        pending += (*part.properties.values(), *part.branches)
        pending += [part.items] if part.items else []
    return limit < 0


class _Part(NamedTuple):
    """A part that is still brief. They sort in the order in which they are opened."""

    depth: int
    cost: int
    serial: int
    at: str
    whole: Outline
    shown: Outline


class Abridged:
    """An outline that adds about `budget` characters to its briefest form."""

    def __init__(
        self, whole: Outlined, budget: float, width: int | None, breadth: int
    ) -> None:
        """Descriptions are cut to `width`, and `breadth` of the root's keys are shown."""
        self.width = width
        self.defs: dict[str, Outline] = {}
        self.spent = 0
        self._whole = whole
        self._closed: list[_Part] = []
        self._serials = count()
        self._unions: list[Outline] = []
        #: The root's keys that are not shown at all.
        self.omitted = _least_needed(whole.root, breadth)
        self.root = self._root(whole.root)
        while self._closed and self.spent + self._closed[0].cost <= budget:
            part = heapq.heappop(self._closed)
            self.spent += part.cost
            self._open(part.whole, part.shown, part.at, part.depth)
        for union in self._unions:
            branches = union.branches
            union.branches = [
                b for i, b in enumerate(branches) if b not in branches[:i]
            ]

    @property
    def brief_parts(self) -> list[str]:
        """Their paths, shallowest first. The empty one stands for the root's own rules."""
        return [*dict.fromkeys(part.at for part in sorted(self._closed))]

    def _root(self, root: Outline) -> Outline:
        if root.type != "object":
            return self._part(root, "", 0)
        shown = self._brief(root)
        omitted = {*self.omitted}
        kept = {k: member for k, member in root.properties.items() if k not in omitted}
        members = replace(
            root,
            keywords={},
            notes=[],
            properties=kept,
            required=[key for key in root.required if key in kept],
            others=Outline() if omitted else root.others,
        )
        self._open(members, shown, "", 0)
        if root.keywords or root.notes:
            self._queue(Outline(keywords=root.keywords, notes=root.notes), shown, "", 1)
        return shown

    def _part(self, whole: Outline, at: str, depth: int) -> Outline:
        """The brief form of `whole`, which may be opened later."""
        shown = self._brief(whole)
        if whole.branches:
            shown.annotations = self._annotations(whole)
            shown.branches = [self._part(b, at, depth) for b in whole.branches]
            self._unions.append(shown)
        elif shown != replace(whole, annotations=self._annotations(whole), size=1):
            self._queue(whole, shown, at, depth)
        return shown

    def _queue(self, whole: Outline, shown: Outline, at: str, depth: int) -> None:
        part = _Part(depth, self._cost(whole), next(self._serials), at, whole, shown)
        heapq.heappush(self._closed, part)

    def _brief(self, whole: Outline) -> Outline:
        body = self._whole.defs[whole.ref] if whole.ref else whole
        kinds = [*dict.fromkeys(self._kinds(body))]
        typed = [Outline(k, others=Outline() if k == "object" else None) for k in kinds]
        brief = typed[0] if len(typed) == 1 else Outline(branches=typed)
        if description := self._annotations(whole).get("description"):
            brief.annotations = {"description": description}
        brief.nullable = whole.nullable
        return brief

    def _kinds(self, whole: Outline) -> Iterator[str | None]:
        if whole.ref:
            yield from self._kinds(self._whole.defs[whole.ref])
        elif whole.branches:
            yield from (k for branch in whole.branches for k in self._kinds(branch))
        else:
            yield whole.type

    def _annotations(self, whole: Outline) -> dict[str, Any]:
        annotations = dict(whole.annotations)
        description = annotations.pop("description", None)
        if description and self.width != 0:
            annotations["description"] = clip(description, self.width or 10**9)
        return annotations

    def _open(self, whole: Outline, shown: Outline, at: str, depth: int) -> None:
        shown.keywords, shown.notes = whole.keywords, whole.notes
        shown.annotations |= self._annotations(whole)
        if whole.ref:
            shown.type, shown.branches, shown.others = None, [], None
            shown.ref = whole.ref
            if whole.ref not in self.defs:
                body = self._whole.defs[whole.ref]
                self.defs[whole.ref] = self._part(body, at, depth)
        elif whole.type == "object":
            below = f"{at}." if at else ""
            shown.required = whole.required
            shown.properties = {
                key: self._part(member, below + key, depth + 1)
                for key, member in whole.properties.items()
            }
            shown.patterns = {
                pattern: self._part(member, f"{below}*", depth + 1)
                for pattern, member in whole.patterns.items()
            }
            shown.others = whole.others and self._part(
                whole.others, f"{below}*", depth + 1
            )
        elif whole.type == "array":
            # A list is no level of its own: its items are what it is about.
            shown.prefix = [self._part(i, f"{at}[]", depth) for i in whole.prefix]
            shown.items = whole.items and self._part(whole.items, f"{at}[]", depth)

    def _cost(self, whole: Outline) -> int:
        """About what opening it adds."""
        notes = {k: v for k, v in whole.annotations.items() if k != "description"}
        own = (whole.keywords, whole.notes, whole.required, notes)
        members = [*whole.patterns.values(), *whole.prefix, whole.others, whole.items]
        return (
            sum(characters(held) for held in own if held)
            + sum(len(k) + self._brief_cost(m) for k, m in whole.properties.items())
            + sum(self._brief_cost(member) for member in members if member)
        )

    def _brief_cost(self, whole: Outline) -> int:
        described = len(self._annotations(whole).get("description", ""))
        return _PART_OVERHEAD + described + sum(map(self._brief_cost, whole.branches))


def _least_needed(root: Outline, breadth: int) -> list[str]:
    required = {*root.required}
    return sorted(root.properties, key=lambda key: key not in required)[breadth:]


def abridge(whole: Outlined, room: int, size_of: Callable[[Abridged], int]) -> Abridged:
    """As much of `whole` as fits. If nothing does, the least that can be shown."""
    concessions = _concessions(len(whole.root.properties))
    width, breadth = next(concessions)
    while (least := size_of(briefest := Abridged(whole, -1, width, breadth))) > room:
        if (further := next(concessions, None)) is None:
            return briefest
        width, breadth = further
    budget = float(room - least)
    while budget >= 1:
        abridged = Abridged(whole, budget, width, breadth)
        if (size := size_of(abridged)) <= room:
            return abridged
        # Costs are estimates, which this corrects by how far off they were.
        budget = 0.97 * abridged.spent * (room - least) / (size - least)
    return briefest


def _concessions(breadth: int) -> Iterator[tuple[int | None, int]]:
    """Ever shorter descriptions, and then ever fewer keys."""
    yield from ((width, breadth) for width in _WIDTHS)
    while breadth:
        breadth = breadth * 4 // 5
        yield 0, breadth
