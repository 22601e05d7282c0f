"""The key that tells a call from all others. Its id cannot: servers reuse those."""

import hashlib
import os
import re
from itertools import count
from time import time_ns

_DATED = re.compile(r"([0-9a-f]{16})-[0-9a-f]{24}")


def new_key() -> str:
    """For a call that will be delivered again. Nobody can guess it, and it has a date."""
    return f"{time_ns():016x}-{os.urandom(12).hex()}"


def derived_key(made: int, *parts: object) -> str:
    """For a call that a framework keeps: `parts` say which call of which message it is.

    `made` is when the message was written, in Unix nanoseconds. All of these have to be
    the same each time that the call is delivered.
    """
    return f"{made:016x}-{digest(parts)[:24]}"


def digest(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def made_at(key: str) -> int:
    """In Unix nanoseconds. A key without a date counts as older than any other."""
    dated = _DATED.fullmatch(key)
    return int(dated[1], 16) if dated else 0


class _QuickKeys:
    """For calls that are delivered once: `prefix` and the next of `numbers`.

    Counting is far quicker than `new_key`. A call without an id gets this as its id too.
    """

    def __init__(self) -> None:
        self.numbers = count()
        self.restart()

    def restart(self) -> None:
        self.prefix = f"call_{os.urandom(12).hex()}_"


QUICK_KEYS = _QuickKeys()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=QUICK_KEYS.restart)
