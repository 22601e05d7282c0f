"""Names and text for a model or a person to read: quoting, listing, guessing, sizing."""

import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence

#: How many characters a list of values or names may take in a hint.
LIST_BUDGET = 300


def name(key: str) -> str:
    return f"`{key}`"


def names(keys: Iterable[str]) -> str:
    return shortlist([name(key) for key in keys])


def shortlist(items: Sequence[str]) -> str:
    """As many of `items` as fit in a hint."""
    used = 0
    for count, item in enumerate(items):
        used += len(item) + 2
        if used > LIST_BUDGET and count:
            return f"{', '.join(items[:count])} and {len(items) - count} more"
    return ", ".join(items)


def words_of(key: str) -> list[str]:
    """The words of `page_size` or `pageSize`, in lower case."""
    return [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", key)]


def nearest(word: str, choices: Iterable[str], likeness: float = 0.6) -> str | None:
    """The choice that `word` most likely misspells."""
    import difflib  # only rejections need it

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text[:100])).casefold()

    by_letters = {letters(choice): choice for choice in choices}
    close = difflib.get_close_matches(letters(word), by_letters, n=1, cutoff=likeness)
    return by_letters[close[0]] if close else None


def suggestion(word: str, choices: list[str]) -> str:
    if close := nearest(word, choices):
        return f"Did you mean `{close}`?"
    return f"Use one of {names(choices)}." if choices else "Declare it first."


def unique(
    wanted: str,
    is_taken: Callable[[str], object],
    separator: str = "",
    max_length: int = sys.maxsize,
) -> str:
    """`wanted` if it is free, or else the first free one of `wanted2`, `wanted3`..."""
    candidate, count = wanted[:max_length], 1
    while is_taken(candidate):
        count += 1
        suffix = f"{separator}{count}"
        candidate = wanted.rstrip("_")[: max_length - len(suffix)] + suffix
    return candidate


def estimated_tokens(text: str | bytes) -> int:
    """A quarter of the length. Providers differ in their tokenizers."""
    return math.ceil(len(text) / 4)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[:width] + "…"


def bounded(text: object, width: int = 200) -> str:
    """Text from a model or a user, cut short and with lone surrogates escaped."""
    short = clip(str(text), width)
    return (
        short if short.isascii() else short.encode(errors="backslashreplace").decode()
    )
