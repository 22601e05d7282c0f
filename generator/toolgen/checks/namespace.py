"""The names, other than built-ins, that a compiled check may use."""

from datetime import timedelta
from typing import NamedTuple

from msgspec import UNSET

from toolgen.runtime.validation import exact


class Global(NamedTuple):
    value: object
    #: Where a validator module imports it from.
    module: str


GLOBALS = {
    "timedelta": Global(timedelta, "datetime"),
    "UNSET": Global(UNSET, "msgspec"),
    "exact": Global(exact, ".._runtime.validation"),
}
