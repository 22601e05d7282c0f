"""JavaScript's patterns, respelt so that Rust's engines give them the same meaning.

The two disagree on `.`, `\\d`, `\\w`, `\\s` and `\\b`, on `[`, `&&` and `--` in a class, and
on backreferences. Every pattern here is valid under the `u` flag: the build sees to that.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import count

from .keywords import Node

ESCAPE = (
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
    r"|\\u\{[0-9a-fA-F]+\}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[A-Za-z]"
    r"|\\[pP]\{[\w=^ -]*\}|\\."
)
_PIECE = re.compile(
    rf"\[(?:\\.|[^\\\]])*\]|\(\?(?:<?[=!]|:|<[^>]*>)|\\k<[^>]*>|\\[1-9][0-9]*|{ESCAPE}|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"({ESCAPE}|.)(?:-({ESCAPE}|.))?", re.DOTALL)
LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")

_Range = tuple[int, int]
_LAST = 0x10FFFF
_CONTROLS = {"0": 0, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_SETS: dict[str, list[_Range]] = {
    r"\d": [(0x30, 0x39)],
    r"\w": [(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)],
    r"\s": [
        *((0x09, 0x0D), (0x20, 0x20), (0xA0, 0xA0), (0x1680, 0x1680)),
        *((0x2000, 0x200A), (0x2028, 0x2029), (0x202F, 0x202F), (0x205F, 0x205F)),
        *((0x3000, 0x3000), (0xFEFF, 0xFEFF)),
    ],
}
_WORD = "[0-9A-Z_a-z]"
_BOUNDARIES = {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}


def pieces(pattern: str) -> list[str]:
    """Each class, escape, opening of a group, and other character."""
    return _PIECE.findall(pattern)


def class_members(character_class: str) -> list[tuple[str, str]]:
    """The two ends of each range. The second is empty for a single member."""
    return _MEMBER.findall(character_class[1:-1].removeprefix("^"))


def code_point(piece: str) -> int | None:
    """None for an escape that stands for a set."""
    if len(piece) == 1:
        return ord(piece)
    letter, rest = piece[1], piece[2:]
    if letter in "dDsSwWpP":
        return None
    if letter == "c":
        return ord(rest) % 32
    if letter not in "ux":
        return _CONTROLS.get(letter, ord(letter))
    high, _, low = rest.strip("{}").partition("\\u")
    if low:
        return 0x10000 + (int(high, 16) - 0xD800) * 0x400 + int(low, 16) - 0xDC00
    return int(high, 16)


def is_backreference(piece: str) -> bool:
    return piece[0] == "\\" and piece[1] in "123456789k"


def needs_backtracking(pattern: str) -> bool:
    """Whether the pattern has lookaround or backreferences."""
    return any(p in LOOKAROUNDS or is_backreference(p) for p in pieces(pattern))


def has_word_boundary(pattern: str) -> bool:
    return not _BOUNDARIES.keys().isdisjoint(pieces(pattern))


def rewrite_patterns(node: Node, rewrite: Callable[[str], str]) -> None:
    """Replace the node's own patterns."""
    if "pattern" in node:
        node["pattern"] = rewrite(node["pattern"])
    if "patternProperties" in node:
        rewritten: Node = {}
        for written, schema in node["patternProperties"].items():
            pattern = rewrite(written)
            while pattern in rewritten:  # two spellings of one pattern
                pattern = f"(?:{pattern})"
            rewritten[pattern] = schema
        node["patternProperties"] = rewritten


def with_plain_classes(pattern: str) -> str:
    """Still JavaScript, with each set of characters spelt out."""
    return "".join(map(_plain, pieces(pattern)))


def for_linear_engine(pattern: str) -> str:
    """For a pattern that needs no backtracking."""
    return "".join(
        f"(?-u:{piece})" if piece in _BOUNDARIES else _plain(piece)
        for piece in _with_numbered_groups(pieces(pattern))
    )


@lru_cache(maxsize=1024)
def for_default_engine(pattern: str) -> str:
    """That engine backtracks only where it must, but its own `\\b` is Unicode's."""
    return "".join(
        _BOUNDARIES.get(piece) or _plain(piece)
        for piece in _with_numbered_groups(pieces(pattern))
    )


def _with_numbered_groups(written: list[str]) -> Iterator[str]:
    """In JavaScript, a reference to a group that has not matched matches the empty text."""
    numbers = count(1)
    closed: set[str] = set()
    open_groups: list[tuple[str, ...]] = []
    known: dict[str, str] = {}
    for piece in written:
        if piece == "(" or (piece.startswith("(?<") and piece.endswith(">")):
            number = str(next(numbers))
            open_groups.append((f"\\{number}", f"\\k{piece[2:]}"))
            known |= dict.fromkeys(open_groups[-1], number)
            piece = "("
        elif piece[0] == "(":
            open_groups.append(())
        elif piece == ")" and open_groups:
            closed.update(open_groups.pop())
        elif piece in closed:
            piece = f"(?:\\{known[piece]}|(?({known[piece]})(?!)))"
        elif is_backreference(piece):
            piece = "(?:a{0})"  # older engines refuse to repeat an empty group
        yield piece


def _plain(piece: str) -> str:
    if piece == ".":
        return r"[^\n\r\u{2028}\u{2029}]"
    if piece[0] == "[":
        inside = "".join(_plain_member(*member) for member in class_members(piece))
        return _class(inside, negated=piece[1:2] == "^")
    if piece.lower() in _SETS:
        return _class(_written(_SETS[piece.lower()]), negated=piece.isupper())
    if piece[0] == "\\" and piece[1] in "0cuxv/":
        return _class(_plain_member(piece, ""), negated=False)
    return piece


def _class(inside: str, *, negated: bool) -> str:
    if not inside:
        inside, negated = _written([(0, _LAST)]), not negated
    return f"[^{inside}]" if negated else f"[{inside}]"


def _plain_member(first: str, last: str) -> str:
    low, high = code_point(first), code_point(last or first)
    if low is not None and high is not None:
        return _written([(low, high)])
    if first in _SETS:
        return _written(_SETS[first])
    return _written(_outside(_SETS[first.lower()])) if len(first) == 2 else first


def _outside(ranges: list[_Range]) -> Iterator[_Range]:
    start = 0
    for low, high in ranges:
        yield start, low - 1
        start = high + 1
    yield start, _LAST


def _written(ranges: Iterable[_Range]) -> str:
    text = ""
    for low, high in ranges:
        # No valid text holds a surrogate, and Rust has no way to write one.
        low = 0xE000 if 0xD800 <= low <= 0xDFFF else low
        high = 0xD7FF if 0xD800 <= high <= 0xDFFF else high
        if low <= high:
            text += "-".join(map(_character, sorted({low, high})))
    return text


def _character(point: int) -> str:
    return chr(point) if point < 128 and chr(point).isalnum() else f"\\u{{{point:X}}}"
