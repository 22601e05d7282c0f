"""Finding the nearest valid calls that an approval rule treats differently.

First come the values around each constant of the rule. Where none of those decides, as in
`args.cents / 100 > 50`, the threshold is searched for.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from itertools import cycle, islice
from typing import Any, NamedTuple

from toolgen.cases.samples import Sampler
from toolgen.cases.trial import Trial
from toolgen.checks.compile import parse_check
from toolgen.runtime.core.jsontext import number_of
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.decimals import decimal_in
from toolgen.runtime.schema.view import SchemaView

#: How many steps from a threshold to look, nearest first.
_DISTANCES = (1, 5, 10, 100, 1000)
#: A longer text or list is not worth storing as a case.
_MOST_CHARACTERS, _MOST_ITEMS = 10_000, 200
#: How many steps from a value a search looks, either way.
_REACH = 2**40
_MAX_TRIES = 5000
_MAX_SEARCHES = 50


class Variant(NamedTuple):
    """A call in which `value` has been put at `path`."""

    path: Path
    value: Any
    call: Any


class _Spot(NamedTuple):
    """One value of a valid call."""

    call: Any
    path: Path
    held: Any
    view: SchemaView

    def holding(self, value: Any) -> Variant:
        return Variant(self.path, value, _with(self.call, self.path, value))

    @property
    def amount(self) -> Decimal | None:
        if isinstance(self.held, str):
            return decimal_in(self.held) if self.view.may_be_decimal else None
        is_a_number = type(self.held) in (int, float, Decimal)
        return Decimal(str(self.held)) if is_a_number else None

    @property
    def step(self) -> Decimal:
        """From one amount or length to the next."""
        is_whole = self.amount is None or self.view.types <= {"integer", "null"}
        return Decimal(str(self.view.first("multipleOf", 1 if is_whole else 0.01)))

    def written(self, amount: Decimal) -> Any:
        if isinstance(self.held, str):
            return format(amount, "f")
        return int(amount) if amount == int(amount) else number_of(str(amount))


def thresholds(
    rule: str, root: SchemaView, calls: list[Any], trial: Trial
) -> list[Variant]:
    """`calls` are the valid ones to vary."""
    spots = _spots(rule, root, calls)
    # A rule about a list's items needs a list that has one.
    for spot in [spot for spot in spots if spot.held == []]:
        filled = _first_valid(spot, [[*_of_size(Decimal(1), spot)]], trial)
        spots += _spots(rule, root, [each.call for each in filled])
    found: dict[tuple[Path, object], list[Variant]] = {}
    constants = _constants(rule)
    pairs = ((spot, constant) for spot in spots for constant in constants)
    for spot, constant in islice(pairs, _MAX_TRIES):
        if (spot.path, constant) not in found:
            near = [*_first_valid(spot, _around(constant, spot), trial)]
            if len({trial.needs_approval(each.call) for each in near}) == 2:
                found[spot.path, constant] = near
    unpinned = (s for s in spots if all(s.path != path for path, _ in found))
    for spot in islice(filter(_can_be_searched, unpinned), _MAX_SEARCHES):
        if near := _search(spot, trial):
            found[spot.path, None] = near
    return [each for near in found.values() for each in near]


def _spots(rule: str, root: SchemaView, calls: list[Any]) -> list[_Spot]:
    return [
        _Spot(call, path, held, reduce(SchemaView.member, map(str, path), root))
        for call in calls
        for path, held in _places(call, ())
        if _may_be_read(path, rule)
    ]


def _may_be_read(path: Path, rule: str) -> bool:
    """Whether the rule has the argument's name, as it is sent or as Python spells it."""
    key, text = (re.sub(r"[\W_]", "", str(part)).casefold() for part in (path[0], rule))
    return key in text


def _first_valid(
    spot: _Spot, sides: list[list[Any]], trial: Trial
) -> Iterator[Variant]:
    for values in sides:
        variants = map(spot.holding, values)
        yield from islice((v for v in variants if trial.verdict(v.call) == "valid"), 1)


def _can_be_searched(spot: _Spot) -> bool:
    return isinstance(spot.held, bool) or _moved(spot, 1) is not None


def _search(spot: _Spot, trial: Trial) -> list[Variant]:
    """Two neighbouring values that the rule treats differently, if there are any."""
    usual = trial.needs_approval(spot.call)

    def side(steps: int) -> bool | None:
        value = _moved(spot, steps)
        call = spot.holding(value).call
        is_valid = value is not None and trial.verdict(call) == "valid"
        return trial.needs_approval(call) if is_valid else None

    for sign in (1, -1):
        last = _last_where(lambda steps: side(steps) is usual, sign * _REACH)
        if side(last + sign) is (not usual):
            return [spot.holding(_moved(spot, steps)) for steps in (last, last + sign)]
    return []


def _last_where(holds: Callable[[int], bool], end: int) -> int:
    """Going from 0, where it holds, towards `end`."""
    last = end if holds(end) else 0
    while abs(end - last) > 1:
        middle = (last + end) // 2
        last, end = (middle, end) if holds(middle) else (last, middle)
    return last


def _moved(spot: _Spot, steps: int) -> Any:
    """The value that is so many steps or days away. None if there is none."""
    held = spot.held
    if isinstance(held, bool):
        return {0: held, 1: not held}.get(steps)
    if spot.amount is not None:
        return spot.written(spot.amount + steps * spot.step)
    if isinstance(held, str):
        with suppress(ValueError, OverflowError):
            return f"{date.fromisoformat(held[:10]) + timedelta(steps)}{held[10:]}"
    return None


def _constants(check: str) -> list[Any]:
    found: list[Any] = []
    for node in ast.walk(parse_check(check)):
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


def _around(constant: Any, spot: _Spot) -> list[list[Any]]:
    """What to put at the spot: candidates below the constant, at it, and above it."""
    held, step = spot.held, spot.step
    if isinstance(constant, str):
        return _around_text(constant, held) if isinstance(held, str) else []
    if held is None or isinstance(held, bool | dict):
        return []
    at = Decimal(str(+constant))
    below, above = ([at + sign * d * step for d in _DISTANCES] for sign in (-1, 1))
    return [
        [v for n in side for v in _of_size(n, spot)] for side in (below, [at], above)
    ]


def _of_size(size: Decimal, spot: _Spot) -> Iterator[Any]:
    """Values like the spot's that have this amount, or else this length."""
    held, is_a_length = spot.held, size == int(size) and size >= 0
    if spot.amount is not None:
        yield spot.written(size)
    elif is_a_length and isinstance(held, str) and size <= _MOST_CHARACTERS:
        yield "".join(islice(cycle(held or "a"), int(size)))
    elif is_a_length and isinstance(held, list) and size <= _MOST_ITEMS:
        yield from [[*islice(cycle(held), int(size))]] if held else []
        yield from Sampler().arrays(spot.view, int(size))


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
