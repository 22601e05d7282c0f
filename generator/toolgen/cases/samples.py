"""Small valid values for a view, found without randomness."""

import math
from collections import defaultdict
from collections.abc import Iterator
from decimal import Context, Decimal
from fractions import Fraction
from itertools import count, islice
from typing import Any, TypeAlias

from toolgen.cases.patterns import matching_strings
from toolgen.runtime.core.jsontext import MAX_DIGITS, identity, number_of
from toolgen.runtime.schema.decimals import as_string
from toolgen.runtime.schema.encodings import encoding_named
from toolgen.runtime.schema.phrases import FORMAT_EXAMPLES, kinds_of
from toolgen.runtime.schema.view import SchemaView

#: Values are built literally up to this many characters or items.
MAX_SIZE = 5000
_MAX_NODES = 4 * MAX_SIZE
_TRIES = 24
_divide = Context(MAX_DIGITS).divide

Number: TypeAlias = int | float | Decimal


class Sampler:
    def __init__(self) -> None:
        self._first: dict[SchemaView, list[Any]] = {}
        self._shown: dict[int, list[Any]] = defaultdict(list)
        self._sizes: dict[int, tuple[Any, int]] = {}
        self._unsure: list[SchemaView] = []

    def learn(self, view: SchemaView, value: Any) -> None:
        """Remember the parts of an example, which may fit where no made-up value does."""
        for part in view.parts:
            self._shown[id(part)].append(value)
        if view.forks:
            self.learn(view.given(value), value)
            return
        if isinstance(value, dict):
            for key, member in value.items():
                self.learn(view.child(key), member)
        elif isinstance(value, list):
            for index, item in enumerate(value[:_TRIES]):
                self.learn(view.item(index), item)

    def first(self, view: SchemaView) -> list[Any]:
        """One valid value in a list, or an empty list if none was found."""
        if view not in self._first:
            outermost = not self._unsure
            self._first[view] = []  # ends a recursion that has no way out
            self._unsure.append(view)
            self._first[view] = [*islice(self.valid(view), 1)]
            if outermost:
                # These may have failed only because an outer view was unfinished.
                for inner in self._unsure[1:]:
                    if not self._first[inner]:
                        del self._first[inner]
                self._unsure.clear()
        return self._first[view]

    def valid(self, view: SchemaView, kind: str | None = None) -> Iterator[Any]:
        candidates = islice(self._candidates(view, kind), _TRIES * 4)
        return (
            v for v in candidates if self._size(v) <= _MAX_NODES and view.is_valid(v)
        )

    def _size(self, value: Any) -> int:
        """Samples share their parts, so one can stand for far more than it stores."""
        if not isinstance(value, dict | list):
            return 1
        if id(value) not in self._sizes:
            members = value.values() if isinstance(value, dict) else value
            self._sizes[id(value)] = value, 1 + sum(map(self._size, members))
        return self._sizes[id(value)][1]

    def shown(self, view: SchemaView) -> list[Any]:
        return [
            value for part in view.parts for value in self._shown.get(id(part), ())
        ][:_TRIES]

    def _candidates(self, view: SchemaView, kind: str | None) -> Iterator[Any]:
        if view.values is not None:
            yield from sorted(view.values, key=lambda value: value is None)
            return
        for branch in view.branches if view.is_union else ():
            if branch.types and kind in (None, *branch.types):
                yield from islice(self._candidates(branch, kind), _TRIES // 4)
        for each in [] if view.is_union else [kind] if kind else kinds_of(view):
            yield from islice(self._of_kind(view, each), _TRIES)
        yield from self.shown(view)
        yield from view.first("examples", ())
        yield from view.all("default")

    def _of_kind(self, view: SchemaView, kind: str) -> Iterator[Any]:
        if kind == "string":
            yield from strings(view)
        elif kind in ("integer", "number"):
            yield from numbers(view)
        elif kind == "array":
            least = int(max(view.all("minItems"), default=0))
            for length in dict.fromkeys((least, max(least, 1), least + 2)):
                yield from self.arrays(view, length)
        elif kind == "object":
            yield from self.objects(
                view, int(max(view.all("minProperties"), default=0))
            )
        else:
            yield from (True, False) if kind == "boolean" else (None,)

    def arrays(self, view: SchemaView, length: int) -> Iterator[list[Any]]:
        if length > MAX_SIZE:
            return
        views = [view.item(index) for index in range(length)]
        if True in view.all("uniqueItems"):
            distinct = {
                identity(v): v
                for v in islice(self._distinct(view.items), 4 * length + 4)
            }
            items = [*distinct.values()][:length]
        else:
            if view.has("contains"):
                views = [
                    view.schema.view([*s.heads, *view.all("contains")]) for s in views
                ]
            items = [value for each in views for value in self.first(each)]
        if len(items) == length and self._size(items) <= _MAX_NODES:
            yield items

    def _distinct(self, view: SchemaView) -> Iterator[Any]:
        if view.values is not None:
            yield from view.values
            return
        for value in self.first(view):
            yield from filter(
                view.is_valid, islice(self._variations(view, value), 2 * MAX_SIZE)
            )

    def _variations(self, view: SchemaView, value: Any) -> Iterator[Any]:
        yield value
        if isinstance(value, str):
            yield from (value[: -len(str(n))] + str(n) for n in count(1))
        elif isinstance(value, dict) and value:
            key = next(iter(value))
            yield from (
                {**value, key: other} for other in self._distinct(view.child(key))
            )
        elif isinstance(value, int | float):
            yield from (value + n for n in count(1))
        elif isinstance(value, Decimal):
            yield from (plain_number(view, Fraction(value) + n) for n in count(1))

    def objects(self, view: SchemaView, size: int = 0) -> Iterator[dict[str, Any]]:
        """An object with the required keys, then optional and other keys up to `size`."""
        members = {
            key: found[0]
            for key in view.required
            if (found := self.first(view.child(key)))
        }
        if len(members) < len(view.required) or size > MAX_SIZE:
            return
        made_up = [
            text for pattern in view.patterns for text in matching_strings(pattern)
        ]
        for names in view.all("propertyNames"):
            made_up += islice(self._distinct(view.schema.view([names, _STRING])), size)
        for key in (
            [*view.properties, *made_up, *(f"key{n}" for n in range(size))]
            if size
            else ()
        ):
            if len(members) < size and (found := self.first(view.child(key))):
                members.setdefault(key, found[0])
        for fork in view.forks:
            for option in view.options(fork)[:1] if fork.is_union else ():
                if not any(o.is_valid(members) for o in view.options(fork)):
                    members = self._with_required(option, view, members)
        yield self.completed(view, members)
        # A condition that does not suit these values may suit others.
        for key, child in view.properties.items() if view.forks or view.settled else ():
            for value in (child.values or self.first(child))[:_TRIES]:
                yield self.completed(view, members | {key: value}, key)

    def completed(
        self, view: SchemaView, members: dict[str, Any], kept: str | None = None
    ) -> dict[str, Any]:
        """`members`, with the keys that they call for and without those they rule out."""
        while view.forks:
            view = view.given(members)
            members = self._with_required(view, view, members)
            if not (view.forks or view.others.types):
                members = {
                    k: v for k, v in members.items() if k == kept or view.knows(k)
                }
        for key, other in view.dependencies:
            for value in self.first(view.child(other)) if key in members else ():
                members = {other: value} | members
        return members

    def _with_required(
        self, asking: SchemaView, view: SchemaView, members: dict[str, Any]
    ) -> dict[str, Any]:
        lacking = (key for key in asking.required if key not in members)
        held = {
            k: view.schema.view([*view.child(k).heads, *asking.child(k).heads])
            for k in lacking
        }
        return members | {
            key: found[0] for key, child in held.items() if (found := self.first(child))
        }


_STRING = {"type": "string"}


def strings(view: SchemaView, length: int | None = None) -> Iterator[str]:
    """Strings that may fit the view's pattern and format, of `length` if it is given."""
    least = int(max(view.all("minLength"), default=0))
    if (least if length is None else length) > MAX_SIZE:
        return
    if view.is_decimal and length is None:
        yield FORMAT_EXAMPLES["decimal"]
        yield from map(as_string, numbers(view))
    elif view.is_decimal and length:
        yield "1" * length
    for name in [] if view.is_decimal else view.all("format"):
        example = FORMAT_EXAMPLES[name]
        wanted = max(least, len(example)) if length is None else length
        yield example if wanted == len(example) else _resized(example, wanted)
    for encoding in filter(None, map(encoding_named, view.all("contentEncoding"))):
        if length is None:
            yield encoding.example
            # Each of the encodings takes a multiple of 8 of these, and some take fewer.
            yield from ("A" * size for size in range(least, least + 8))
        else:
            yield "A" * length
    for pattern in view.all("pattern"):
        yield from matching_strings(
            pattern, length if length is not None else least or None
        )
    if length is None:
        most = int(min(view.all("maxLength"), default=4))
        yield "text"[:most].ljust(least, "a")
        yield "a" * least
    else:
        yield "a" * length


def _resized(example: str, length: int) -> str:
    """Addresses and URIs stay valid when a name inside them grows or shrinks."""
    spare = length - len(example.replace("example", ""))
    name = ("a" * 50 + ".") * (spare // 51) + "a" * (spare % 51)
    return example.replace("example", name[:-1] + "a")


def numbers(view: SchemaView) -> Iterator[Number]:
    lows = [*view.all("minimum"), *view.all("exclusiveMinimum")]
    highs = [*view.all("maximum"), *view.all("exclusiveMaximum")]
    yield 1
    for bound in [*lows, *highs, 0]:
        yield from around(view, bound, 0)
        yield from around(view, bound, 1)
        yield from around(view, bound, -1)
    if lows and highs:
        yield plain_number(
            view, (Fraction(str(max(lows))) + Fraction(str(min(highs)))) / 2
        )


def around(view: SchemaView, bound: Number, direction: int) -> Iterator[Number]:
    """The numbers of the view's type that lie next to `bound` on one side, or on it."""
    exact = Fraction(str(bound))
    if not direction:
        yield plain_number(view, exact)
        return
    steps = [Fraction(str(step)) for step in view.all("multipleOf")]
    steps += [Fraction(1, 1000)] if "number" in view.types or view.is_decimal else []
    for step in [*steps, Fraction(1)]:
        index = (
            math.floor(exact / step) + 1
            if direction > 0
            else math.ceil(exact / step) - 1
        )
        yield plain_number(view, index * step)


def plain_number(view: SchemaView, number: Fraction) -> Number:
    if view.is_decimal and number.denominator > 1:
        return number_of(str(_divide(number.numerator, number.denominator)))
    return (
        int(number) if number.denominator == 1 or abs(number) > 2**53 else float(number)
    )
