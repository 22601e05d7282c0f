"""Exact arithmetic for checks. A float stands for its shortest decimal form.

Values are compared as decimals, which are quick to make, and computed as fractions,
which keep Python's `%` and `//`. Either compares exactly with the other and with an
integer. What is no number passes through, since an untyped value can be anything.
"""

import datetime
import decimal
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ..core.jsontext import UnreadableError
from .values import to_data

#: The most digits in a denominator. A sum of many quotients would grow without end.
MAX_DIGITS = 40_000
_MAX_BITS = MAX_DIGITS * 10 // 3
_UNROUNDED = decimal.Context(
    prec=MAX_DIGITS,
    Emax=MAX_DIGITS,
    Emin=-MAX_DIGITS,
    traps=[decimal.Inexact, decimal.Subnormal],
)
_MICROSECOND = datetime.timedelta(microseconds=1)
#: In the order of the parameters of `datetime.timedelta`.
_UNITS = (
    "days",
    "seconds",
    "microseconds",
    "milliseconds",
    "minutes",
    "hours",
    "weeks",
)

#: These read a check's constants. Here no variable of a check can hide their names.
day = datetime.date.fromisoformat
moment = datetime.datetime.fromisoformat
literal = Decimal
#: Objects are compared by their members.
data = to_data


def comparable(value: Any) -> Any:
    """The value with a decimal for each float in it."""
    if isinstance(value, float):
        return Decimal(repr(value))
    if isinstance(value, list | tuple | set):
        return type(value)(map(comparable, value))
    if isinstance(value, dict):
        return {key: comparable(member) for key, member in value.items()}
    return map(comparable, value) if isinstance(value, Iterator) else value


def number(value: Any) -> Any:
    """An operand of arithmetic. An integer stays one."""
    return _fraction(value) if isinstance(value, float | Decimal) else value


def total(values: Iterable[Any]) -> Any:
    whole, decimals, numerators = 0, Decimal(), dict[int, int]()
    try:
        for value in values:
            if isinstance(value, int):
                whole += value
            elif isinstance(value, float | Decimal):
                decimals = _UNROUNDED.add(decimals, Decimal(str(value)))
            else:
                numerator, denominator = value.as_integer_ratio()
                numerators[denominator] = numerators.get(denominator, 0) + numerator
    except decimal.DecimalException:
        raise _too_fine() from None
    if not (decimals or numerators):
        return whole
    return whole + Fraction(decimals) + _sum_in_halves([*numerators.items()])


def divide(dividend: Any, divisor: Any) -> Any:
    if isinstance(divisor, datetime.timedelta):
        return seconds(dividend) / seconds(divisor)
    if isinstance(dividend, datetime.timedelta):
        return timedelta(seconds=divide(seconds(dividend), divisor))
    return Fraction(number(dividend), number(divisor))


def scale(span: datetime.timedelta, factor: Any) -> datetime.timedelta:
    return timedelta(seconds=seconds(span) * number(factor))


def seconds(span: datetime.timedelta) -> Fraction:
    return Fraction(span // _MICROSECOND, 1_000_000)


def timedelta(*in_order: Any, **named: Any) -> datetime.timedelta:
    """Rounded once, to the microsecond that a timedelta can hold."""
    amounts = [*zip(_UNITS, in_order, strict=False), *named.items()]
    microseconds = sum(
        number(amount) * (datetime.timedelta(**{unit: 1}) // _MICROSECOND)
        for unit, amount in amounts
    )
    return datetime.timedelta(microseconds=round(microseconds))


# Typed, since a float can equal a decimal other than the one that it stands for.
@lru_cache(maxsize=4096, typed=True)
def _fraction(value: float | Decimal) -> Fraction:
    try:
        return Fraction(_UNROUNDED.create_decimal(str(value)))
    except decimal.DecimalException:
        raise _too_fine() from None


def _sum_in_halves(terms: list[tuple[int, int]]) -> Fraction:
    """Of (denominator, numerator) pairs. In halves, few of the additions are large."""
    if len(terms) < 2:
        return Fraction(*terms[0][::-1]) if terms else Fraction()
    middle = len(terms) // 2
    both = _sum_in_halves(terms[:middle]) + _sum_in_halves(terms[middle:])
    if both.denominator.bit_length() > _MAX_BITS:
        raise _too_fine()
    return both


def _too_fine() -> UnreadableError:
    hint = f"Send fewer or rounder numbers: checking these takes over {MAX_DIGITS:,} digits."
    return UnreadableError("too_large", hint)
