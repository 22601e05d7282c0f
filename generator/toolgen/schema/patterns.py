"""A pattern as written, in the form that JavaScript takes under the `u` flag.

JavaScript without that flag is more lenient, and what it takes keeps its meaning. What
only another dialect gives a meaning is translated too, and noted.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import regress

from toolgen.runtime.schema.patterns import (
    ESCAPE,
    LOOKAROUNDS,
    code_point,
    is_backreference,
    pieces,
)
from toolgen.schema import foreign_patterns as foreign

_SYNTAX = r"^$\.*+?()[]{}|/"
_ANY_ESCAPE = (
    r"\\x\{[0-9a-fA-F]+\}|\\U[0-9a-fA-F]{8}|\\N\{[^}]*\}|\\[pP][LMNPSZC]"
    rf"|\\(?:[0-3][0-7]{{0,2}}|[4-7][0-7]?)|\\c(?![A-Za-z])|{ESCAPE}"
)
_QUANTIFIER = r"[*+?]|\{[0-9]+(?:,[0-9]*)?\}|\{,[0-9]+\}"
_POSIX = r"\[:\^?[a-z]+:\]"
#: What follows in a class that Perl would start with `]`, and JavaScript would end there.
_REST_OF_CLASS = r"\](?:\\.|[^\\\[\]])*\]"
_CASED_PROPERTY = re.compile(r"\\[pP]\{(\w+=)?(L[ult]\}|Upper|Lower|Title)")


class PatternError(Exception):
    """The text says what is wrong with the pattern."""


class Reading(NamedTuple):
    #: The very text that was written, if that is valid under the `u` flag.
    pattern: str
    #: The first thing in it that belongs to another dialect.
    foreign: str | None


@lru_cache(maxsize=1024)
def read_pattern(written: str) -> Reading:
    """Raises `PatternError`."""
    reading = _Reader(written).read()
    try:
        regress.Regex(reading.pattern, "u")
    except regress.RegressError as error:
        raise PatternError(str(error).lower()) from error
    return reading


def unicode_form(written: str) -> str:
    return read_pattern(written).pattern


class _Group(NamedTuple):
    opening: str
    #: Its place among the pieces that have been written.
    start: int
    outer_flags: frozenset[str]


class _Reader:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._written: list[str] = []
        self._open: list[_Group] = []
        self._flags: frozenset[str] = frozenset()
        self._foreign: str | None = None
        #: An escape that means something else without the `u` flag.
        self._needs_flag: str | None = None
        openings = [p for p in pieces(text.replace("(?P<", "(?<")) if p[0] == "("]
        self._names = [opening for opening in openings if opening.endswith(">")]
        self._captures = openings.count("(") + len(self._names)

    def read(self) -> Reading:
        # Newer JavaScript allows this in alternatives, but many clients are older.
        if len({*self._names}) < len(self._names):
            raise PatternError("two groups have the same name")
        while self._at < len(self._text):
            if piece := self._piece():
                self._written.append(piece)
        pattern = "".join(self._written)
        # Neither of JavaScript's two modes reads such a mixture as it is meant.
        mixed = self._needs_flag if pattern != self._text else None
        return Reading(pattern, self._foreign or mixed)

    def _take(self, syntax: str) -> str:
        """The text that comes next, if it has this syntax."""
        taken = self._peek(syntax)
        self._at += len(taken)
        return taken

    def _peek(self, syntax: str) -> str:
        found = re.compile(syntax, re.DOTALL).match(self._text, self._at)
        return found[0] if found else ""

    def _translated(self, written: str, meant: str | None) -> str:
        if meant is None:
            raise PatternError(f"`{written}` belongs to another dialect")
        self._foreign = self._foreign or written
        return meant

    def _piece(self) -> str:
        if "x" in self._flags and self._take(r"\s+|#[^\n]*"):
            return ""
        if quantifier := self._take(_QUANTIFIER):
            return self._quantifier(quantifier)
        if self._peek(r"\\"):
            return self._escape()
        character = self._take(".")
        if character == "(":
            return self._open_group()
        if character == ")" and self._open:
            return self._close_group()
        if character == "[":
            return self._class()
        if character == "." and "s" in self._flags:
            return r"[\s\S]"
        if character in "^$" and "m" in self._flags:
            return r"(?<![^\n])" if character == "^" else r"(?![^\n])"
        return f"\\{character}" if character in "]{}" else self._any_case(character)

    def _quantifier(self, quantifier: str) -> str:
        if self._written[-1:] in ([r"\b"], [r"\B"]):
            raise PatternError("a word boundary cannot be repeated")
        if quantifier.startswith("{,"):
            quantifier = self._translated(quantifier, "{0" + quantifier[1:])
        if self._take(r"\+"):
            return self._translated(f"{quantifier}+", quantifier)
        return quantifier + self._take(r"\?")

    def _open_group(self) -> str:
        if comment := self._take(r"\?#[^)]*\)"):
            return self._translated(f"({comment}", "")
        if reference := self._take(r"\?P=\w+\)"):
            return self._translated(
                f"({reference}", self._reference(f"\\k<{reference[3:-1]}>")
            )
        outer_flags = self._flags
        if flags := self._take(r"\?(?=[-a-zA-Z])[a-zA-Z]*(-[a-zA-Z]+)?[:)]"):
            on, _, off = flags[1:-1].partition("-")
            self._translated(f"({flags}", "" if {*on, *off} <= {*"aimsx"} else None)
            self._flags = self._flags.union(on).difference(off)
            if flags.endswith(")"):
                return ""
            opening = "(?:"
        elif named := self._take(r"\?P<\w+>|\?'\w+'"):
            name = named.removeprefix("?P").strip("?<>'")
            opening = self._translated(f"({named}", f"(?<{name}>")
        elif self._take(r"\?>"):
            opening = self._translated("(?>", "(?:")
        else:
            opening = "(" + self._take(r"\?(<?[=!]|:|<[^>]*>)")
        self._open.append(_Group(opening, len(self._written), outer_flags))
        return opening

    def _close_group(self) -> str:
        opening, start, self._flags = self._open.pop()
        if opening in LOOKAROUNDS[:2] and self._peek(_QUANTIFIER):
            self._written[start] = f"(?:{opening}"
            return "))"
        return ")"

    def _escape(self) -> str:
        number = self._peek(r"\\[1-9][0-9]{0,8}")
        if number and int(number[1:]) <= self._captures:
            return self._reference(self._take(r"\\[0-9]+"))
        if self._names and (named := self._take(r"\\k(<[^>]*>)?")):
            return self._reference(named)
        if quoted := self._take(r"\\Q.*?(\\E|\Z)"):
            text = quoted[2:].removesuffix(r"\E")
            literal = (f"\\{c}" if c in _SYNTAX else self._any_case(c) for c in text)
            return self._translated(r"\Q", "".join(literal))
        escape = self._take(rf"{_ANY_ESCAPE}|\\")
        if escape in (r"\b", r"\B"):
            return escape
        if escape in foreign.ESCAPES:
            return self._translated(escape, foreign.ESCAPES[escape])
        meant = self._character_or_set(escape)
        if escape[1] in "pP" and meant[1:] and not meant.startswith((r"\p", r"\P")):
            return f"[{meant}]"
        # As itself, this character could become part of what stands before it.
        is_ambiguous = meant == "," or meant.isdigit()
        return f"[{meant}]" if is_ambiguous else self._any_case(meant)

    def _reference(self, reference: str) -> str:
        if "i" in self._flags:
            raise PatternError("a backreference cannot ignore letter case")
        return reference

    def _character_or_set(self, escape: str) -> str:
        """For an escape that means the same inside a class and outside."""
        if escape == "\\":
            raise PatternError("it ends in a backslash")
        letter, rest = escape[1], escape[2:]
        if letter in "pP" and rest:
            return self._property(escape)
        if escape in foreign.CHARACTERS or (letter == "N" and rest):
            return self._translated(escape, foreign.CHARACTERS.get(escape))
        if escape.startswith(r"\x{") or (letter == "U" and rest):
            return self._translated(
                escape, f"\\u{{{rest.strip('{}').lstrip('0') or 0}}}"
            )
        if escape.startswith(r"\u{"):
            self._needs_flag = escape
        if letter in "01234567" and (escape != r"\0" or self._peek("[89]")):
            return f"\\x{int(escape[1:], 8):02x}"
        if escape == r"\c":
            self._at -= 1  # the backslash stands for itself
            return "\\\\"
        return escape if rest or letter in f"{_SYNTAX}0bdDfnrsStvwW" else letter

    def _property(self, escape: str) -> str:
        if "i" in self._flags and _CASED_PROPERTY.match(escape):
            return self._translated(escape, r"\p{LC}" if escape[1] == "p" else None)
        if foreign.is_valid(escape):
            self._needs_flag = escape
            return escape
        return self._translated(escape, foreign.property_members(escape))

    def _any_case(self, piece: str) -> str:
        others = self._other_cases(piece, piece)
        return f"[{piece}{others}]" if others else piece

    def _other_cases(self, first: str, last: str) -> str:
        if "i" not in self._flags or is_backreference(first):
            return ""
        low, high = code_point(first), code_point(last)
        is_range = low is not None and high is not None and low <= high <= 0x10FFFF
        return foreign.other_cases(low or 0, high or 0) if is_range else ""

    def _class(self) -> str:
        """What follows a `[`."""
        if (bare := self._peek(r":[a-z]+:\]"))[1:-2] in foreign.POSIX_CLASSES:
            self._at += len(bare)
            return self._translated(f"[{bare}", f"[{self._posix(f'[{bare}')}]")
        opening, inside = "[" + self._take(r"\^"), ""
        if self._peek(_REST_OF_CLASS):
            inside = self._translated(opening + self._take("."), r"\]")
        is_respelt = False
        while not self._take(r"\]"):
            if self._peek(r"(&&|--)\[(\\.|[^\\\]])+\]\]"):
                return self._set_operation(f"{opening}{inside}]")
            start, members = self._at, self._members()
            # A bare dash could make a range with the end of what was respelt.
            inside += f"\\{members}" if is_respelt and members[0] == "-" else members
            is_respelt = members != self._text[start : self._at]
        return f"{opening}{inside}]"

    def _set_operation(self, left: str) -> str:
        """Java's `[a-z&&[^x]]` and Rust's `[a-z--[x]]`."""
        operator = self._take("...")
        right = self._class()
        self._take(r"\]")
        test = "=" if operator == "&&[" else "!"
        return self._translated(operator, f"(?:(?{test}{right}){left})")

    def _members(self) -> str:
        """One member of a class, or one range."""
        first, is_set = self._member()
        if not self._take(r"-(?!\]|-\[(\\.|[^\\\]])+\]\])"):
            return first if is_set else first + self._other_cases(first, first)
        last, ends_in_set = self._member()
        if not (is_set or ends_in_set):
            return f"{first}-{last}{self._other_cases(first, last)}"
        # Beside a set, the dash stands for itself.
        single = last if is_set else first
        others = "" if is_set and ends_in_set else self._other_cases(single, single)
        return (
            r"\-".join(r"\-" if end == "-" else end for end in (first, last)) + others
        )

    def _member(self) -> tuple[str, bool]:
        """The member, and whether it is a set of characters."""
        if posix := self._take(_POSIX):
            return self._translated(posix, self._posix(posix)), True
        if control := self._take(r"\\c[0-9_]"):
            return f"\\x{ord(control[2]) % 32:02x}", False
        member = self._take(rf"{_ANY_ESCAPE}|.")
        if not member:
            raise PatternError("a `[` is never closed")
        if member in (r"\h", r"\H", r"\Q"):
            self._translated(member, None)
        if member[0] != "\\" or member == r"\-":
            return member, False
        meant = self._character_or_set(member)
        if meant.isdigit():  # it could lengthen a `\0` before it
            return f"\\x{ord(meant):02x}" if meant.isascii() else meant, False
        return meant, meant[1:] != "" and member[1] in "dDsSwWpP"

    def _posix(self, written: str) -> str | None:
        name = written[2:-2]
        is_cased = "i" in self._flags and name in ("lower", "upper")
        return foreign.POSIX_CLASSES.get("alpha" if is_cased else name)
