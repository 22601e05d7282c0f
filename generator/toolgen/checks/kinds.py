"""What the checker can tell about a shape."""

from collections.abc import Iterable
from dataclasses import replace

from toolgen.schema.shapes import ANY, Field, Presence, Shape

FRACTIONAL = frozenset({"float", "Decimal"})
NUMBERS = FRACTIONAL | {"int"}


class CheckError(Exception):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message, self.hint = message, hint


def scalar(*names: str) -> Shape:
    return Shape(frozenset(names))


BOOL, INT, STR, NONE = scalar("bool"), scalar("int"), scalar("str"), scalar("None")


def kinds(shape: Shape) -> frozenset[str]:
    """The names of the types in the union. "absent" is an unset field."""
    names = {*shape.scalars, *(type(literal).__name__ for literal in shape.literals)}
    names |= {"list"} if shape.items else set()
    names |= {"dict"} if shape.values else set()
    return frozenset(names | ({"object"} if shape.records else set()))


def in_words(shape: Shape) -> str:
    return "any value" if shape.anything else " or ".join(sorted(kinds(shape)))


def may_be_missing(shape: Shape) -> bool:
    return not shape.scalars.isdisjoint(("None", "absent"))


def present(shape: Shape) -> Shape:
    return replace(shape, scalars=shape.scalars - {"None", "absent"})


def union(shapes: Iterable[Shape | None]) -> Shape:
    members = [shape for shape in shapes if shape is not None]
    if any(shape.anything for shape in members):
        return ANY
    lists = [shape.items for shape in members if shape.items]
    dicts = [shape.values for shape in members if shape.values]
    return Shape(
        frozenset().union(*(shape.scalars for shape in members)),
        tuple(dict.fromkeys(value for shape in members for value in shape.literals)),
        union(lists) if lists else None,
        union(dicts) if dicts else None,
        tuple(dict.fromkeys(record for shape in members for record in shape.records)),
        quoted=any(shape.quoted for shape in members),
    )


def as_item(shape: Shape) -> Shape:
    """Put into a list, an absent field is a plain None."""
    if "absent" not in shape.scalars:
        return shape
    return replace(shape, scalars=shape.scalars - {"absent"} | {"None"})


def as_read(field: Field) -> Shape:
    """The field's shape, with what stands for its absence."""
    absent = {Presence.NONE_IF_ABSENT: NONE, Presence.UNSET_IF_ABSENT: scalar("absent")}
    if field.shape.anything and field.presence is Presence.UNSET_IF_ABSENT:
        return replace(ANY, scalars=frozenset({"absent"}))
    return union([field.shape, absent.get(field.presence)])


def may_equal(left: Shape, right: Shape) -> bool:
    if left.anything or right.anything:
        return True
    for one, other in ((left, right), (right, left)):
        for literal in one.literals:
            name = type(literal).__name__
            same = [value for value in other.literals if type(value) is type(literal)]
            if literal in same or _comparable({name}) & _comparable(other.scalars):
                return True
    open_left, open_right = (kinds(replace(s, literals=())) for s in (left, right))
    return bool(_comparable(open_left) & _comparable(open_right))


def _comparable(names: Iterable[str]) -> set[str]:
    return {"number" if n in NUMBERS else "None" if n == "absent" else n for n in names}


def may_be_ordered(left: Shape, right: Shape) -> bool:
    names = _comparable(kinds(left) | kinds(right))
    orderable = {"number", "str", "date", "datetime", "timedelta", "list", "set"}
    alike = ("set" in left.scalars) == ("set" in right.scalars)
    return alike and len(names - {"set"}) <= 1 and names <= orderable
