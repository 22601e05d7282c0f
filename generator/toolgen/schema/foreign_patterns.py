"""What other dialects of regular expressions write, in JavaScript's words."""

import re
import sys
from bisect import bisect_left, bisect_right
from functools import cache

import regress

#: JavaScript reads each as a plain letter. None where it has nothing like it.
ESCAPES = {
    r"\A": "^",
    r"\Z": "$",
    r"\z": "$",
    r"\R": r"(?:\r\n|[\n-\r\x85\u2028\u2029])",
    r"\N": r"[^\n]",
    r"\E": "",
    # `\h` is a space in Perl and Java, and a hexadecimal digit in Ruby.
    **dict.fromkeys((r"\h", r"\H", r"\G", r"\K", r"\X", r"\V", r"\g")),
}
CHARACTERS = {r"\a": r"\x07", r"\e": r"\x1b"}
POSIX_CLASSES = {
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "word": "A-Za-z0-9_",
    "xdigit": "0-9A-Fa-f",
}


def is_valid(pattern: str) -> bool:
    """Under the `u` flag."""
    try:
        regress.Regex(pattern, "u")
    except regress.RegressError:
        return False
    return True


def property_members(escape: str) -> str | None:
    """`\\pL`, `\\p{Greek}`, `\\p{IsLatin}`, `\\p{^L}` or `\\p{Alnum}` as members of a class."""
    letter, name = escape[1], escape[2:].strip("{}")
    if name.startswith("^"):
        letter, name = letter.swapcase(), name[1:]
    name = re.sub(r"^Is(?=[A-Z])", "", name)
    for meant in (name, name.title(), f"Script={name.title()}"):
        if is_valid(spelt := f"\\{letter}{{{meant}}}"):
            return spelt
    return POSIX_CLASSES.get(name.lower()) if letter == "p" else None


def other_cases(low: int, high: int) -> str:
    """The members that a class with this range needs besides, to ignore letter case."""
    cased = _cased_letters()
    within = cased[bisect_left(cased, chr(low)) : bisect_right(cased, chr(high))]
    others = {other for c in within for other in (c.lower(), c.upper())}
    runs: list[list[str]] = []
    for other in sorted(o for o in others if len(o) == 1 and not low <= ord(o) <= high):
        if runs and ord(runs[-1][-1]) + 1 == ord(other):
            runs[-1].append(other)
        else:
            runs.append([other])
    return "".join(f"{run[0]}-{run[-1]}" if run[1:] else run[0] for run in runs)


@cache
def _cased_letters() -> list[str]:
    return [c for c in map(chr, range(sys.maxunicode)) if c.lower() != c.upper()]
