"""The Python values that a handler may return, and what stands for each in JSON."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike, fspath
from typing import Any, ClassVar, Protocol, TypeAlias
from uuid import UUID

import msgspec

from ..core.jsontext import json_equivalent
from .values import Model, members_of


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    def model_dump(self) -> Any: ...


#: What the handler of a tool without an `output_schema` returns. None is not among them.
Returnable: TypeAlias = (
    str | int | float | Decimal | Enum | UUID | PathLike[str] | date | time | timedelta
    | Mapping[Any, Any] | Sequence[Any] | AbstractSet[Any]
    | msgspec.Struct | _Dataclass | _PydanticModel
)  # fmt: skip


def result_equivalent(value: Any) -> Any:
    """Like `json_equivalent`, for the wider range of types that a result may hold."""
    match value:
        case Model():
            return members_of(value)
        case msgspec.Struct():
            named = zip(
                value.__struct_encode_fields__,
                msgspec.structs.astuple(value),
                strict=True,
            )
            return {key: member for key, member in named if member is not msgspec.UNSET}
        case Mapping():
            return dict(value)
        case AbstractSet():
            # In a fixed order, so that the same result is the same text.
            is_sortable = {*map(type, value)} <= {int, float, Decimal}
            return sorted(value, key=None if is_sortable else str)
        case PathLike():
            return fspath(value)
        case timedelta():
            return _duration(value)
    if hasattr(type(value), "model_dump"):
        as_json = value.model_dump(mode="json", by_alias=True)
        return _with_numbers(as_json, value.model_dump(by_alias=True))
    return json_equivalent(value)


def _duration(span: timedelta) -> str:
    """ISO 8601, with no unit skipped, as the format `duration` demands."""
    if span < timedelta():
        return "-" + _duration(-span)
    minutes, seconds = divmod(span.seconds, 60)
    hours, minutes = divmod(minutes, 60)
    fraction = f".{span.microseconds:06}".rstrip("0").rstrip(".")
    clock = f"{hours}H{minutes}M{seconds}{fraction}S"
    clock = clock.removeprefix("0H").removeprefix("0M") if not hours else clock
    if not (seconds or fraction):
        clock = clock.removesuffix("0S")
        clock = clock if minutes else clock.removesuffix("0M")
    days = f"{span.days}D" if span.days else ""
    return f"P{days}T{clock}" if clock else f"P{days or '0D'}"


def _with_numbers(as_json: Any, as_python: Any) -> Any:
    """pydantic's JSON has text for a `Decimal` and null for NaN, which change the value."""
    match as_json, as_python:
        case dict(), dict() if len(as_json) == len(as_python):
            members = map(_with_numbers, as_json.values(), as_python.values())
            return dict(zip(as_json, members, strict=True))
        case list(), list() | tuple() if len(as_json) == len(as_python):
            return [*map(_with_numbers, as_json, as_python)]
        case (str(), Decimal() | timedelta()) | (None, float()):
            return as_python
    return as_json
