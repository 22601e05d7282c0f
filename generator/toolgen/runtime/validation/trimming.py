"""A result as JSON data, without what its schema leaves no place for."""

from decimal import Decimal
from math import isfinite
from typing import Any, NamedTuple

from ..core.jsontext import MAX_DEPTH, UnreadableError, data_and_text, identity
from ..core.paths import Path, pointer
from ..core.wording import bounded, nearest
from ..schema.decimals import as_string
from ..schema.view import SchemaView
from .returned import result_equivalent

_ANY = "*"
_SCALARS = (str, int, float, bool, type(None), Decimal)


class UnwritableError(ValueError):
    """The message names the value's type and path, and never holds the value."""

    def __init__(self, value: object, path: Path, why: str) -> None:
        where = bounded(pointer(path)) or "/"
        super().__init__(f"the {type(value).__name__} at {where} {why}")


class Dropped(NamedTuple):
    #: With `*` for an index, or for a key of a map.
    path: str
    #: If not, it is an optional field that was None.
    is_undeclared: bool


class Trimmer:
    """One pass over what a handler returned. What it keeps is validated afterwards."""

    def __init__(self) -> None:
        self.dropped: dict[Dropped, None] = {}
        self._near_misses: dict[tuple[str, ...], bool] = {}

    def trim(
        self, view: SchemaView, value: Any, path: Path = (), field: Path = ()
    ) -> Any:
        """`field` is `path` with nothing in it that varies from result to result."""
        data = _outer_layer(value, path)
        if type(data) in _SCALARS:
            return _scalar(_as_wanted(view, data), path)
        if len(path) >= MAX_DEPTH:
            raise UnwritableError(value, path, f"is over {MAX_DEPTH} levels deep")
        if type(data) is dict:
            members = _with_text_keys(data, path)
            return self._object(_tagged_branch(view, members), members, path, field)
        prefix = [] if view.is_union else view.prefix
        rest = view.any_item if view.forks else view.items
        return [
            self.trim(
                prefix[index] if index < len(prefix) else rest,
                item,
                (*path, index),
                (*field, _ANY),
            )
            for index, item in enumerate(data)
        ]

    def _object(
        self, view: SchemaView, members: dict[str, Any], path: Path, field: Path
    ) -> dict[str, Any]:
        """Drops only what every branch would, so that dropping never chooses one."""
        branches, declared = view.alternatives("object"), view.declared_keys
        absent = [key for key in declared if key not in members]
        # No dropping can make a branch fit that lacks a required key.
        possible = [b for b in branches if all(key in members for key in b.required)]
        kept = {}
        for key, member in members.items():
            child, step = declared.get(key), key
            if child is None:
                holders = [b.child(key) for b in branches if _takes(b, key)]
                if holders:
                    child, step = view.schema.either(holders), _ANY
                elif branches and not self._is_near_miss(key, absent):
                    self.dropped[Dropped(pointer((*field, key)), True)] = None
                    continue
                else:
                    child = view.schema.view([])
            elif member is None and all(
                _can_omit(b, key) for b in possible or branches
            ):
                self.dropped[Dropped(pointer((*field, key)), False)] = None
                continue
            kept[key] = self.trim(child, member, (*path, key), (*field, step))
        return kept

    def _is_near_miss(self, key: str, absent: list[str]) -> bool:
        """Remembered, since every row of a list asks the same."""
        question = (key, *absent)
        if question not in self._near_misses:
            self._near_misses[question] = bool(nearest(key, absent, likeness=0.85))
        return self._near_misses[question]


def _outer_layer(value: Any, path: Path) -> Any:
    """A scalar, dict or list, whose members are still as they were returned."""
    data = value
    try:
        while type(data) not in (*_SCALARS, dict, list):
            data = result_equivalent(data)
    except (TypeError, ValueError) as error:
        raise UnwritableError(value, path, "has no form in JSON") from error
    return data


def _as_wanted(view: SchemaView, number: Any) -> Any:
    is_decimal = type(number) is Decimal and number.is_finite()
    if not (is_decimal or view.may_be_decimal):
        return number
    wanted = view.types & {"string", "number", "integer"}
    if wanted == {"string"}:
        return as_string(number)
    if not is_decimal:
        return number
    is_whole = number == number.to_integral_value()
    # Past the range of a float, writing out every digit could take for ever.
    is_integer = wanted == {"integer"} and is_whole and isfinite(number)
    return int(number) if is_integer else number


def _scalar(value: Any, path: Path) -> Any:
    try:
        return data_and_text(value)[0]
    except UnreadableError as error:
        raise UnwritableError(value, path, f"is not JSON ({error.hint})") from None


def _with_text_keys(members: dict[Any, Any], path: Path) -> dict[str, Any]:
    if all(type(key) is str for key in members):
        return members
    try:
        keys = data_and_text(dict.fromkeys(members), result_equivalent)[0]
    except UnreadableError:
        raise UnwritableError(members, path, "has keys that JSON cannot hold") from None
    return dict(zip(keys, members.values(), strict=True))


def _tagged_branch(view: SchemaView, members: dict[str, Any]) -> SchemaView:
    branches = view.alternatives("object")
    if len(branches) == 1:
        return branches[0]
    if (tag := view.tag) and tag.key in members:
        named = _outer_layer(members[tag.key], (tag.key,))
        if type(named) in _SCALARS and identity(named) in tag.branches:
            return _tagged_branch(tag.branches[identity(named)], members)
    return view


def _takes(branch: SchemaView, key: str) -> bool:
    """Whether a key that has no name in the schema may be allowed all the same."""
    return any(
        view.knows(key)
        or (view.others.types and (view is branch or view.speaks_of_others))
        for view in (branch, *branch.conditional)
    )


def _can_omit(branch: SchemaView, key: str) -> bool:
    child = branch.possible_properties.get(key)
    return not (child is None or "null" in child.types or key in branch.required)
