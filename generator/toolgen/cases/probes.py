"""For each clause of a view, values that should just keep it and just break it."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from typing import Any, NamedTuple

from toolgen.cases.patterns import matching_strings
from toolgen.cases.samples import Sampler, around, numbers, plain_number, strings
from toolgen.runtime.schema.decimals import as_string
from toolgen.runtime.schema.jsontypes import type_name
from toolgen.runtime.schema.keywords import CONSTRAINTS, Node
from toolgen.runtime.schema.phrases import restricts
from toolgen.runtime.schema.view import SchemaView
from toolgen.runtime.validation.hints import CODES

#: Longer strings and lists are stored as one unit and a count.
_LITERAL_SIZE = 100
_LARGEST_REPEAT = 200_000
#: None of these is the JSON spelling of another, so none is repaired.
_OF_EACH_TYPE: tuple[Any, ...] = ("text", 12345, True, 0.5, [], {})
_BOUNDS = {
    "minimum": (0, -1),
    "maximum": (0, 1),
    "exclusiveMinimum": (1, 0),
    "exclusiveMaximum": (-1, 0),
}
_SIZED_KINDS = {"Length": "string", "Items": "array", "Properties": "object"}


class Repeated(NamedTuple):
    unit: Any
    times: int


class Probe(NamedTuple):
    """The first candidate that behaves as expected becomes a case."""

    part: Node
    keyword: str
    title: str
    #: None for a value that has to be accepted.
    code: str | None
    candidates: Iterable[Any]
    #: The key, within the value, at which the problem is expected.
    key: str | None = None


def probes(view: SchemaView, part: Node, sampler: Sampler) -> Iterator[Probe]:
    """The probes for the keywords of `part`, one of the view's parts."""
    for keyword in part.keys() & {"enum", "const"}:
        yield from listed_probes(view, part, keyword)
    if view.values is not None:
        return
    for kind in ("string", "number", "array", "object"):
        if view.types & ({"integer", "number"} if kind == "number" else {kind}):
            for keyword in CONSTRAINTS[kind]:
                if keyword in part:
                    yield from _constraint(view, part, keyword, sampler)
    if view.is_decimal and "string" in view.types:
        for keyword in (
            keyword for keyword in CONSTRAINTS["number"] if keyword in part
        ):
            for probe in _constraint(view, part, keyword, sampler):
                yield probe._replace(candidates=map(as_string, probe.candidates))
    is_decimal_number = view.is_decimal and "format" in part and "number" in view.types
    # A step or a narrow range may leave no such number, which is nothing to report.
    if is_decimal_number and (long := [*filter(view.is_valid, _long_decimals(view))]):
        yield Probe(part, "format", "has more digits than a float", None, long)
    if "not" in part and view.types:
        others = (
            other for other in view.parts if other is not part and "$ref" not in other
        )
        rest = {keyword: held for keyword, held in part.items() if keyword != "not"}
        ruled_out = sampler.valid(view.schema.view([part["not"], *others, rest]))
        title = "matches what `not` rules out"
        yield Probe(part, "not", title, "constraint_failed", ruled_out)


