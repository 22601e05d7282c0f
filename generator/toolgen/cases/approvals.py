"""The cases that pin which calls need approval: both sides of each threshold of a rule."""

import ast
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any, TypeAlias

from toolgen.cases.trial import Trial
from toolgen.contracts.load import Spec
from toolgen.runtime.core.jsontext import compact, identity, number_of
from toolgen.runtime.core.paths import Path, pointer
from toolgen.runtime.core.wording import clip
from toolgen.sources.documents import Reporter

_Case: TypeAlias = dict[str, Any]

#: How far from a threshold to look, nearest first. The schema refuses what is too fine.
_DISTANCES = [Decimal(text) for text in ("0.01", "1", "5", "10", "100", "1000")]
#: A longer text or list is not worth storing as a case.
_LONGEST = 200
_MAX_TRIES = 5000


def approval_cases(spec: Spec, cases: list[_Case], report: Reporter) -> list[_Case]:
    """`cases` are the tool's others, whose valid calls are the ones to vary."""
    trial, when = Trial(spec), spec.contract.approval_check
    pinned = [*_stated(spec, trial, report)]
    if spec.contract.approval is None:
        return pinned
    accepted = (case for case in cases if case.keys().isdisjoint({"rejects", "repeat"}))
    calls = [case.get("normalized", case["arguments"]) for case in accepted]
    if when:
        pinned += _thresholds(calls, _constants(when), trial)
    for call in calls if when else calls[:1]:
        if trial.needs_approval(call) not in _sides(pinned):
            pinned.append(_case("a call", call, trial))
    for side in {True, False} - _sides(pinned) if when else ():
        report.add(
            spec.at("approval", "when"),
            "untested-clause",
            f"no test case was found that {_needs(side)}",
            f"Add an entry to `examples` with `needs_approval: {compact(side)}`.",
            "info",
        )
    return pinned


def _stated(spec: Spec, trial: Trial, report: Reporter) -> Iterator[_Case]:
    for index, (arguments, _, expected, _) in enumerate(spec.examples):
        if expected is None:
            continue
        origin = spec.at("examples", index, "needs_approval")
        if trial.verdict(arguments) == "rejected":
            message = "the example breaks the schema, so nobody is asked about it"
            report.add(origin, "bad-example", message, "Remove `needs_approval`.")
        elif trial.needs_approval(arguments) != expected:
            message = f"the example {_needs(not expected)}, but says otherwise"
            hint = "Change the arguments, `needs_approval` or `approval`."
            report.add(origin, "bad-example", message, hint)
        else:
            yield _case(f"example {index + 1}", arguments, trial)


def _thresholds(calls: list[Any], constants: list[Any], trial: Trial) -> list[_Case]:
    """For each place and constant, the nearest values that the rule treats differently."""
    found: dict[tuple[Path, int], list[_Case]] = {}
    spots = (
        (call, path, held, number, constant)
        for call in calls
        for path, held in _places(call, ())
        for number, constant in enumerate(constants)
    )
    for call, path, held, number, constant in islice(spots, _MAX_TRIES):
        if (path, number) in found:
            continue
        near = []
        for values in _around(constant, held):
            varied = ((value, _with(call, path, value)) for value in values)
            valid = (pair for pair in varied if trial.verdict(pair[1]) == "valid")
            for value, changed in islice(valid, 1):
                name = f"{pointer(path)} as {clip(compact(value), 40)}"
                near.append(_case(name, changed, trial))
        if len(_sides(near)) == 2:
            found[path, number] = near
    distinct = {identity(c["arguments"]): c for near in found.values() for c in near}
    return [*distinct.values()]


def _constants(check: str) -> list[Any]:
    found: list[Any] = []
    for node in ast.walk(ast.parse(f"(\n{check}\n)", mode="eval")):
        match node:
            case ast.Call(ast.Name("date" | "datetime"), [year, month, day, *_]):
                found.append(
                    "{:0>4}-{:0>2}-{:0>2}".format(*map(ast.unparse, (year, month, day)))
                )
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                found.append(-number)
            case ast.Constant(int() | float() | str() as constant):
                found.append(constant)
    return [*dict.fromkeys(found)]


def _places(held: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if path:
        yield path, held
    if isinstance(held, dict):
        for key, member in held.items():
            yield from _places(member, (*path, key))
    elif isinstance(held, list) and held:
        yield from _places(held[0], (*path, 0))


def _around(constant: Any, held: Any) -> list[list[Any]]:
    """What to put in place of `held`: candidates below the constant, at it, and above it."""
    if isinstance(constant, str):
        return _around_text(constant, held) if isinstance(held, str) else []
    if held is None or isinstance(held, bool | dict):
        return []
    at = Decimal(str(+constant))
    sides = [[at - d for d in _DISTANCES], [at], [at + d for d in _DISTANCES]]
    return [[v for n in side for v in _of_size(n, held)] for side in sides]


def _of_size(size: Decimal, held: Any) -> Iterator[Any]:
    """Values like `held` that have this amount, or else this length."""
    if not isinstance(held, str | list):
        yield int(size) if size == int(size) else number_of(str(size))
        return
    if isinstance(held, str) and held.lstrip("-").replace(".", "", 1).isdigit():
        yield str(size)
    if size == int(size) and 0 <= size <= _LONGEST:
        yield ((held or "a") * int(size))[: int(size)]


def _around_text(constant: str, held: str) -> list[list[str]]:
    try:
        days = [date.fromisoformat(constant[:10]) + timedelta(n) for n in (-1, 0, 1)]
    except (ValueError, OverflowError):
        return [[constant], [held]]
    return [[f"{day}{constant[10:]}", f"{day}{held[10:]}"] for day in days]


def _with(held: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    changed = held.copy()
    changed[path[0]] = _with(held[path[0]], path[1:], value)
    return changed


def _case(subject: str, call: Any, trial: Trial) -> _Case:
    side = trial.needs_approval(call)
    name = f"{subject} {_needs(side)}"
    return {"name": name, "arguments": call, "needs_approval": side}


def _sides(cases: list[_Case]) -> set[bool]:
    return {case["needs_approval"] for case in cases}


def _needs(side: bool) -> str:
    return "needs approval" if side else "needs no approval"
