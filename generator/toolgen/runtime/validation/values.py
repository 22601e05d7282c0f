"""Between normalized JSON and the generated classes."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import cache, partial
from types import UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    TypeAlias,
    Union,
    get_args,
    get_origin,
)
from uuid import UUID

import msgspec
from msgspec.structs import asdict

from ..core.jsontext import (
    data_and_text,
    identity,
    json_equivalent,
    portable,
    write_natively,
)
from ..schema.decimals import as_string

EXTRAS = "additional_properties"

#: A `Decimal` that JSON holds as a string.
DecimalString: TypeAlias = Annotated[Decimal, "string"]

_Builder: TypeAlias = Callable[[Any], Any]

#: The syntax is already checked. `fromisoformat` cuts digits below a microsecond.
_FROM_STRING: dict[object, _Builder] = {
    date: date.fromisoformat,
    datetime: lambda text: datetime.fromisoformat(text.upper()),
    UUID: UUID,
    DecimalString: Decimal,
}
#: A number with more zeros than this keeps its exponent.
_MAX_WRITTEN_ZEROS = 30


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """The base of every generated class.

    JSON has no cycles, so the garbage collector is spared from tracking instances.
    """

    #: Attributes whose default of None is a JSON null. Elsewhere it means absent.
    __null_defaults__: ClassVar[tuple[str, ...]] = ()
    #: The wire names, by attribute, that msgspec cannot hold.
    __wire_names__: ClassVar[tuple[tuple[str, str], ...]] = ()


def fits_msgspec(key: str) -> bool:
    """Whether msgspec takes `key` as a field's wire name."""
    return key != EXTRAS and not any(c in '"\\' or c < " " for c in key)


def to_json(value: object) -> Any:
    """Plain JSON data: wire names, defaults in, absent fields left out."""
    return data_and_text(value, _members, portable)[0]


def to_json_text(value: object) -> bytes:
    """Each number is a number here, with all its digits."""
    return data_and_text(value, _members, _written_out)[1]


def natively_to_json_text(value: object) -> bytes:
    """Quicker, for a validated value whose schema has no `format: decimal`."""
    if write_natively is None:
        return to_json_text(value)
    return write_natively(value, fallback=members_of)


def to_data(value: object) -> Any:
    """Like `to_json`, but each `Decimal` stays one, even if JSON holds it as a string."""
    return data_and_text(value, _unquoted_members)[0]


def _written_out(number: Decimal) -> Decimal | msgspec.Raw:
    """0.00000001, where `str` gives 1E-8."""
    is_short = abs(number.adjusted()) <= _MAX_WRITTEN_ZEROS
    return msgspec.Raw(format(number, "f")) if is_short else number


def _members(model: object) -> Any:
    return members_of(model) if isinstance(model, Model) else json_equivalent(model)


def _unquoted_members(model: object) -> Any:
    if isinstance(model, Model):
        return members_of(model, quoted=False)
    return json_equivalent(model)


def members_of(model: Model, *, quoted: bool = True) -> dict[str, Any]:
    members: dict[str, Any] = {}
    if (optional := _optional_fields_if_plain(type(model))) is not None:
        members = asdict(model)
        for attribute, absent in optional:
            if members[attribute] is absent:
                del members[attribute]
        return members
    for attribute, key, absent, quote in _layout(type(model)):
        value = getattr(model, attribute)
        if quote and quoted:
            value = quote(value)
        if key is None:
            members |= {k: v for k, v in value.items() if k not in members}
        elif value is not absent:
            members[key] = value
    return members


class _Field(NamedTuple):
    attribute: str
    #: None for the extras.
    wire_name: str | None
    when_absent: object
    quote: _Builder | None


@cache
def _layout(cls: type[Model]) -> list[_Field]:
    layout = []
    for field in msgspec.structs.fields(cls):
        key = dict(cls.__wire_names__).get(field.name, field.encode_name)
        optional = field.default is None and field.name not in cls.__null_defaults__
        absent = None if optional else msgspec.UNSET
        wire_name = None if field.name == EXTRAS else key
        layout.append(_Field(field.name, wire_name, absent, quoter(field.type)))
    return layout


