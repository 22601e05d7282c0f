"""What OpenAI's two APIs share: their dialects, and the options of a request."""

from typing import Any

from ..definitions.dialect import (
    COMMON_FORMATS,
    EVERYTHING,
    Dialect,
    Limits,
    fits_a_grammar,
    has_no_unicode_class,
    keeping,
)
from ..definitions.writer import Definition
from ..schema.keywords import CONSTRAINTS, Node, walk
from .reply import Message

MAX_TOOLS = 128


def _accepts_as_written(schema: Any) -> bool:
    """Whether a subschema that is not lowered avoids what plain mode refuses."""
    for _, node in walk(schema):
        patterns = [node.get("pattern", ""), *node.get("patternProperties", ())]
        lacks_items = "array" in node.get("type", ()) and "items" not in node
        lists_containers = any(isinstance(v, dict | list) for v in node.get("enum", ()))
        if (
            lacks_items
            or lists_containers
            or not all(map(has_no_unicode_class, patterns))
        ):
            return False
    return True


PLAIN = Dialect(
    {
        **EVERYTHING,
        "pattern": has_no_unicode_class,
        "patternProperties": lambda held: all(map(has_no_unicode_class, held)),
        "allOf": lambda rules: all(map(_accepts_as_written, rules)),
        "propertyNames": _accepts_as_written,
    }
)
STRICT = Dialect(
    {
        **keeping(*CONSTRAINTS["number"], "minItems", "maxItems"),
        "enum": lambda values: not any('"' in f"{v}" or "\n" in f"{v}" for v in values),
        "format": COMMON_FORMATS.__contains__,
        "pattern": fits_a_grammar,
    },
    strict=True,
    null_for_absent=True,
    limits=Limits(
        properties=5000,
        depth=10,
        enum_values=1000,
        characters=120_000,
        long_enum_characters=15_000,
    ),
)


def function(tool: Definition) -> Node:
    return {
        "name": tool.contract.callable_name,
        "description": tool.description,
        "parameters": tool.schema,
    }


def user_message(text: str) -> Message:
    return {"role": "user", "content": text}


def added_tools(options: Node) -> list[Any]:
    return [*(options.get("tools") or ())]


def unforced(options: Node) -> Node:
    choice: Any = options.get("tool_choice")
    match choice:
        case {"type": "allowed_tools", "allowed_tools": allowed}:  # Chat's form
            choice = {**choice, "allowed_tools": allowed | {"mode": "auto"}}
        case {"type": "allowed_tools"}:
            choice = {**choice, "mode": "auto"}
        case "required" | "any" | dict():
            choice = "auto"
        case _:
            return options
    return options | {"tool_choice": choice}
