"""Small valid values for a site, found without randomness."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, islice
from typing import Any

from toolgen.cases.patterns import matching_strings
from toolgen.runtime.jsontext import identity
from toolgen.runtime.phrases import FORMAT_EXAMPLES, kinds_of
from toolgen.runtime.sites import Site

#: Values are built literally up to this many characters or items.
MAX_SIZE = 5000
_MAX_NODES = 4 * MAX_SIZE
_TRIES = 24


class Sampler:
    def __init__(self) -> None:
        self._first: dict[Site, list[Any]] = {}
        self._shown: dict[int, list[Any]] = defaultdict(list)
        self._sizes: dict[int, tuple[Any, int]] = {}
        self._unsure: list[Site] = []

    def learn(self, site: Site, value: Any) -> None:
        """Remember the parts of an example, which may fit where no made-up value does."""
        for part in site.parts:
            self._shown[id(part)].append(value)
        if site.forks:
            self.learn(site.given(value), value)
            return
        if isinstance(value, dict):
            for key, member in value.items():
                self.learn(site.child(key), member)
        elif isinstance(value, list):
            for index, item in enumerate(value[:_TRIES]):
                self.learn(item_site(site, index), item)

    def first(self, site: Site) -> list[Any]:
        """One valid value in a list, or an empty list if none was found."""
        if site not in self._first:
            outermost = not self._unsure
            self._first[site] = []  # ends a recursion that has no way out
            self._unsure.append(site)
            self._first[site] = [*islice(self.valid(site), 1)]
            if outermost:
                # These may have failed only because an outer site was unfinished.
                for inner in self._unsure[1:]:
                    if not self._first[inner]:
                        del self._first[inner]
                self._unsure.clear()
        return self._first[site]

    def valid(self, site: Site, kind: str | None = None) -> Iterator[Any]:
        candidates = islice(self._candidates(site, kind), _TRIES * 4)
        return (
            v for v in candidates if self._size(v) <= _MAX_NODES and site.is_valid(v)
        )

    def _size(self, value: Any) -> int:
        """Samples share their parts, so one can stand for far more than it stores."""
        if not isinstance(value, dict | list):
            return 1
        if id(value) not in self._sizes:
            members = value.values() if isinstance(value, dict) else value
            self._sizes[id(value)] = value, 1 + sum(map(self._size, members))
        return self._sizes[id(value)][1]

    def shown(self, site: Site) -> list[Any]:
        return [
            value for part in site.parts for value in self._shown.get(id(part), ())
        ][:_TRIES]

    def _candidates(self, site: Site, kind: str | None) -> Iterator[Any]:
        if site.values is not None:
            yield from sorted(site.values, key=lambda value: value is None)
            return
        for branch in site.branches if site.is_union else ():
            if branch.types and kind in (None, *branch.types):
                yield from islice(self._candidates(branch, kind), _TRIES // 4)
        for each in [] if site.is_union else [kind] if kind else kinds_of(site):
            yield from islice(self._of_kind(site, each), _TRIES)
        yield from self.shown(site)
        yield from site.first("examples", ())
        yield from site.all("default")

    def _of_kind(self, site: Site, kind: str) -> Iterator[Any]:
        if kind == "string":
            yield from strings(site)
        elif kind in ("integer", "number"):
            yield from numbers(site)
        elif kind == "array":
            least = int(max(site.all("minItems"), default=0))
            for length in dict.fromkeys((least, max(least, 1), least + 2)):
                yield from self.arrays(site, length)
        elif kind == "object":
            yield from self.objects(
                site, int(max(site.all("minProperties"), default=0))
            )
        else:
            yield from (True, False) if kind == "boolean" else (None,)

    def arrays(self, site: Site, length: int) -> Iterator[list[Any]]:
        if length > MAX_SIZE:
            return
        sites = [item_site(site, index) for index in range(length)]
        if True in site.all("uniqueItems"):
            distinct = {
                identity(v): v
                for v in islice(self._distinct(site.items), 4 * length + 4)
            }
            items = [*distinct.values()][:length]
        else:
            if site.has("contains"):
                sites = [
                    site.schema.site([*s.heads, *site.all("contains")]) for s in sites
                ]
            items = [value for each in sites for value in self.first(each)]
        if len(items) == length and self._size(items) <= _MAX_NODES:
            yield items

    def _distinct(self, site: Site) -> Iterator[Any]:
        if site.values is not None:
            yield from site.values
            return
        for value in self.first(site):
            yield from filter(
                site.is_valid, islice(self._variations(site, value), 2 * MAX_SIZE)
            )

    def _variations(self, site: Site, value: Any) -> Iterator[Any]:
        yield value
        if isinstance(value, str):
            yield from (value[: -len(str(n))] + str(n) for n in count(1))
        elif isinstance(value, dict) and value:
            key = next(iter(value))
            yield from (
                {**value, key: other} for other in self._distinct(site.child(key))
            )
        elif isinstance(value, int | float):
            yield from (value + n for n in count(1))

    def objects(self, site: Site, size: int = 0) -> Iterator[dict[str, Any]]:
        """An object with the required keys, then optional and other keys up to `size`."""
        members = {
            key: found[0]
            for key in site.required
            if (found := self.first(site.child(key)))
        }
        if len(members) < len(site.required) or size > MAX_SIZE:
            return
        made_up = [
            text for pattern in site.patterns for text in matching_strings(pattern)
        ]
        for names in site.all("propertyNames"):
            made_up += islice(self._distinct(site.schema.site([names, _STRING])), size)
        for key in (
            [*site.properties, *made_up, *(f"key{n}" for n in range(size))]
            if size
            else ()
        ):
            if len(members) < size and (found := self.first(site.child(key))):
                members.setdefault(key, found[0])
        for fork in site.forks:
            for option in site.options(fork)[:1] if fork.is_union else ():
                if not any(o.is_valid(members) for o in site.options(fork)):
                    members = self._with_required(option, site, members)
        yield self.completed(site, members)
        # A condition that does not suit these values may suit others.
        for key, child in site.properties.items() if site.forks or site.settled else ():
            for value in (child.values or self.first(child))[:_TRIES]:
                yield self.completed(site, members | {key: value}, key)

    def completed(
        self, site: Site, members: dict[str, Any], kept: str | None = None
    ) -> dict[str, Any]:
        """`members`, with the keys that they call for and without those they rule out."""
        while site.forks:
            site = site.given(members)
            members = self._with_required(site, site, members)
            if not (site.forks or site.others.types):
                members = {
                    k: v for k, v in members.items() if k == kept or site.knows(k)
                }
        for key, other in site.dependencies:
            for value in self.first(site.child(other)) if key in members else ():
                members = {other: value} | members
        return members

    def _with_required(
        self, asking: Site, site: Site, members: dict[str, Any]
    ) -> dict[str, Any]:
        lacking = (key for key in asking.required if key not in members)
        held = {
            k: site.schema.site([*site.child(k).heads, *asking.child(k).heads])
            for k in lacking
        }
        return members | {
            key: found[0] for key, child in held.items() if (found := self.first(child))
        }


_STRING = {"type": "string"}


def item_site(site: Site, index: int) -> Site:
    return site.prefix[index] if index < len(site.prefix) else site.items


def strings(site: Site, length: int | None = None) -> Iterator[str]:
    """Strings that may fit the site's pattern and format, of `length` if it is given."""
    least = int(max(site.all("minLength"), default=0))
    if (least if length is None else length) > MAX_SIZE:
        return
    for name in site.all("format"):
        example = FORMAT_EXAMPLES[name]
        wanted = max(least, len(example)) if length is None else length
        yield example if wanted == len(example) else _resized(example, wanted)
    for pattern in site.all("pattern"):
        yield from matching_strings(
            pattern, length if length is not None else least or None
        )
    if length is None:
        most = int(min(site.all("maxLength"), default=4))
        yield "text"[:most].ljust(least, "a")
        yield "a" * least
    else:
        yield "a" * length


