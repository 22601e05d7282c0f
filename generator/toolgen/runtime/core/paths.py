"""Places in JSON data: JSON Pointers, and `match` paths such as `orders[].id`."""

import re
from collections.abc import Container, Iterable
from typing import Any, TypeAlias

Path: TypeAlias = tuple[str | int, ...]

#: The step of a `match` path that crosses a list.
EACH = "[]"
#: A key is cut to this length in a path, which may be written once for each item below.
_LONGEST_STEP = 1000


def pointer(path: Iterable[str | int]) -> str:
    """The JSON Pointer of a path."""
    text = ""
    for step in path:
        step = f"{step}"
        if "~" in step or "/" in step or len(step) > _LONGEST_STEP:
            step = step[:_LONGEST_STEP].replace("~", "~0").replace("/", "~1")
        text = f"{text}/{step}"
    return text


def split_pointer(text: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:]]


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


def pruned(data: Any, paths: Iterable[str]) -> Any:
    """JSON data with only the parts that `paths` reach, each in its place."""
    root_keys = data if isinstance(data, dict) else ()
    return _along(data, [steps_of(path, root_keys) for path in paths])


def _along(data: Any, routes: list[list[str]]) -> Any:
    if [] in routes:
        return data
    onward: dict[str, list[list[str]]] = {}
    for step, *rest in routes:
        onward.setdefault(step, []).append(rest)
    if isinstance(data, list) and EACH in onward:
        return [_along(item, onward[EACH]) for item in data]
    if isinstance(data, dict):
        return {key: _along(data[key], onward[key]) for key in onward if key in data}
    return None
