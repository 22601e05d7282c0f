"""Finding tools that read alike, without comparing each with all the others."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolgen.lint.prose import sentences
from toolgen.lint.vocabulary import FILLER, SEARCHING_VERBS, SYNONYMS, stem, words
from toolgen.runtime.core.contract import Contract

#: The share of their words that two texts have in common.
_ALIKE, _RELATED, _DISTINCT = 0.75, 0.55, 0.3
#: A tool is filed under its rarest words, and meets the last few filed under each.
_RAREST = 4
_RECENT = 6
#: What a name gains nothing by.
_PADDING = {"data", "detail", "details", "info", "information", "tool", "up"}


class _Profile(NamedTuple):
    contract: Contract
    name: frozenset[str]
    description: tuple[str, ...]
    #: The first sentence of the description.
    summary: frozenset[str]
    use_when: frozenset[str]

    @property
    def searches(self) -> bool:
        """Searching and getting differ, unless the descriptions say otherwise."""
        return not SEARCHING_VERBS.isdisjoint(words(self.contract.name))


def similar_pairs(contracts: Sequence[Contract]) -> Iterator[tuple[Contract, Contract]]:
    """Each contract that reads like an earlier one, with that one."""
    profiles = [*map(_profile, contracts)]
    counts = Counter(term for profile in profiles for term in profile.summary)
    filed: dict[object, deque[_Profile]] = defaultdict(lambda: deque(maxlen=_RECENT))
    for profile in profiles:
        shared = (term for term in profile.summary if counts[term] > 1)
        rarest = sorted(shared, key=lambda term: (counts[term], term))[:_RAREST]
        shelves = [filed[key] for key in (profile.name, profile.description, *rarest)]
        others = (other for shelf in shelves for other in shelf)
        if twin := next((o for o in others if _read_alike(profile, o)), None):
            yield profile.contract, twin.contract
        for shelf in shelves:
            shelf.append(profile)


def _profile(contract: Contract) -> _Profile:
    return _Profile(
        contract,
        frozenset(_terms(contract.name)),
        _terms(contract.description),
        frozenset(_terms(sentences(contract.description.strip())[0])),
        frozenset(_terms(contract.use_when or "")),
    )


def _terms(text: str) -> tuple[str, ...]:
    """Plurals stay, since they tell a list from one of its members."""
    kept = (word for word in words(text) if word not in FILLER and word not in _PADDING)
    return tuple(SYNONYMS.get(stem(word), word) for word in kept)


def _read_alike(one: _Profile, other: _Profile) -> bool:
    if one.contract.name == other.contract.name:
        return False
    if (
        one.use_when
        and other.use_when
        and _overlap(one.use_when, other.use_when) < _DISTINCT
    ):
        return False
    if one.description == other.description:
        return True
    # `a_to_b` and `b_to_a` have the same words.
    if "to" in words(one.contract.name):
        return False
    shorter, longer = sorted((one.name, other.name), key=len)
    if not shorter <= longer <= shorter | (one.summary & other.summary):
        return False  # a word in one name sets it apart
    synonymous = one.name == other.name and one.searches == other.searches
    return _overlap(one.summary, other.summary) >= (_RELATED if synonymous else _ALIKE)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
