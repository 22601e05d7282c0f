"""Each kind of problem with a value, and the hint that says what to send instead."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.jsontext import PAST_DECIMAL_LIMITS, compact
from ..core.paths import Path, pointer
from ..core.rejection import Problem
from ..core.wording import LIST_BUDGET, name, names, nearest
from ..schema.decimals import decimal_in
from ..schema.jsontypes import type_name
from ..schema.keywords import Node
from ..schema.phrases import constraints_of, expectation, phrase
from ..schema.view import SchemaView
from .causes import causes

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
    "contentEncoding": "bad_format",
}


def unexpected(view: SchemaView, code: str, path: Path) -> Problem:
    return Problem(pointer(path), code, f"Send {expectation(view)}.")


def out_of_place(view: SchemaView, value: Any, path: Path) -> Problem | None:
    """The one problem with an invalid value whose members are not worth a look."""
    kind = type_name(value)
    if not view.types:
        return Problem(pointer(path), "constraint_failed", "Leave this out.")
    if view.values is not None and kind in view.named_types:
        return _not_listed(view, value, path)
    if kind in view.types:
        return None
    is_call = not path and view.types == {"object"}
    return unexpected(view, "not_an_object" if is_call else "wrong_type", path)


def _not_listed(view: SchemaView, value: Any, path: Path) -> Problem:
    hint = f"Send {expectation(view)}."
    if len(hint) > LIST_BUDGET and isinstance(value, str):  # the list was cut short
        strings = [option for option in view.values or () if isinstance(option, str)]
        if close := nearest(value, strings):
            hint = f"Did you mean {compact(close)}? {hint}"
    return Problem(pointer(path), "not_in_enum", hint)


def caused_by_defaults(problem: Problem) -> Problem:
    hint = f"{problem.hint} What is left out takes its default, and that counts too."
    return Problem(problem.path, problem.code, hint)


def inexact_integer(path: Path) -> Problem:
    hint = "Write the integer in full, with no fraction or exponent."
    return Problem(pointer(path), "wrong_type", hint)


def past_decimal_limits(path: Path) -> Problem:
    return Problem(pointer(path), "too_large", PAST_DECIMAL_LIMITS)


def missing(child: SchemaView, key: str, path: Path) -> Problem:
    hint = f"Add {name(key)}: {expectation(child)}."
    return Problem(pointer((*path, key)), "missing_argument", hint)


def unknown(view: SchemaView, key: str, sent: dict[str, Any], path: Path) -> Problem:
    known = [known for known, child in view.properties.items() if child.types]
    if close := nearest(key, [other for other in known if other not in sent]):
        hint = f"Did you mean {name(close)}? The keys here are {names(known)}."
    elif known:
        hint = f"Leave this key out. The keys here are {names(known)}."
    else:
        hint = "Leave this key out."
    if view.patterns:
        hint += f" A key may match {' or '.join(view.patterns)}."
    return Problem(pointer((*path, key)), "unknown_argument", hint)


def ambiguous(view: SchemaView, path: Path) -> Problem:
    hint = f"This fits several forms. Send exactly one: {expectation(view)}."
    return Problem(pointer(path), "no_matching_variant", hint)


def unmatched_unions(view: SchemaView, value: Any, path: Path) -> list[Problem]:
    """For a view with so many unions that each is judged by itself."""
    problems = []
    for fork in (fork for fork in view.forks if fork.is_union):
        options = view.options(fork)
        matches = sum(option.is_valid(value) for option in options)
        if not matches or (matches > 1 and fork.keyword == "oneOf"):
            amount = "exactly" if fork.keyword == "oneOf" else "at least"
            hint = f"Fit {amount} one of these: {'; '.join(map(expectation, options[:6]))}."
            problems.append(Problem(pointer(path), "no_matching_variant", hint))
    return problems


def unexplained(view: SchemaView, path: Path) -> Problem:
    """For a value that is invalid although each of its parts passes."""
    closers = [k for k in ("unevaluatedProperties", "unevaluatedItems") if view.has(k)]
    details = "".join(f", {phrase(k, view.first(k))}" for k in closers)
    details += "".join(f", satisfying {r}" for r in view.all("$ref") if r[0] != "#")
    hint = f"Send {expectation(view)}{details}."
    return Problem(pointer(path), "constraint_failed", hint)


def broken_constraints(view: SchemaView, value: Any, path: Path) -> list[Problem]:
    """The problems with the value as a whole, leaving its members aside."""
    problems = _broken_for_its_type(view, value, path)
    if view.is_decimal and type(value) is str:
        number = decimal_in(value)
        problems += [] if number is None else _broken_for_its_type(view, number, path)
    return problems


def _broken_for_its_type(view: SchemaView, value: Any, path: Path) -> list[Problem]:
    kind = type_name(value)
    checks = view.memo.get((broken_constraints, kind))
    if checks is None:
        checks = view.memo[broken_constraints, kind] = _checks(view, kind)
    if not checks:
        return []
    failed: dict[tuple[str, str], dict[str, None]] = {}
    for passes, keyword, demand, hint in checks:
        if not passes(value):
            why = failed.setdefault((CODES.get(keyword, "constraint_failed"), hint), {})
            why |= dict.fromkeys(causes(view, keyword, demand, value))
    return [
        Problem(pointer(path), code, " ".join([*why, hint]))
        for (code, hint), why in failed.items()
    ]


class _Check(NamedTuple):
    passes: Callable[[Any], bool]
    keyword: str
    demand: Any
    hint: str


def _checks(view: SchemaView, kind: str) -> list[_Check]:
    """One validator per keyword, since a full error report has no bound on its cost."""
    wanted = f"Send {expectation(view)}."
    checks: list[tuple[Node, str, str]] = []
    for keyword, value in constraints_of(view, kind):
        if keyword not in ("contains", "dependentRequired"):
            checks.append(({keyword: value}, keyword, wanted))
    for part in view.parts:
        if "contains" in part and kind == "array":
            keywords = ("contains", "minContains", "maxContains")
            together = {k: part[k] for k in keywords if k in part}
            hint = f"Send an array satisfying {compact(together)}."
            checks.append((together, "contains", hint))
        if "not" in part and kind in view.named_types:
            hint = f"Send a value {phrase('not', part['not'])}."
            checks.append(({"not": part["not"]}, "not", hint))
    return [
        _Check(view.schema.view([node]).is_valid, keyword, node[keyword], hint)
        for node, keyword, hint in checks
    ]