def _resized(example: str, length: int) -> str:
    """Addresses and URIs stay valid when a name inside them grows or shrinks."""
    spare = length - len(example.replace("example", ""))
    name = ("a" * 50 + ".") * (spare // 51) + "a" * (spare % 51)
    return example.replace("example", name[:-1] + "a")


def numbers(site: Site) -> Iterator[int | float]:
    lows = [*site.all("minimum"), *site.all("exclusiveMinimum")]
    highs = [*site.all("maximum"), *site.all("exclusiveMaximum")]
    yield 1
    for bound in [*lows, *highs, 0]:
        yield from around(site, bound, 0)
        yield from around(site, bound, 1)
        yield from around(site, bound, -1)
    if lows and highs:
        yield _plain((Fraction(str(max(lows))) + Fraction(str(min(highs)))) / 2)


def around(site: Site, bound: float, direction: int) -> Iterator[int | float]:
    """The numbers of the site's type that lie next to `bound` on one side, or on it."""
    exact = Fraction(str(bound))
    if not direction:
        yield _plain(exact)
        return
    steps = [Fraction(str(step)) for step in site.all("multipleOf")]
    steps += [Fraction(1, 1000)] if "number" in site.types else []
    for step in [*steps, Fraction(1)]:
        index = (
            math.floor(exact / step) + 1
            if direction > 0
            else math.ceil(exact / step) - 1
        )
        yield _plain(index * step)


def _plain(number: Fraction) -> int | float:
    return (
        int(number) if number.denominator == 1 or abs(number) > 2**53 else float(number)
    )
