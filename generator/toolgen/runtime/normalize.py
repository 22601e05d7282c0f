"""From parsed JSON to normalized JSON: closing, repairs, problems and defaults."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from . import problems as report
from .jsontext import (
    CONTAINERS,
    MAX_DEPTH,
    Path,
    compact,
    encode,
    fresh_copy,
    identity,
    parse,
    pointer,
    too_deep,
)
from .jsontypes import type_name
from .rejection import MAX_PROBLEMS, Problem, Repair
from .repairs import reread
from .sites import Site, Tag

#: Turns a provider's spelling of a value back into the contract's.
Restore: TypeAlias = Callable[[Site, Any], Any]


class Rules(NamedTuple):
    """Which changes a walk may make."""

    reread_strings: bool = False
    drop_nulls: bool = False
    fill_defaults: bool = False
    restore: Restore | None = None


def argument_rules(repair: bool) -> Rules:
    """Nulls are dropped even with `repair` off, since providers cause them."""
    return Rules(reread_strings=repair, drop_nulls=True)


#: Past this many repairs in one call, strings are taken as sent. It bounds the time.
MAX_REPAIRS = 200_000

AS_SENT = Rules()
_FILLING = Rules(fill_defaults=True)


def normalize(site: Site, value: Any, rules: Rules = AS_SENT) -> Walk:
    """Check `value` and give its normal form, unless the walk has problems.

    Raises `UnreadableError` if repairs or defaults take the value past the limits.
    """
    walk = Walk(rules).over(site, value)
    if walk.problems:
        return walk
    if repairs := walk.repairs:
        # A repair can change which branch applies, so the result is judged afresh.
        walk = Walk(AS_SENT).over(site, parse(encode(walk.value)))
    unfilled = site.schema.has_defaults
    while unfilled and not walk.problems:
        walk = Walk(_FILLING).over(site, walk.value)
        # So can a default.
        unfilled = walk.filled and (walk.branched or not site.is_valid(walk.value))
    walk.repairs = repairs
    return walk


def normalize_arguments(site: Site, value: Any, repair: bool) -> Walk:
    return normalize(site, value, argument_rules(repair))


class Walk:
    """One pass over a value. It builds a new value and never changes the old one."""

    __slots__ = (
        "attempts",
        "branched",
        "filled",
        "problems",
        "repairs",
        "rules",
        "value",
    )

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.value: Any = None
        self.problems: list[Problem] = []
        self.repairs: list[Repair] = []
        self.filled = self.branched = False
        # Without this memory, nested unions would take exponential time.
        self.attempts: dict[tuple[Site, Path], tuple[Any, Walk]] | None = None

    def over(self, site: Site, value: Any, path: Path = ()) -> Walk:
        self.value = self._visit(site, value, path, valid=False)
        return self

    def _visit(self, site: Site, value: Any, path: Path, valid: bool) -> Any:
        """`valid` says that the value is already known to satisfy the site."""
        if not (valid or site.is_valid(value)):
            return self._mend(site, value, path)
        if type(value) in site.normal_types:
            return value
        if isinstance(value, CONTAINERS):
            return self._descend(site, value, path, valid=True)
        # Only a whole float is left, where the site takes integers.
        if type_name(value) == "integer" or site.values is not None:
            return int(value)
        self.problems.append(report.inexact_integer(path))
        return value

    def _mend(self, site: Site, value: Any, path: Path) -> Any:
        """Repair an invalid value, or record what is wrong with it."""
        rereadable = type(value) is str and self.rules.reread_strings
        if (
            rereadable
            and len(self.repairs) < MAX_REPAIRS
            and (reading := reread(site, value))
        ):
            kind, value = reading
            self.repairs.append(Repair(pointer(path), kind))
            if self.rules.restore:
                value = self.rules.restore(site, value)
            return self._visit(site, value, path, valid=False)
        if problem := report.out_of_place(site, value, path):
            self.problems.append(problem)
            return value
        known = len(self.problems)
        value = self._descend(site, value, path, valid=False)
        if len(self.problems) == known and not site.is_valid(value):
            self.problems.append(report.unexplained(site, path))
        return value

    def _descend(self, site: Site, value: Any, path: Path, valid: bool) -> Any:
        if len(path) >= MAX_DEPTH and isinstance(value, CONTAINERS):
            raise too_deep()
        if site.forks:
            self.branched = True
            choose = self._choose_branch if site.is_union else self._follow_conditions
            return choose(site, value, path, valid)
        known = len(self.problems)
        if type(value) is dict:
            value = self._visit_object(site, value, path, valid)
        elif type(value) is list:
            value = self._visit_array(site, value, path, valid)
        if not valid and site.has_constraints:
            self.problems[known:known] = report.broken_constraints(site, value, path)
        return value

    def _visit_array(
        self, site: Site, items: list[Any], path: Path, valid: bool
    ) -> list[Any]:
        prefix, rest = site.prefix, site.items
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
        self, site: Site, members: dict[str, Any], path: Path, valid: bool
    ) -> dict[str, Any]:
        known = len(self.problems)
        normal = members.copy()
        properties, strangers = site.properties, []
        for key, member in members.items():
            child = properties.get(key) or self._undeclared(site, key, valid)
            if child is None:
                strangers.append(key)
            elif valid or child.is_valid(member):
                if (
                    type(member) not in child.normal_types
                    and len(self.problems) < MAX_PROBLEMS
                ):
                    normal[key] = self._visit(child, member, (*path, key), True)
            elif member is None and self._stands_for_absent(site, key):
                del normal[key]
                self.repairs.append(Repair(pointer((*path, key)), "null_as_absent"))
            elif len(self.problems) < MAX_PROBLEMS:
                normal[key] = self._mend(child, member, (*path, key))
        if not valid:
            needed = site.required
            if site.dependencies:
                needed = needed | {b: None for a, b in site.dependencies if a in normal}
            for key in needed:
                if key not in normal:
                    self.problems.append(report.missing(properties[key], key, path))
        if strangers:
            # They go first, as a misspelt key explains a missing one, but leave room.
            room = max(1, MAX_PROBLEMS - len(self.problems))
            self.problems[known:known] = [
                report.unknown(site, key, members, path) for key in strangers[:room]
            ]
        if self.rules.fill_defaults:
            for key, default in site.defaults.items():
                if key not in normal:
                    self.filled = True
                    child, default = site.properties[key], fresh_copy(default)
                    normal[key] = self._visit(child, default, (*path, key), False)
        return normal

    @staticmethod
    def _undeclared(site: Site, key: str, valid: bool) -> Site | None:
        """The site of a key that has no name in the schema; None if it is unknown."""
        if site.patterns and site.knows(key):
            return site.child(key)
        if valid and not site.closed_by_default:
            return site.child(key)
        return site.others if site.others.types else None

    def _stands_for_absent(self, site: Site, key: str) -> bool:
        optional = key in site.properties and key not in site.required
        return optional and self.rules.drop_nulls

    # Choices

    def _follow_conditions(
        self, site: Site, value: Any, path: Path, valid: bool
    ) -> Any:
        if valid:
            return self._visit(site.given(value), value, path, valid)
        tested = value
        if self.rules.drop_nulls:
            # The tests must see the value as it will be after repairs.
            tested = self._attempts([site.unconditional], value, path)[0].value
        if unmatched := report.unmatched_unions(site, tested, path):
            self.problems += unmatched
            return value
        return self._adopt(self._attempts([site.given(tested)], value, path)[0])

    def _choose_branch(self, site: Site, value: Any, path: Path, valid: bool) -> Any:
        kind = type_name(value)
        candidates = [b for b in site.branches if kind in b.types]
        if len(candidates) == 1:
            return self._visit(candidates[0], value, path, valid)
        if kind == "object" and (tag := site.tag):
            optional = any(tag.key not in branch.required for branch in candidates)
            if value.get(tag.key) is not None or not optional:
                return self._follow_tag(tag, value, path, valid)
        return self._try_branches(site, candidates, value, path)

    def _follow_tag(self, tag: Tag, value: Any, path: Path, valid: bool) -> Any:
        if tag.key not in value:
            self.problems.append(report.missing(tag.site, tag.key, path))
            return value
        reading = Walk(self.rules).over(tag.site, value[tag.key], (*path, tag.key))
        branch = tag.branches.get(identity(reading.value))
        if branch is None:
            self.problems += reading.problems or [report.unexplained(tag.site, path)]
            return value
        return self._visit(branch, value, path, valid)

    def _try_branches(
        self, site: Site, candidates: list[Site], value: Any, path: Path
    ) -> Any:
        """For a union in which neither type nor tag says which branch was meant."""
        fork = site.forks[0]
        matched = [
            index
            for index, option in enumerate(site.options(fork))
            if option.is_valid(value)
        ]
        if len(matched) > 1 and fork.keyword == "oneOf":
            self.problems.append(report.ambiguous(site, path))
            return value
        as_sent = [site.branches[index] for index in matched]
        if len(matched) > 1:
            as_sent.append(site.narrowed(fork, *(fork.options[i] for i in matched)))
        tried = self._attempts(as_sent, value, path)
        for attempt in tried:
            if not attempt.problems:
                return self._adopt(attempt)
        attempts = self._attempts(candidates, value, path)
        readings = {compact(a.value): a for a in attempts if not a.problems}
        if len(readings) == 1:
            return self._adopt(*readings.values())
        self.problems += _shared_problems(site, tried[: len(matched)] or attempts, path)
        return value

    def _attempts(self, sites: Iterable[Site], value: Any, path: Path) -> list[Walk]:
        """Walk the value under each site, keeping the outcomes apart from ours."""
        memory = {} if self.attempts is None else self.attempts
        walks = []
        for site in sites:
            seen, walk = memory.get((site, path), (None, None))
            if walk is None or (seen is not value and compact(seen) != compact(value)):
                walk = Walk(self.rules)
                walk.attempts = memory
                memory[site, path] = value, walk.over(site, value, path)
                walk.attempts = None
            walks.append(walk)
        return walks

    def _adopt(self, attempt: Walk) -> Any:
        self.problems += attempt.problems
        self.repairs += attempt.repairs
        self.filled |= attempt.filled
        return attempt.value


def _shared_problems(site: Site, attempts: list[Walk], path: Path) -> list[Problem]:
    """What is wrong under every branch, and the choice itself if more is wrong."""

    def gist(problem: Problem) -> tuple[str, ...]:
        about_a_key = problem.code in ("unknown_argument", "missing_argument")
        return problem.path, problem.code, "" if about_a_key else problem.hint

    gists = [{*map(gist, attempt.problems)} for attempt in attempts] or [set()]
    common = set.intersection(*gists)
    shared = [p for a in attempts[:1] for p in a.problems if gist(p) in common]
    if shared and common in gists:
        return shared
    return [*shared, report.unexpected(site, "no_matching_variant", path)]
