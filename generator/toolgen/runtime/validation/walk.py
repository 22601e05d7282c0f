"""One pass over parsed JSON: closing, repairs and problems."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

from ..core.jsontext import (
    CONTAINERS,
    MAX_DEPTH,
    compact,
    fits_decimal_limits,
    identity,
    number_of,
    too_deep,
)
from ..core.paths import Path, pointer
from ..core.rejection import MAX_PROBLEMS, Problem, Repair
from ..schema.decimals import bounds_of, broken_bound
from ..schema.jsontypes import type_name
from ..schema.view import SchemaView, Tag
from . import hints as report
from .repairs import is_portable_decimal, reread

#: Turns a provider's spelling of a value back into the contract's.
Restore: TypeAlias = Callable[[SchemaView, Any], Any]


class Rules(NamedTuple):
    """Which changes a walk may make."""

    reread_strings: bool = False
    drop_nulls: bool = False
    restore: Restore | None = None
    #: A number that is no `format: decimal` becomes a float even if that loses digits.
    round_floats: bool = False


#: Past this many repairs in one call, strings are taken as sent. It bounds the time.
MAX_REPAIRS = 200_000

AS_SENT = Rules()


class Walk:
    """One pass over a value. It builds a new value and never changes the old one."""

    __slots__ = (
        "attempts",
        "branched",
        "problems",
        "repairs",
        "rules",
        "unfilled",
        "value",
    )

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.value: Any = None
        #: Once normalized: the value before its defaults were filled in.
        self.unfilled: Any = None
        self.problems: list[Problem] = []
        self.repairs: list[Repair] = []
        self.branched = False
        # Without this memory, nested unions would take exponential time.
        self.attempts: dict[tuple[SchemaView, Path], tuple[Any, Walk]] | None = None

    @classmethod
    def remembering(cls, rules: Rules) -> Walk:
        """A walk whose `accepts` never goes over the same ground twice."""
        walk = cls(rules)
        walk.attempts = {}
        return walk

    def accepts(self, view: SchemaView, value: Any, path: Path) -> bool:
        return not self._attempts([view], value, path)[0].problems

    def over(self, view: SchemaView, value: Any, path: Path = ()) -> Walk:
        self.value = self._visit(view, value, path, valid=False)
        return self

    def _visit(self, view: SchemaView, value: Any, path: Path, valid: bool) -> Any:
        """`valid` says that the value is already known to satisfy the view."""
        if not (valid or view.is_valid(value)):
            return self._mend(view, value, path)
        if type(value) in view.normal_types:
            return value
        if isinstance(value, CONTAINERS) or (view.forks and view.may_be_decimal):
            return self._descend(view, value, path, valid=True)
        if type(value) is str:
            # The bounds of a decimal string may be in a schema that knows no format.
            return value if view.is_valid(value) else self._mend(view, value, path)
        if view.is_decimal and "number" in view.named_types:
            return self._decimal(view, value, path)
        return self._plain_number(view, value, path)

    def _decimal(self, view: SchemaView, value: Any, path: Path) -> Decimal:
        exact = Decimal(repr(value) if type(value) is float else value)
        if not fits_decimal_limits(exact):
            self.problems.append(report.past_decimal_limits(path))
        elif keyword := broken_bound(exact, bounds_of(view.parts)):
            code = report.CODES.get(keyword, "constraint_failed")
            self.problems.append(report.unexpected(view, code, path))
        return exact

    def _plain_number(self, view: SchemaView, value: Any, path: Path) -> Any:
        if type(value) is int:
            return value
        if "number" in view.types:
            return float(value) if self.rules.round_floats else number_of(str(value))
        # Only a whole number with a point is left, where the view takes integers.
        if type_name(value) == "integer" or view.values is not None:
            return int(value)
        self.problems.append(report.inexact_integer(path))
        return value

    def _mend(self, view: SchemaView, value: Any, path: Path) -> Any:
        """Repair an invalid value, or record what is wrong with it."""
        rereadable = type(value) is str and (
            self.rules.reread_strings
            or (self.rules.drop_nulls and is_portable_decimal(view, value))
        )
        if (
            rereadable
            and len(self.repairs) < MAX_REPAIRS
            and (reading := reread(view, value))
        ):
            kind, value = reading
            self.repairs.append(Repair(pointer(path), kind))
            if self.rules.restore:
                value = self.rules.restore(view, value)
            return self._visit(view, value, path, valid=False)
        if problem := report.out_of_place(view, value, path):
            self.problems.append(problem)
            return value
        known = len(self.problems)
        value = self._descend(view, value, path, valid=False)
        if len(self.problems) == known and not view.is_valid(value):
            self.problems.append(report.unexplained(view, path))
        return value

    def _descend(self, view: SchemaView, value: Any, path: Path, valid: bool) -> Any:
        if len(path) >= MAX_DEPTH and isinstance(value, CONTAINERS):
            raise too_deep()
        if view.forks:
            self.branched = True
            choose = self._choose_branch if view.is_union else self._follow_conditions
            return choose(view, value, path, valid)
        known = len(self.problems)
        if type(value) is dict:
            value = self._visit_object(view, value, path, valid)
        elif type(value) is list:
            value = self._visit_array(view, value, path, valid)
        if not valid and view.has_constraints:
            self.problems[known:known] = report.broken_constraints(view, value, path)
        return value

    def _visit_array(
        self, view: SchemaView, items: list[Any], path: Path, valid: bool
    ) -> list[Any]:
        prefix, rest = view.prefix, view.items
        settled = frozenset() if prefix else rest.normal_types
        if valid and settled.issuperset(map(type, items)):
            return items
        normal = items.copy()
        for index, item in enumerate(items):
            if type(item) in settled and (valid or rest.is_valid(item)):
                continue
            child = prefix[index] if index < len(prefix) else rest
            normal[index] = self._visit(child, item, (*path, index), valid)
            if len(self.problems) >= MAX_PROBLEMS:
                break
        return normal

    def _visit_object(
        self, view: SchemaView, members: dict[str, Any], path: Path, valid: bool
    ) -> dict[str, Any]:
        known = len(self.problems)
        normal = members.copy()
        properties, strangers = view.properties, []
        for key, member in members.items():
            child = properties.get(key) or self._undeclared(view, key, valid)
            if child is None:
                strangers.append(key)
            elif valid or child.is_valid(member):
                if (
                    type(member) not in child.normal_types
                    and len(self.problems) < MAX_PROBLEMS
                ):
                    normal[key] = self._visit(child, member, (*path, key), True)
            elif member is None and self._stands_for_absent(view, key):
                del normal[key]
                self.repairs.append(Repair(pointer((*path, key)), "null_as_absent"))
            elif len(self.problems) < MAX_PROBLEMS:
                normal[key] = self._mend(child, member, (*path, key))
        if not valid:
            needed = view.required
            if view.dependencies:
                needed = needed | {b: None for a, b in view.dependencies if a in normal}
            for key in needed:
                if key not in normal:
                    self.problems.append(report.missing(properties[key], key, path))
        if strangers:
            # They go first, as a misspelt key explains a missing one, but leave room.
            room = max(1, MAX_PROBLEMS - len(self.problems))
            self.problems[known:known] = [
                report.unknown(view, key, members, path) for key in strangers[:room]
            ]
        return normal

    @staticmethod
    def _undeclared(view: SchemaView, key: str, valid: bool) -> SchemaView | None:
        """The view of a key that has no name in the schema; None if it is unknown."""
        if view.patterns and view.knows(key):
            return view.child(key)
        if valid and not view.closed_by_default:
            return view.child(key)
        return view.others if view.others.types else None

    def _stands_for_absent(self, view: SchemaView, key: str) -> bool:
        optional = key in view.properties and key not in view.required
        return optional and self.rules.drop_nulls

    # Choices

    def _follow_conditions(
        self, view: SchemaView, value: Any, path: Path, valid: bool
    ) -> Any:
        if valid:
            return self._visit(view.given(value), value, path, valid)
        tested = value
        if self.rules.drop_nulls:
            # The tests must see the value as it will be after repairs.
            tested = self._attempts([view.unconditional], value, path)[0].value
        if unmatched := report.unmatched_unions(view, tested, path):
            self.problems += unmatched
            return value
        return self._adopt(self._attempts([view.given(tested)], value, path)[0])

    def _choose_branch(
        self, view: SchemaView, value: Any, path: Path, valid: bool
    ) -> Any:
        kind = type_name(value)
        candidates = [b for b in view.branches if kind in b.types]
        if len(candidates) == 1:
            return self._visit(candidates[0], value, path, valid)
        if kind == "object" and (tag := view.tag):
            optional = any(tag.key not in branch.required for branch in candidates)
            if value.get(tag.key) is not None or not optional:
                return self._follow_tag(tag, value, path, valid)
        return self._try_branches(view, candidates, value, path)

    def _follow_tag(self, tag: Tag, value: Any, path: Path, valid: bool) -> Any:
        if tag.key not in value:
            self.problems.append(report.missing(tag.view, tag.key, path))
            return value
        reading = Walk(self.rules).over(tag.view, value[tag.key], (*path, tag.key))
        branch = tag.branches.get(identity(reading.value))
        if branch is None:
            self.problems += reading.problems or [report.unexplained(tag.view, path)]
            return value
        return self._visit(branch, value, path, valid)

    def _try_branches(
        self, view: SchemaView, candidates: list[SchemaView], value: Any, path: Path
    ) -> Any:
        """For a union in which neither type nor tag says which branch was meant."""
        as_sent = view.branches_met(value)
        if len(as_sent) > 1 and view.forks[0].keyword == "oneOf":
            self.problems.append(report.ambiguous(view, path))
            return value
        tried = self._attempts(as_sent, value, path)
        for attempt in tried:
            if not attempt.problems:
                return self._adopt(attempt)
        attempts = self._attempts(candidates, value, path)
        readings = {compact(a.value): a for a in attempts if not a.problems}
        if len(readings) == 1:
            return self._adopt(*readings.values())
        singly = tried[:-1] or tried  # the last of several is all of them together
        self.problems += _shared_problems(view, singly or attempts, path)
        return value

    def _attempts(
        self, views: Iterable[SchemaView], value: Any, path: Path
    ) -> list[Walk]:
        """Walk the value under each view, keeping the outcomes apart from ours."""
        memory = {} if self.attempts is None else self.attempts
        walks = []
        for view in views:
            seen, walk = memory.get((view, path), (None, None))
            if walk is None or (seen is not value and compact(seen) != compact(value)):
                walk = Walk(self.rules)
                walk.attempts = memory
                memory[view, path] = value, walk.over(view, value, path)
                walk.attempts = None
            walks.append(walk)
        return walks

    def _adopt(self, attempt: Walk) -> Any:
        self.problems += attempt.problems
        self.repairs += attempt.repairs
        return attempt.value


def _shared_problems(
    view: SchemaView, attempts: list[Walk], path: Path
) -> list[Problem]:
    """What is wrong under every branch, and the choice itself if more is wrong."""

    def gist(problem: Problem) -> tuple[str, ...]:
        about_a_key = problem.code in ("unknown_argument", "missing_argument")
        return problem.path, problem.code, "" if about_a_key else problem.hint

    gists = [{*map(gist, attempt.problems)} for attempt in attempts] or [set()]
    common = set.intersection(*gists)
    shared = [p for a in attempts[:1] for p in a.problems if gist(p) in common]
    if shared and common in gists:
        return shared
    return [*shared, report.unexpected(view, "no_matching_variant", path)]
