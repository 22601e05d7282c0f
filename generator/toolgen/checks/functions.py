"""The operators, functions and methods that a check may use, and what each gives."""

import ast
from collections.abc import Sequence

from toolgen.checks.kinds import (
    BOOL,
    FRACTIONAL,
    INT,
    NUMBERS,
    STR,
    CheckError,
    in_words,
    kinds,
    may_be_missing,
    may_be_ordered,
    scalar,
    union,
)
from toolgen.schema.shapes import ANY, Shape

FLOAT, TIMEDELTA = scalar("float"), scalar("timedelta")
_COUNTABLE = NUMBERS | {"bool"}
_AGGREGATES = ("len", "min", "max", "sum", "all", "any")
FUNCTIONS = (*_AGGREGATES, "abs", "sorted", "set", "timedelta")
TIMEDELTA_UNITS = ("weeks", "days", "hours", "minutes", "seconds", "milliseconds")

_DATE_PARTS = dict.fromkeys(("year", "month", "day"), INT)
ATTRIBUTES: dict[str, dict[str, Shape]] = {
    "date": _DATE_PARTS,
    "datetime": _DATE_PARTS | dict.fromkeys(("hour", "minute", "second"), INT),
    "timedelta": {"days": INT},
}

#: Each method's result, and the least and most arguments that it takes.
METHODS: dict[str, dict[str, tuple[Shape, int, int]]] = {
    "str": {
        **dict.fromkeys(("lower", "upper", "casefold"), (STR, 0, 0)),
        **dict.fromkeys(("strip", "lstrip", "rstrip"), (STR, 0, 1)),
        **dict.fromkeys(("startswith", "endswith"), (BOOL, 1, 1)),
        **dict.fromkeys(("isalnum", "isalpha", "isascii", "isdigit"), (BOOL, 0, 0)),
        **dict.fromkeys(("islower", "isupper", "isspace"), (BOOL, 0, 0)),
        "count": (INT, 1, 1),
        "split": (Shape(items=STR), 0, 1),
    },
    "date": {"weekday": (INT, 0, 0)},
    "datetime": {"weekday": (INT, 0, 0), "date": (scalar("date"), 0, 0)},
    "timedelta": {"total_seconds": (FLOAT, 0, 0)},
}

_NOT_NUMERIC: dict[tuple[str, type[ast.operator], str], str] = {
    ("str", ast.Add, "str"): "str",
    ("timedelta", ast.Add, "timedelta"): "timedelta",
    ("timedelta", ast.Sub, "timedelta"): "timedelta",
    ("timedelta", ast.Div, "timedelta"): "float",
    **{
        ("timedelta", op, n): "timedelta" for op in (ast.Mult, ast.Div) for n in NUMBERS
    },
    **{(n, ast.Mult, "timedelta"): "timedelta" for n in NUMBERS},
    **{(day, ast.Sub, day): "timedelta" for day in ("date", "datetime")},
    **{
        (d, op, "timedelta"): d
        for d in ("date", "datetime")
        for op in (ast.Add, ast.Sub)
    },
    **{("timedelta", ast.Add, day): day for day in ("date", "datetime")},
}
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod)


def arithmetic(left: Shape, operator: ast.operator, right: Shape) -> Shape | None:
    """None if the operator does not apply to every pair of their types."""
    if left.anything or right.anything:
        # An untyped operand may be a string, which `*` and `%` can blow up.
        return None if isinstance(operator, ast.Mult | ast.Mod) else ANY
    if left.items and right.items and kinds(left) == kinds(right):
        joined = isinstance(operator, ast.Sub if "set" in left.scalars else ast.Add)
        return union([left, right]) if joined else None
    results = []
    for one in kinds(left):
        for other in kinds(right):
            if {one, other} <= _COUNTABLE:
                whole = FRACTIONAL.isdisjoint((one, other)) and not isinstance(
                    operator, ast.Div
                )
                results.append("int" if whole else "float")
            elif result := _NOT_NUMERIC.get((one, type(operator), other)):
                results.append(result)
            else:
                return None
    return scalar(*results)


def element_of(shape: Shape) -> Shape:
    """What iterating over the shape gives."""
    if shape.anything:
        return ANY
    if not kinds(shape) <= {"list", "set", "dict", "str"}:
        raise CheckError(
            f"{in_words(shape)} has no items", "Use a list, a string or a map."
        )
    return union([shape.items, STR if kinds(shape) & {"dict", "str"} else None])


def call_result(function: str, arguments: Sequence[Shape]) -> Shape:
    if function in ("min", "max") and len(arguments) > 1:
        return union(arguments)
    if len(arguments) != 1:
        raise CheckError(f"`{function}` takes one argument here", "Pass exactly one.")
    if function == "abs":
        return _numeric(function, arguments[0])
    element = element_of(arguments[0])
    if function in ("min", "max", "sum", "sorted") and may_be_missing(element):
        hint = "Filter them: `x for x in ... if x is not None`."
        raise CheckError(f"the items given to `{function}` may be None", hint)
    if function == "sum":
        return (
            INT
            if kinds(element) == {"bool"}
            else union([_numeric(function, element), INT])
        )
    if function in ("min", "max", "sorted") and not may_be_ordered(element, element):
        raise CheckError(
            f"`{function}` cannot order {in_words(element)}",
            "Give it one field of each item.",
        )
    if function == "set" and kinds(element) & {"list", "dict", "object"}:
        raise CheckError(
            "a set cannot hold lists, maps or objects", "Make a set of one field."
        )
    return {
        "len": INT,
        "all": BOOL,
        "any": BOOL,
        "sorted": Shape(items=element),
        "set": Shape(frozenset({"set"}), items=element),
    }.get(function, element)


def _numeric(function: str, shape: Shape) -> Shape:
    if not kinds(shape) <= NUMBERS | ({"timedelta"} if function == "abs" else set()):
        raise CheckError(
            f"`{function}` cannot take {in_words(shape)}", "Give it numbers."
        )
    return shape if shape.anything else scalar(*kinds(shape))
