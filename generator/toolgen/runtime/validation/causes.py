"""Why a value breaks a constraint, where the constraint alone does not make that plain."""

import re
from typing import Any
from urllib.parse import quote

from ..core.jsontext import MAX_EXPONENT, PAST_DECIMAL_LIMITS
from ..core.wording import names
from ..schema.view import SchemaView

_FRACTION = r".*\d[.,]\d"
_TIME = r"\d\d:\d\d:\d\d(\.\d+)?"
_DAY = r"\d{4}-\d\d-\d\d"
_NO_SUCH_DAY = "That day is not in the calendar."
_NO_OFFSET = "End with Z or an offset such as +02:00."
_NO_SCHEME = (r"(?![A-Za-z][A-Za-z0-9+.-]*:)", "Start with a scheme, such as https://.")
#: For each format or encoding, how a mistaken string starts, and what to say of it.
_MISTAKES = {
    "uri": [_NO_SCHEME],
    "iri": [_NO_SCHEME],
    "date": [(rf"{_DAY}$", _NO_SUCH_DAY), (rf"{_DAY}[Tt ]", "Leave the time out.")],
    "time": [(rf"{_TIME}$", _NO_OFFSET)],
    "date-time": [
        (rf"{_DAY} ", "Put T between the date and the time."),
        (rf"{_DAY}$", "Add the time."),
        (rf"{_DAY}.\d\d:\d\d(?!:)", "Include the seconds."),
        (rf"{_DAY}.[\d:.]+$", _NO_OFFSET),
        (rf"{_DAY}T{_TIME}(Z|[+-]\d\d:\d\d)$", "That day or time does not exist."),
    ],
    "decimal": [
        (r"-?[\d.]*,", "Use a point before the fraction, and no other separator."),
        (r"-?[\d.]+[eE][-+]?\d", "Write the digits out, without an exponent."),
        (r"-?0\d", "Leave the leading zeros out."),
        (r"(?s).*[^\d.,eE-]", "Send the number alone, with no unit, plus or space."),
        (rf"-?[\d.]{{{MAX_EXPONENT}}}", PAST_DECIMAL_LIMITS),
    ],
    "duration": [
        (
            _FRACTION,
            "Use whole numbers, in a smaller unit if need be: PT1H30M, not PT1.5H.",
        ),
        (r".*-", "A duration cannot be negative."),
        (r"P(\d+[YMD])+\d+W|P\d+W.", "Weeks stand alone, so count in days."),
        (r"P[^T]*[HS]", "Put T before hours, minutes and seconds."),
        (r".*(Y\d+D|H\d+S)", "Skip no unit between two others: PT1H0M5S, not PT1H5S."),
    ],
    "email": [(r".*<", "Send the address alone, without a name.")],
    "base64": [
        (r"data:", "Leave the `data:` prefix out."),
        (r"\S*\s", "Leave spaces and line breaks out."),
        (r"[^_-]*[_-]", "Use + and / in place of - and _."),
        (r"[A-Za-z0-9+/]+=?$", "Pad it with = to a multiple of 4 characters."),
    ],
}
_ADDRESSES = ("uri", "uri-reference", "iri", "iri-reference")
#: Only the start of a long string is looked at.
_READ = 10_000


def causes(view: SchemaView, keyword: str, demand: Any, value: Any) -> list[str]:
    """Sentences about a `value` that breaks `keyword: demand`. None repeats the value."""
    if keyword in ("format", "contentEncoding"):
        return _of_text(demand.lower(), value[:_READ])
    if keyword == "minProperties":
        absent = [
            k for k, held in view.properties.items() if held.types and k not in value
        ]
        return (
            [f"Add {int(demand) - len(value)} more of {names(absent)}."]
            if absent
            else []
        )
    if keyword == "maxProperties":
        spare = [
            key for key in view.properties if key in value and key not in view.required
        ]
        return (
            [f"Leave out {len(value) - int(demand)} of {names(spare)}."]
            if spare
            else []
        )
    return []


def _of_text(form: str, text: str) -> list[str]:
    found = [said for start, said in _MISTAKES.get(form, ()) if re.match(start, text)]
    if form in _ADDRESSES and _needs_percent_encoding(text, form.startswith("iri")):
        found.append(
            "Percent-encode each space, stray % and other character that an address "
            "cannot hold, as in %20."
        )
    return found


def _needs_percent_encoding(text: str, takes_any_letter: bool) -> bool:
    if takes_any_letter:
        text = text.encode("ascii", errors="ignore").decode()
    # Brackets are for an IPv6 host alone.
    text = re.sub(r"%[0-9A-Fa-f]{2}|(?<=//)\[[0-9A-Fa-f:.]+\]", "", text)
    return quote(text, safe=":/?#@!$&'()*+,;=") != text or text.count("#") > 1
