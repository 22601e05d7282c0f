"""Reading out of a description what belongs in the contract. These are guesses."""

import re
from collections.abc import Iterator
from typing import NamedTuple

#: Only the start of a very long description is read, which bounds the patterns' cost.
_READ = 4000
_SENTENCE_END = re.compile(
    r"(?<![eE]\.g)(?<![iI]\.e)[.!?](?:\s+|$)|\n\s*\n|\n\s*[-*\d]"
)

_QUOTED = r"""(?:'[^'\n]{1,40}'|"[^"\n]{1,40}"|`[^`\n]{1,40}`)"""
_BARE = r"(?!(?:or|and)\b)[\w+-]+(?:[./][\w+-]+)*"
_GLOSS = r"(?: ?\([^()]{1,60}\))?"
_SEPARATOR = r"(?:,? (?:or|and) |, ?| ?\| ?)"
_VALUE = re.compile(rf"({_QUOTED}|{_BARE}){_GLOSS}(?:{_SEPARATOR}|$)")


def _list_of(value: str) -> str:
    return rf"{value}{_GLOSS}(?:{_SEPARATOR}{value}{_GLOSS})+"


_ANY_LIST = _list_of(f"(?:{_QUOTED}|{_BARE})")
_ENDS = r"(?=[.;)\]]|$| \(| -)"
_INTRODUCTION = (
    r"\b(?:one of(?: the following)?|either|options(?: are|:)|(?:must|can|should) be(?=:| ['\"`])"
    r"|(?:allowed|valid|possible|supported|accepted|available) \w+(?: are|:))"
)
_LISTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # Valid values are a, b or c.
        rf"{_INTRODUCTION}:? [\[(]?({_ANY_LIST}){_ENDS}",
        # Sort order: 'asc' or 'desc'.
        rf"(?:^|: |\(|- )({_list_of(_QUOTED)}){_ENDS}",
        # Can be open, closed or pending.
        rf"\b(?:must|can|should) be ((?:{_BARE}, )+{_BARE},? or {_BARE}){_ENDS}",
        # low|medium|high
        rf"^({_BARE}(?: ?\| ?{_BARE})+)$",
        # Sort order (asc or desc).
        rf"(?:: |\()((?:{_BARE}, )*{_BARE},? or {_BARE}|{_BARE}(?:, {_BARE}){{2,}}|{_BARE}(?: ?\| ?{_BARE})+){_ENDS}",
    )
]
_OPEN_ENDED = re.compile(
    r"\b(?:e\.?g|ex|examples?|etc|such as|like|includ\w+|common|comma|separated|format"
    r"|others?|custom|for instance)\b|\.\.\.|…",
    re.IGNORECASE,
)
#: Words that name a kind of value: "(id or name)" lists no values.
_KINDS = re.compile(
    r"ids?|uuid|names?|slug|urls?|uri|path|email|username|number|string|key|sha|tag"
    r"|branch|hostname|ip|absolute|relative|address|arn|login|index|file|directory|iso|null",
    re.IGNORECASE,
)

_NUMBER = r"(-?\d+(?:,\d{3})*(?:\.\d+)?)(?![\w%/]|[.,:-]\d)"
_IS = r"(?: (?:value|allowed|length|limit))?(?: is| of|:| ?=)? ?"
_UNIT = r"(?: ([a-z]+))?"
_UPPER = re.compile(
    rf"(?<!of )\b(?:max(?:imum)?\.?{_IS}|(?:up to|at most|no more than|not exceed|cannot exceed|capped at) ){_NUMBER}{_UNIT}",
    re.IGNORECASE,
)
_LOWER = re.compile(
    rf"(?<!of )\b(?:min(?:imum)?\.?{_IS}|at least ){_NUMBER}{_UNIT}", re.IGNORECASE
)
_COMPARED = re.compile(
    rf"\b(?:must|should|has to) be (less than|greater than|<|>)(=| or equal to)? ?{_NUMBER}{_UNIT}",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"(?:\b(?:between|from|range:?) |\()(-?\d+(?:\.\d+)?)(?: and | to | ?[-–] ?){_NUMBER}{_UNIT}",
    re.IGNORECASE,
)
_NO_RULE = re.compile(
    r"\b(?:recommend|typical|usual|suggest|e\.g|example|ideal|total|timestamp)| \* ",
    re.IGNORECASE,
)

