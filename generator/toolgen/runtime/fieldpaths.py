"""The paths in a `match`, such as `session_id` or `orders[].id`."""

import re
from collections.abc import Container
from typing import Any

EACH = "[]"


def steps_of(path: str, root_keys: Container[str]) -> list[str]:
    """The keys and list crossings of `path`. A key that spells all of it wins."""
    if path in root_keys:
        return [path]
    return [step for step in re.split(r"(\[\])|\.", path) if step]


def values_at(data: Any, path: str) -> list[Any]:
    """Every value, other than null, that `path` reaches in JSON data."""
    found = [data]
    for step in steps_of(path, data if isinstance(data, dict) else ()):
        if step == EACH:
            found = [item for held in found if isinstance(held, list) for item in held]
        else:
            found = [held.get(step) for held in found if isinstance(held, dict)]
    return [value for value in found if value is not None]
