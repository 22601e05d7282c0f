"""The JSON types, as a schema tells them apart."""

from decimal import Decimal

from .keywords import CONSTRAINTS

#: "number" stands for the numbers that are not integers.
ALL_TYPES = frozenset(CONSTRAINTS)
EXACT_FLOAT_LIMIT = 2.0**53


_TYPE_NAMES: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "number",
    Decimal: "number",
    bool: "boolean",
    dict: "object",
    list: "array",
    type(None): "null",
}


def type_name(value: object) -> str:
    if type(value) is float and value.is_integer() and abs(value) < EXACT_FLOAT_LIMIT:
        return "integer"
    if type(value) is Decimal and value == value.to_integral_value():
        return "integer" if value.copy_abs() < int(EXACT_FLOAT_LIMIT) else "number"
    return _TYPE_NAMES[type(value)]
