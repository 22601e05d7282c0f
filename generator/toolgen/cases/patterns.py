"""Strings that are likely to match a regular expression. Callers check that they do."""

import re
import warnings
from collections.abc import Iterator
from importlib import import_module
from string import ascii_lowercase, ascii_uppercase, digits, punctuation
from typing import Any

from toolgen.runtime.schema.patterns import class_members, code_point, pieces
from toolgen.runtime.schema.verdicts import pattern_matcher

#: The standard library's own reader of patterns, which has no public name.
_parser: Any = import_module("re._parser")

_ALPHABET = f"{ascii_lowercase}{digits}{ascii_uppercase}{punctuation} éαжאع中あア한"
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_MAX_LENGTH = 20_000


def matching_strings(pattern: str, length: int | None = None) -> Iterator[str]:
    """The shortest matches first, or those stretched towards `length`."""
    python_pattern = "".join(map(_for_python, pieces(pattern)))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = _parser.parse(python_pattern)
    except (re.error, OverflowError):
        return
    for variety in range(3):
        shortest = _Writer(variety, 0).write(tree)
        if length is None:
            yield shortest
        else:
            yield _Writer(variety, length - len(shortest)).write(tree).ljust(
                length, "a"
            )


def _for_python(piece: str) -> str:
    """A piece of a JavaScript pattern, as one that matches some of the same text."""
    if piece in ("[]", "[^]"):
        return "."
    if piece[0] == "[":
        ranges = (
            "-".join(map(_character, filter(None, m))) for m in class_members(piece)
        )
        return f"[{'^' * (piece[1] == '^')}{''.join(ranges)}]"
    if piece.startswith("(?<") and piece.endswith(">"):
        return "("
    if piece.startswith(r"\k"):
        return "(?:)"
    return _character(piece) if piece[0] == "\\" and piece[1] in "cupP" else piece


def _character(member: str) -> str:
    if (point := code_point(member)) is not None:
        return f"\\U{point:08x}"
    if member[1] in "pP":
        return re.escape(next(filter(pattern_matcher(member), _ALPHABET), "a"))
    return member


class _Writer:
    def __init__(self, variety: int, spare: int) -> None:
        #: Picks another branch, and above 0 rotates through each class's characters.
        self._variety = variety
        self._spare = spare
        self._written = 0

    def write(self, tree: Any) -> str:
        return "".join(
            self._piece(str(operation), operand) for operation, operand in tree
        )

    def _piece(self, operation: str, operand: Any) -> str:
        self._written += 1
        if self._written > _MAX_LENGTH:
            return ""
        if operation == "SUBPATTERN":
            return self.write(operand[-1])
        if operation == "BRANCH":
            return self.write(operand[1][self._variety % len(operand[1])])
        if operation.endswith("_REPEAT"):
            return self._repeat(*operand)
        if operation == "LITERAL":
            return "" if 0xD800 <= operand <= 0xDFFF else chr(operand)
        if operation == "NOT_LITERAL":
            return "b" if operand == ord("a") else "a"
        if operation == "IN":
            return self._member(operand)
        return "a" if operation == "ANY" else ""

    def _repeat(self, least: int, most: int, body: Any) -> str:
        pieces = [self.write(body) for _ in range(min(least, _MAX_LENGTH))]
        while len(pieces) < most and self._spare > 0:
            spare, self._spare = self._spare, 0
            piece = self.write(body)
            self._spare = spare
            if not 0 < len(piece) <= spare:
                break
            self._spare -= len(piece)
            pieces.append(piece)
        return "".join(pieces)

    def _member(self, members: list[tuple[Any, Any]]) -> str:
        if str(members[0][0]) == "NEGATE":
            outside = (c for c in _ALPHABET if not any(_has(m, c) for m in members[1:]))
            return next(outside, "")
        member = members[self._written % len(members) if self._variety else 0]
        if str(member[0]) == "CATEGORY":
            return next((c for c in _ALPHABET if _has(member, c)), "")
        return self._piece(
            "LITERAL", member[1][0] if str(member[0]) == "RANGE" else member[1]
        )


def _has(member: tuple[Any, Any], character: str) -> bool:
    operation, operand = str(member[0]), member[1]
    if operation == "CATEGORY":
        inside = re.match(
            _CATEGORIES[str(operand).rpartition("_")[2]], character, re.ASCII
        )
        return bool(inside) != ("_NOT_" in str(operand))
    low, high = operand if operation == "RANGE" else (operand, operand)
    return bool(low <= ord(character) <= high)
