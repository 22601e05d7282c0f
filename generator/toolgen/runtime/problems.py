"""Each kind of problem with a value, and the hint that says what to send instead."""

from collections.abc import Callable
from typing import Any

from .jsontext import Path, compact, pointer
from .jsontypes import type_name
from .keywords import Node
from .phrases import (
    LIST_BUDGET,
    constraints_of,
    expectation,
    name,
    names,
    nearest,
    phrase,
)
from .rejection import Problem
from .sites import Site

CODES = {
    "minimum": "out_of_range",
    "maximum": "out_of_range",
    "exclusiveMinimum": "out_of_range",
    "exclusiveMaximum": "out_of_range",
    "minLength": "wrong_length",
    "maxLength": "wrong_length",
    "minItems": "wrong_length",
    "maxItems": "wrong_length",
    "minProperties": "wrong_length",
    "maxProperties": "wrong_length",
    "pattern": "pattern_mismatch",
    "format": "bad_format",
}


def unexpected(site: Site, code: str, path: Path) -> Problem:
    return Problem(pointer(path), code, f"Send {expectation(site)}.")


def out_of_place(site: Site, value: Any, path: Path) -> Problem | None:
    """The one problem with an invalid value whose members are not worth a look."""
    kind = type_name(value)
    if not site.types:
        return Problem(pointer(path), "constraint_failed", "Leave this out.")
    if site.values is not None and kind in site.named_types:
        return _not_listed(site, value, path)
    if kind in site.types:
        return None
    is_call = not path and site.types == {"object"}
    return unexpected(site, "not_an_object" if is_call else "wrong_type", path)


def _not_listed(site: Site, value: Any, path: Path) -> Problem:
    hint = f"Send {expectation(site)}."
    if len(hint) > LIST_BUDGET and isinstance(value, str):  # the list was cut short
        strings = [option for option in site.values or () if isinstance(option, str)]
        if close := nearest(value, strings):
            hint = f"Did you mean {compact(close)}? {hint}"
    return Problem(pointer(path), "not_in_enum", hint)


def inexact_integer(path: Path) -> Problem:
    hint = "Write the integer in full, with no fraction or exponent."
    return Problem(pointer(path), "wrong_type", hint)


def missing(child: Site, key: str, path: Path) -> Problem:
    hint = f"Add {name(key)}: {expectation(child)}."
    return Problem(pointer((*path, key)), "missing_argument", hint)


def unknown(site: Site, key: str, sent: dict[str, Any], path: Path) -> Problem:
    known = [known for known, child in site.properties.items() if child.types]
    if close := nearest(key, [other for other in known if other not in sent]):
        hint = f"Did you mean {name(close)}? The keys here are {names(known)}."
    elif known:
        hint = f"Leave this key out. The keys here are {names(known)}."
    else:
        hint = "Leave this key out."
    if site.patterns:
        hint += f" A key may match {' or '.join(site.patterns)}."
    return Problem(pointer((*path, key)), "unknown_argument", hint)


def ambiguous(site: Site, path: Path) -> Problem:
    hint = f"This fits several forms. Send exactly one: {expectation(site)}."
    return Problem(pointer(path), "no_matching_variant", hint)


def unmatched_unions(site: Site, value: Any, path: Path) -> list[Problem]:
    """For a site with so many unions that each is judged by itself."""
    problems = []
    for fork in (fork for fork in site.forks if fork.is_union):
        options = site.options(fork)
        matches = sum(option.is_valid(value) for option in options)
        if not matches or (matches > 1 and fork.keyword == "oneOf"):
            amount = "exactly" if fork.keyword == "oneOf" else "at least"
            hint = f"Fit {amount} one of these: {'; '.join(map(expectation, options[:6]))}."
            problems.append(Problem(pointer(path), "no_matching_variant", hint))
    return problems


def unexplained(site: Site, path: Path) -> Problem:
    """For a value that is invalid although each of its parts passes."""
    closers = [k for k in ("unevaluatedProperties", "unevaluatedItems") if site.has(k)]
    details = "".join(f", {phrase(k, site.first(k))}" for k in closers)
    details += "".join(f", satisfying {r}" for r in site.all("$ref") if r[0] != "#")
    hint = f"Send {expectation(site)}{details}."
    return Problem(pointer(path), "constraint_failed", hint)


def broken_constraints(site: Site, value: Any, path: Path) -> list[Problem]:
    """The problems with the value as a whole, leaving its members aside."""
    kind = type_name(value)
    checks = site.memo.get((broken_constraints, kind))
    if checks is None:
        checks = site.memo[broken_constraints, kind] = _checks(site, kind)
    if not checks:
        return []
    failed = {(code, hint): None for passes, code, hint in checks if not passes(value)}
    return [Problem(pointer(path), code, hint) for code, hint in failed]


def _checks(site: Site, kind: str) -> list[tuple[Callable[[Any], bool], str, str]]:
    """One validator per keyword, since a full error report has no bound on its cost."""
    wanted = f"Send {expectation(site)}."
    checks: list[tuple[Node, str, str]] = []
    for keyword, value in constraints_of(site, kind):
        if keyword not in ("contains", "dependentRequired"):
            checks.append(({keyword: value}, keyword, wanted))
    for part in site.parts:
        if "contains" in part and kind == "array":
            keywords = ("contains", "minContains", "maxContains")
            together = {k: part[k] for k in keywords if k in part}
            hint = f"Send an array satisfying {compact(together)}."
            checks.append((together, "contains", hint))
        if "not" in part:
            hint = f"Send a value {phrase('not', part['not'])}."
            checks.append(({"not": part["not"]}, "not", hint))
    return [
        (
            site.schema.site([node]).is_valid,
            CODES.get(keyword, "constraint_failed"),
            hint,
        )
        for node, keyword, hint in checks
    ]