_NAME = r"[`'\"]?([A-Za-z_][\w-]*)[`'\"]?(?:\(\))?(?: tool| function| endpoint)?"
_CALL = r"\b(?:call|use|run|invoke|execute)(?: the)? "
_ORDERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_CALL}{_NAME}(?: to [^,;]{{1,60}}?)? (?:first|beforehand|(?:before|prior to) (?:\w+ing )?(?:this|it)\b)",
        rf"\bfirst,? {_CALL}{_NAME}",
        rf"\b(?:before|prior to) (?:\w+ing )?this\b[^,]{{0,20}},? (?:you must |always )?{_CALL}{_NAME}",
        rf"{_NAME} (?:must|has to|needs to) (?:be|have been) (?:called|run|used|invoked) (?:first|before)",
        rf"\b(?:only|must be \w+) after (?:calling |running |a successful )?(?:the )?{_NAME}",
        rf"\brequires (?:calling |running |a (?:\w+ )?call to )(?:the )?{_NAME}",
        rf"\brequires (?:the )?{_NAME}(?: to (?:be|have been) \w+)? first",
        rf"\bmust {_CALL}{_NAME} (?:before|to (?:get|obtain))",
        rf"\b(?:requires|needs|must be) [^,;]{{1,50}}? (?:from|returned by|created by) (?:the )?{_NAME}",
        rf"^(?:always |only )?{_CALL}(?:this|it)(?: tool)? (?:only )?after (?:calling )?{_NAME}",
        rf"^{_CALL}(?:only )?after {_NAME}(?: has \w+)?$",
        rf"^(?:do not|don't|never) {_CALL}(?:this|it)(?: tool)? (?:before|until|without) (?:calling )?{_NAME}",
        rf"\bprerequisites?: (?:call )?{_NAME}",
        rf"{_CALL}{_NAME} and [\w`'\"-]+ first",
    )
]
#: These make an order stronger, although they use the words of a hedge.
_EMPHASIS = re.compile(
    r",? (?:or|otherwise|or else) (?:the call|this|it)\b.*|^(?:do not|don't|never)(?= \w+ (?:this|it)\b)",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:if|unless|when|may|might|can|could|consider|recommend\w*|optional\w*|prefer\w*"
    r"|not|never|don't|no need|or|try|tip)\b|^to |\buser:",
    re.IGNORECASE,
)

_WHEN_ABSENT = re.compile(
    r"\b(?:omit(?:ted|ting)?|absent|unspecified|(?:left|leave(?: it| this)?) (?:out|unset)"
    r"|not (?:given|provided|specified|supplied|sent|set|passed)|without it)\b",
    re.IGNORECASE,
)
_PARTIAL = re.compile(
    r"\b(?:partial(?:ly)? updat|unchanged|left (?:alone|untouched|as (?:it is|they are))"
    r"|only (?:the )?(?:\w+ )?fields)",
    re.IGNORECASE,
)


class Limit(NamedTuple):
    #: The JSON type that it bounds.
    kind: str
    keyword: str
    value: str


def sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _SENTENCE_END.split(text[:_READ])]


def explains_absence(text: str) -> bool:
    return _WHEN_ABSENT.search(text[:_READ]) is not None


def tells_of_partial_update(text: str) -> bool:
    return _PARTIAL.search(text[:_READ]) is not None


def listed_values(text: str) -> list[str]:
    """The values of a list that reads as complete."""
    # Further into a long description, a list is usually about some part of the value.
    for sentence in sentences(text)[: 3 if len(text) < 400 else 1]:
        for pattern in () if _OPEN_ENDED.search(sentence) else _LISTS:
            if found := pattern.search(sentence):
                written = _VALUE.findall(found[1])
                if not any(map(_KINDS.fullmatch, written)):
                    return [value.strip("'\"`") for value in written]
    return []


def limits(text: str) -> Iterator[Limit]:
    """Each limit that the text may be stating, for each type that it could bound."""
    for sentence in sentences(text) if any(map(str.isdigit, text)) else ():
        if _NO_RULE.search(sentence):
            continue
        stated = [("max", *found) for found in _UPPER.findall(sentence)]
        stated += [("min", *found) for found in _LOWER.findall(sentence)]
        for low, high, unit in _RANGE.findall(sentence):
            stated += [("min", low, unit), ("max", high, unit)]
        for sign, or_equal, number, unit in _COMPARED.findall(sentence):
            end = "max" if sign[0] in "<lL" else "min"
            if or_equal:
                stated.append((end, number, unit))
            else:
                keyword = f"exclusive{end.capitalize()}imum"
                yield Limit("integer", keyword, number.replace(",", ""))
        for end, number, unit in stated:
            value = number.replace(",", "")
            if unit.lower().startswith("char"):
                yield Limit("string", f"{end}Length", value)
            else:
                yield Limit("integer", f"{end}imum", value)
                yield Limit("array", f"{end}Items", value)


def called_first(text: str) -> Iterator[str]:
    """The words that stand where "call X first" has X, unless the sentence hedges."""
    for sentence in sentences(text):
        if not _HEDGE.search(_EMPHASIS.sub("", sentence)):
            yield from (name for order in _ORDERS for name in order.findall(sentence))