@cache
def _optional_fields_if_plain(cls: type[Model]) -> list[tuple[str, object]] | None:
    """None if a field is renamed or quoted. Otherwise msgspec can list the members."""
    layout = _layout(cls)
    if any(field.wire_name != field.attribute or field.quote for field in layout):
        return None
    required = {field.name for field in msgspec.structs.fields(cls) if field.required}
    return [(f.attribute, f.when_absent) for f in layout if f.attribute not in required]


def quoter(annotation: Any) -> _Builder | None:
    """What writes each `DecimalString` as a string. A class sees to its own."""
    by_type: dict[type, _Builder] = {}
    members = _members_of_union(annotation)
    for member in members:
        origin = get_origin(member)
        if origin in (list, dict) and (inner := quoter(get_args(member)[-1])):
            by_type[origin] = _each(origin, inner)
    if DecimalString in members:
        by_type[Decimal] = as_string
    return _by_type(by_type)


def _members_of_union(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (Union, UnionType)
    return get_args(annotation) if is_union else (annotation,)


def builder(annotation: Any) -> _Builder:
    """What turns normalized JSON into a value of the annotated type.

    msgspec cannot do this for readable tags, extra keys or unions of classes.
    """
    return _conversion(annotation) or (lambda value: value)


def _conversion(annotation: Any) -> _Builder | None:
    """None where the JSON value already is of the annotated type."""
    by_type: dict[type, _Builder] = {}
    classes = []
    members = _members_of_union(annotation)
    for member in members:
        origin = get_origin(member)
        if origin in (list, dict):
            if inner := _conversion(get_args(member)[-1]):
                by_type[origin] = _each(origin, inner)
        elif isinstance(member, type) and issubclass(member, Model):
            classes.append(member)
        elif member in _FROM_STRING:
            by_type[str] = _FROM_STRING[member]
    # A union that takes a decimal both ways says only `Decimal`.
    if Decimal in members and not any(map(_takes_strings, members)):
        by_type.setdefault(str, Decimal)
    if classes:
        by_type[dict] = _instance_of(classes)
    return _by_type(by_type)


def _takes_strings(member: Any) -> bool:
    listed = get_args(member) if get_origin(member) is Literal else ()
    return member is str or str in map(type, listed)


def _by_type(by_type: dict[type, _Builder]) -> _Builder | None:
    if not by_type:
        return None
    return lambda value: (
        by_type[type(value)](value) if type(value) in by_type else value
    )


def _each(container: type, convert: _Builder) -> _Builder:
    if container is list:
        return lambda items: [convert(item) for item in items]
    return lambda members: {key: convert(value) for key, value in members.items()}


def _instance_of(classes: list[type[Model]]) -> _Builder:
    if len(classes) == 1:
        return lambda members: _constructor(classes[0])(members)
    constants = [_constants(cls) for cls in classes]
    for key in constants[0]:
        owners = [
            (identity(value), cls)
            for cls, listed in zip(classes, constants, strict=True)
            for value in listed.get(key, ())
        ]
        by_tag = dict(owners)
        if len(by_tag) == len(owners) and all(key in listed for listed in constants):
            return partial(_tagged, key, by_tag)
    raise TypeError(f"no field tells {classes} apart")


def _tagged(key: str, by_tag: dict[str, type[Model]], members: dict[str, Any]) -> Any:
    return _constructor(by_tag[identity(members[key])])(members)


def _constants(cls: type[Model]) -> dict[str, tuple[object, ...]]:
    return {
        key: get_args(field.type)
        for (_, key, *_), field in zip(
            _layout(cls), msgspec.structs.fields(cls), strict=True
        )
        if key is not None and get_origin(field.type) is Literal
    }


@cache
def _constructor(cls: type[Model]) -> _Builder:
    plan = {
        key: (field.name, _conversion(field.type))
        for (_, key, *_), field in zip(
            _layout(cls), msgspec.structs.fields(cls), strict=True
        )
    }

    def construct(members: dict[str, Any]) -> Model:
        fields, extras = {}, {}
        for key, value in members.items():
            if key in plan:
                name, convert = plan[key]
                fields[name] = convert(value) if convert else value
            else:
                extras[key] = value
        if extras:
            name, convert = plan[None]
            fields[name] = convert(extras) if convert else extras
        return cls(**fields)

    return construct