def type_probes(view: SchemaView, part: Node) -> Iterator[Probe]:
    wrong = [
        value for value in _OF_EACH_TYPE if type_name(value) not in view.named_types
    ]
    if wrong:
        yield Probe(part, "type", "has the wrong type", "wrong_type", wrong)
    if view.named_types & {"integer", "number"} == {"integer"} and view.values is None:
        inside = [*view.all("minimum"), *view.all("exclusiveMinimum"), 0]
        fractions = [n // 1 + 0.5 for n in inside if abs(n) < 2**52]
        yield Probe(part, "integer", "is a fraction", "wrong_type", fractions)


def listed_probes(view: SchemaView, part: Node, keyword: str) -> Iterator[Probe]:
    values = view.values or []
    for value in values if len(values) <= _LITERAL_SIZE else (values[0], values[-1]):
        if len(values) > 1:
            yield Probe(part, keyword, f"is {value!r}"[:60], None, [value])
    listed = [value for value in values if type(value) in (int, float, Decimal)]
    larger = max(listed, default=0) + 1
    outside = ["not listed", larger, True, False, [0], {"": 0}, None]
    outside = [
        v for v in outside if type_name(v) in view.named_types and not view.is_valid(v)
    ]
    if outside:
        yield Probe(part, keyword, "is not a listed value", "not_in_enum", outside)


def _constraint(
    view: SchemaView, part: Node, keyword: str, sampler: Sampler
) -> Iterator[Probe]:
    value, code = part[keyword], CODES.get(keyword, "constraint_failed")
    if keyword in _BOUNDS:
        inside, outside = _BOUNDS[keyword]
        nearest = chain(
            around(view, value, inside), around(view, value, inside or -outside)
        )
        yield Probe(part, keyword, f"is at its {keyword}", None, nearest)
        beyond = chain(
            around(view, value, outside), around(view, value, outside or -inside)
        )
        yield Probe(part, keyword, f"is past its {keyword}", code, beyond)
    elif keyword[:3] in ("min", "max"):
        kind, size = _SIZED_KINDS[keyword[3:]], int(value)
        at_the_bound = _sized(view, kind, size, sampler)
        yield Probe(part, keyword, f"is at its {keyword}", None, at_the_bound)
        size += 1 if keyword.startswith("max") else -1
        if size >= 0:
            beyond_it = _sized(view, kind, size, sampler)
            yield Probe(part, keyword, f"is past its {keyword}", code, beyond_it)
    elif keyword == "dependentRequired":
        for by, key in ((by, key) for by, keys in value.items() for key in keys):
            present = (
                sampler.completed(view, {**base, by: member})
                for base in sampler.objects(view)
                for member in sampler.first(view.child(by))
            )
            lacking = [
                {k: v for k, v in members.items() if k != key} for members in present
            ]
            title = f"is missing beside {by}"
            yield Probe(part, keyword, title, "missing_argument", lacking, key)
    elif value is not False and restricts(keyword, value):
        breaking = _breaking(view, keyword, sampler)
        yield Probe(part, keyword, f"breaks its {keyword}", code, breaking)


def _long_decimals(view: SchemaView) -> Iterator[Decimal]:
    step = Fraction(str(view.first("multipleOf", 1e-20)))
    for number in map(Fraction, map(str, numbers(view))):
        for steps in (1, -1, 10**20 + 1):
            if isinstance(long := plain_number(view, number + step * steps), Decimal):
                yield long


def _sized(view: SchemaView, kind: str, size: int, sampler: Sampler) -> Iterator[Any]:
    if _LITERAL_SIZE < size <= _LARGEST_REPEAT and kind != "object":
        units = strings(view, 1) if kind == "string" else sampler.arrays(view, 1)
        yield from (Repeated(unit, size) for unit in units)
    if kind == "string":
        yield from (text for text in strings(view, size) if len(text) == size)
    elif kind == "array":
        yield from sampler.arrays(view, size)
    else:
        yield from (
            members for members in sampler.objects(view, size) if len(members) == size
        )


def _breaking(view: SchemaView, keyword: str, sampler: Sampler) -> Iterator[Any]:
    least = int(max([*view.all("minLength"), *view.all("minItems")], default=0))
    if keyword in ("pattern", "format", "contentEncoding"):
        valid = [
            text for text in sampler.valid(view, "string") if isinstance(text, str)
        ][:1]
        for text in valid:
            yield from (f"{text[:-1]}(", f"({text[1:]}", "(" * len(text), text.upper())
        yield from (filler * min(max(least, 1), _LITERAL_SIZE) for filler in "( a0\n{")
        yield from ["", *(t for p in view.all("pattern") for t in matching_strings(p))]
    elif keyword == "multipleOf" and view.is_decimal:
        half = Fraction(str(view.first("multipleOf"))) / 2
        for number in map(Fraction, map(str, numbers(view))):
            yield from (plain_number(view, number + step) for step in (half, -half))
    elif keyword == "multipleOf":
        for number in [n for n in sampler.valid(view) if type(n) in (int, float)][:2]:
            step = float(view.first("multipleOf"))
            yield from (number + 1, number - 1)
            if max(abs(number), step) < 2**52:
                yield from (number + step / 2, number - step / 2)
    elif keyword == "uniqueItems":
        yield from (
            [*items, items[0]] for items in sampler.arrays(view, max(least - 1, 1))
        )
    elif keyword == "contains":
        yield from (
            [item] * least for item in (*sampler.first(view.items), *_OF_EACH_TYPE)
        )
    elif keyword == "propertyNames":
        for base in sampler.objects(view):
            for member in sampler.first(view.others):
                yield from ({**base, key: member} for key in ("(", "", "a" * 300, "a"))
