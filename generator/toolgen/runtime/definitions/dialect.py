"""What a provider accepts in a schema, as data."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ..schema.keywords import CONSTRAINTS
from ..schema.patterns import needs_backtracking


class Cost(NamedTuple):
    """What strict tools use up of a request, and what a request may hold."""

    tools: int
    optional_parameters: int
    union_parameters: int


class Limits(NamedTuple):
    """How large one strict schema may be."""

    properties: int
    depth: int = 64
    enum_values: int = 10**6
    characters: int = 10**7
    #: The characters of any one enum with more than 250 strings.
    long_enum_characters: int = 10**7


def always(_: Any) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Dialect:
    #: The keywords that may stay, each with a test of its value. Others become words.
    keeps: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    #: The property names that it takes; None for any.
    property_name: re.Pattern[str] | None = None
    #: Every object is closed and every value typed, or the tool cannot be expressed.
    strict: bool = False
    #: Every property is required, and null stands for an absent one.
    null_for_absent: bool = False
    recursion: bool = True
    #: Recursion has to pass through an optional property or an array that may be empty.
    recursion_needs_exit: bool = False
    enums_ignore_case: bool = False
    #: After the lowering, maps, tuples and references become words too.
    shape_only: bool = False
    limits: Limits | None = None
    budget: Cost | None = None


class Dialects(Protocol):
    """A provider's two modes. Not every provider has a strict one."""

    @property
    def plain(self) -> Dialect: ...
    @property
    def strict(self) -> Dialect | None: ...


def keeping(*keywords: str) -> dict[str, Callable[[Any], bool]]:
    return dict.fromkeys(keywords, always)


#: Plain modes take nearly any schema, and enforce none of it.
EVERYTHING = keeping(
    *(keyword for keywords in CONSTRAINTS.values() for keyword in keywords),
    *("enum", "allOf", "prefixItems", "patternProperties"),
    *("default", "title", "examples", "deprecated"),
)

COMMON_FORMATS = frozenset(
    {"date", "date-time", "duration", "time"}
    | {"email", "hostname", "ipv4", "ipv6", "uuid"}
)

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_REPEAT = re.compile(r"\{(\d+)(?:,(\d*))?\}")
_WIDEST_REPEAT = 64


def has_no_unicode_class(pattern: str) -> bool:
    return not {r"\p", r"\P"} & {*_ESCAPE.findall(pattern)}


def fits_a_grammar(pattern: str) -> bool:
    """Whether the pattern is in the subset that constrained decoding compiles."""
    repeats = (int(n) for found in _REPEAT.findall(pattern) for n in found if n)
    return (
        not needs_backtracking(pattern)
        and not {r"\p", r"\P", r"\b", r"\B"} & {*_ESCAPE.findall(pattern)}
        and all(count <= _WIDEST_REPEAT for count in repeats)
    )
