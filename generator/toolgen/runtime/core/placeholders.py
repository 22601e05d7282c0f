"""The `{names}` in a precondition's description and hint. `{{name}}` is literal.

A placeholder is a plain name, or a path that starts at an argument: `{order-no}`,
`{box.size}`, `{args.box}`. Anything else in braces is text. `keys` are the arguments.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from .jsontext import compact
from .wording import bounded, name

_Steps: TypeAlias = list[str]

_IN_BRACES = re.compile(r"\{\{([\w.-]+)\}\}|\{([\w.-]+)\}")


def placeholders(text: str, keys: Collection[str]) -> list[_Steps]:
    paths = dict.fromkeys(path for _, path in _IN_BRACES.findall(text))
    return [steps for path in paths if (steps := _steps(path, keys))]


def with_names(text: str, keys: Collection[str]) -> str:
    """For a definition, which is written before there are values."""
    return with_values(text, keys, {})


def with_values(text: str, keys: Collection[str], values: Mapping[str, Any]) -> str:
    """`values` is JSON data, and need not be only arguments. What it lacks is named."""

    def filled(found: re.Match[str]) -> str:
        escaped, path = found.groups()
        if not (steps := _steps(escaped or path, keys)):
            return found[0]
        return f"{{{escaped}}}" if escaped else _shown(steps, values)

    return _IN_BRACES.sub(filled, text)


def _steps(path: str, keys: Collection[str]) -> _Steps:
    if path in keys or path.isidentifier():
        return [path]
    first, *rest = path.split(".")
    return [first, *rest] if first in keys else rest if first == "args" else []


def _shown(steps: _Steps, held: Any) -> str:
    for key in steps:
        if not isinstance(held, Mapping) or key not in held:
            return name(".".join(steps))
        held = held[key]
    return bounded(held if isinstance(held, str) else compact(held))
