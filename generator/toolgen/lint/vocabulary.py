"""The English words that the rules go by."""

from itertools import pairwise

from toolgen.names import snake_case


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


VAGUE_NAMES = _set("""
    arg args argument arguments config data details extra flag info input item items
    obj object opt option options opts param parameter parameters params payload
    settings stuff target thing val value values
""")

#: Verbs and nouns that fit any tool, as `stem` leaves them.
GENERIC_WORDS = _set("""
    api call data do does execute function general generic get handle handler helper
    info information item main manage manager misc operation perform process request
    run something stuff thing util utility work
""")
#: These make a name, as in `fetch`, but add nothing to a description.
EMPTY_WORDS = GENERIC_WORDS | _set("""
    action all any command detail fetch input needed object output resource result
    retrieve return some system tool use used value various
""")

FILLER = _set("""
    a about an and are as at be by can for from given if in into is it its of on or
    specific specified that the their this to using when which will with you your
""")

READING_VERBS = _set("""
    browse check count describe fetch find get inspect list lookup preview query read
    retrieve search show validate verify view
""")
SEARCHING_VERBS = _set("find query search")
WRITING_VERBS = _set("""
    add append approve archive assign cancel charge create deploy disable edit enable insert
    invite merge modify move pay publish refund rename replace reset restart save send set
    submit transfer update upload upsert write
""")
#: Each call adds something.
ADDING_VERBS = _set("append charge create insert pay refund send submit transfer")
DESTROYING_VERBS = _set(
    "delete destroy drop erase purge remove terminate truncate wipe"
)
UPDATING_VERBS = _set(
    "adjust alter amend change configure edit modify patch revise set update upsert"
)
_VERBS = READING_VERBS | WRITING_VERBS | DESTROYING_VERBS
#: An object of such a name holds the fields to change.
UPDATE_NAMES = _set("change edit patch update")

#: Words that mean the same in a tool's name or description.
SYNONYMS = {
    word: group[0]
    for group in map(
        str.split,
        (
            "get fetch retrieve read return lookup look obtain show search find query",
            "delete remove erase",
            "update edit modify change",
            "create make",
            "run execute",
        ),
    )
    for word in group
}

_TIME = (
    "seconds",
    "ms",
    "milliseconds",
    "minutes",
    "hours",
    "days",
    "weeks",
    "months",
    "years",
)
_UNITS = {
    "amount": ("cents", "dollars", "usd", "eur", "pixels", "percent", "wei", "sats"),
    **dict.fromkeys(
        _set(
            "backoff cooldown delay duration expiry interval lifetime retention timeout ttl wait"
        ),
        _TIME,
    ),
    **dict.fromkeys(
        _set("distance radius"), ("meters", "km", "kilometers", "miles", "pixels")
    ),
    **dict.fromkeys(_set("memory filesize"), ("bytes", "kb", "mb", "gb")),
}
_UNIT_WORDS = {unit for units in _UNITS.values() for unit in units} | _set("""
    day hour millis min mins minute month ms s sec second secs week year m px mib gib
""")


def words(text: str) -> list[str]:
    """In lower case, whether they were joined by spaces, underscores or capitals."""
    return [word for word in snake_case(text).split("_") if word]


def stem(word: str) -> str:
    """`word` without the ending of a plural or a third person."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "sses", "xes")):
        return word[:-2]
    return (
        word
        if word.endswith(("ss", "us", "does")) or len(word) < 4
        else word.removesuffix("s")
    )


def verbs(name: str, also: frozenset[str] = frozenset()) -> list[str]:
    """What a tool's name says that it does. `also` are further words to count as verbs."""
    said = words(name)
    # After the first verb, a word such as `set` or `refund` is a noun unless `and` leads it.
    first = [word for word in said if word in _VERBS or word in also][:1]
    return first + [word for before, word in pairwise(said) if before in ("and", "or")]


def possible_units(name: list[str]) -> tuple[str, ...]:
    """For the name of a quantity that has no unit in it, the usual ones."""
    quantity = (
        name[-2:-1] if name[-1:] in (["period"], ["time"], ["limit"]) else name[-1:]
    )
    has_unit = not _UNIT_WORDS.isdisjoint(name[1:])
    return _UNITS.get(quantity[0], ()) if quantity and not has_unit else ()
