"""BFCL's requests with their right calls, and mistakes to plant in those calls."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tests.corpus.data import CORPUS

#: The first requests of the shuffled list are the ones that wordings were tried on.
TUNING = 170


class Task(NamedTuple):
    id: str
    prompt: str
    tools: list[dict[str, Any]]
    tool: str
    #: The right values of each argument.
    accept: dict[str, list[Any]]
    optional: list[str]

    @property
    def wanted(self) -> dict[str, Any]:
        """The definition of the right tool."""
        return next(tool for tool in self.tools if tool["name"] == self.tool)

    def is_right(self, tool: str, arguments: Any) -> bool:
        if tool != self.tool or not isinstance(arguments, dict):
            return False
        fields = self.wanted["inputSchema"].get("properties", {})
        needed = self.accept.keys() - self.optional
        # A tool gets its defaults, and cannot tell them from what was left out.
        given = {
            key: _loosely(value)
            for key, value in arguments.items()
            if value is not None
            and (key in needed or value != fields.get(key, {}).get("default"))
        }
        return needed <= given.keys() and all(
            value in map(_loosely, self.accept.get(key, ()))
            for key, value in given.items()
        )


def _loosely(value: Any) -> Any:
    """BFCL compares strings without case, spaces or punctuation."""
    if isinstance(value, list):
        return [*map(_loosely, value)]
    return re.sub(r"[\W_]", "", value.lower()) if isinstance(value, str) else value


def shuffled_tasks() -> list[Task]:
    paths = sorted((CORPUS / "tasks").glob("*.jsonl"))
    lines = [line for path in paths for line in path.read_bytes().splitlines()]
    random.Random(0).shuffle(lines)
    return [Task(**json.loads(line)) for line in lines]


def mistakes(task: Task) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each kind of mistake that the tool allows, made in an otherwise right call."""
    schema = task.wanted["inputSchema"]
    right = {k: v[0] for k, v in task.accept.items() if v and k not in task.optional}
    fields = {key: schema["properties"].get(key, {}) for key in right}
    for key in [key for key in schema.get("required", ()) if key in right][-1:]:
        others = {k: v for k, v in right.items() if k != key}
        yield "missing key", others
        yield "misspelt key", others | {
            key[:-1] if len(key) > 4 else key * 2: right[key]
        }
    for key in [key for key in right if isinstance(right[key], int | float | str)][:1]:
        yield "wrong type", right | {key: {"value": right[key]}}
    for key in [key for key in right if "enum" in fields[key]][:1]:
        yield "wrong enum value", right | {key: f"{right[key]} option"}


def planted(task: Task) -> tuple[str, dict[str, Any]] | None:
    """One of the task's mistakes, always the same."""
    choices = [*mistakes(task)]
    return random.Random(task.id).choice(choices) if choices else None
