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
            return _struct_members(value)
        case Mapping():
            return dict(value)
        case AbstractSet():
            # In a fixed order, so that the same result is the same text.
            return sorted(value, key=None if _are_numbers(value) else str)
        case [*items] if not isinstance(value, memoryview):  # never text or bytes
            return items
        case PathLike():
            return fspath(value)
        case timedelta():
            return _duration(value)
    if hasattr(type(value), "model_dump"):
        return _dumped(value)
    return json_equivalent(value)


def _are_numbers(values: AbstractSet[Any]) -> bool:
    return {*map(type, values)} <= {int, float, Decimal}


def _struct_members(struct: msgspec.Struct) -> dict[str, Any]:
    config = struct.__struct_config__
    tag = {config.tag_field: config.tag} if config.tag_field else {}
    named = zip(
        struct.__struct_encode_fields__, msgspec.structs.astuple(struct), strict=True
    )
    return tag | {key: member for key, member in named if member is not msgspec.UNSET}


def _dumped(model: Any) -> Any:
    as_python = model.model_dump(by_alias=True)
    try:
        return _with_numbers(model.model_dump(mode="json", by_alias=True), as_python)
    except ValueError:
        # The member that has no form in JSON may yet be dropped. If not, it is named.
        return as_python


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
        case list(), [*_] if len(as_json) == len(as_python):
            return [*map(_with_numbers, as_json, as_python)]
        case list(), AbstractSet():
            return as_python if _are_numbers(as_python) else sorted(as_json, key=str)
        case None, float():
            return as_python
        # Any other text for these two is from a serializer of the model's own.
        case str(), Decimal() if as_json == str(as_python):
            return as_python
        case str(), timedelta() if as_json.startswith(("P", "-P")):
            return as_python
    return as_json
