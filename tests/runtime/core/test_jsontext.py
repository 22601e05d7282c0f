from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum
from uuid import UUID

import pytest

from toolgen.runtime.core.jsontext import UnreadableError, encode

Colour, Size = Enum("Colour", {"RED": "red"}), IntEnum("Size", {"BIG": 3})


@dataclass
class Visit:
    day: date


class Name(str):
    def __str__(self):
        return "not its text"


def looped():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ((1, namedtuple("Pair", "a b")(2.5, None)), "[1,[2.5,null]]"),
        (OrderedDict(a=Name("é")), '{"a":"é"}'),
        ([Colour.RED, Size.BIG], '["red",3]'),
        ([Decimal("19.99"), Decimal(10**30 + 1)], f"[19.99,{10**30 + 1}]"),
        (Visit(date(2030, 1, 31)), '{"day":"2030-01-31"}'),
        (datetime(2030, 1, 31, tzinfo=UTC), '"2030-01-31T00:00:00Z"'),
        (time(9, tzinfo=timezone(timedelta(hours=1))), '"09:00:00+01:00"'),
        (UUID(int=1), '"00000000-0000-0000-0000-000000000001"'),
        ({2: 0, True: 0, None: 0, Colour.RED: 0}, '{"2":0,"true":0,"null":0,"red":0}'),
    ],
)
def test_python_values_are_written_as_their_json(value, text):
    assert encode(value).decode() == text


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([float("nan")], "finite"),
        ({"a": Decimal("Infinity")}, "finite"),
        ([b"bytes"], "only JSON values"),
        ([{1}], "only JSON values"),
        ({(1, 2): 0}, "only JSON values"),
        ({1: 0, "1": 0}, "each key once"),
        ({"\ud800": 0}, "Unicode"),
        ([10**4300], "fewer digits"),
        (looped(), "Nest at most"),
    ],
)
def test_what_json_cannot_hold_is_refused(value, cause):
    with pytest.raises(UnreadableError, match=cause):
        encode(value)
