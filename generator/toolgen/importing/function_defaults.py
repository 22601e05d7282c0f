"""Keeping secrets out of a function's contract, which is committed and sent to a model.

Python works out `key: str = os.environ["KEY"]` when the module is loaded, so a default
can hold any text that the process knows.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from toolgen.backends.redaction import is_credential
from toolgen.importing.imported import Note
from toolgen.runtime.schema.keywords import Node, walk

#: These are text only in JSON. A date is not among them, since it may be `today()`.
_TIME_OR_DURATION = re.compile(r"\d\d:\d\d:\d\d|-?P[\d.YMWDTHS]+")
_HINT = (
    "The function still applies it. If a model should not set it, delete the argument."
)


def drop_private_defaults(schema: Node, definitions: Iterable[Any]) -> list[Note]:
    """`definitions` are the function and the classes that `schema` was made from."""
    nodes = [node for _, node in walk(schema)]
    choices = [[*node.get("enum", ()), node.get("const"), ""] for node in nodes]
    shown_anyway = {text for _, text in _texts("", choices)}

    def is_public(name: str, text: str) -> bool:
        if text in shown_anyway or _TIME_OR_DURATION.fullmatch(text):
            return True
        return not is_credential(name) and any(
            text in _literals(definition) for definition in definitions
        )

    notes = []
    for node in nodes:
        for name, member in node.get("properties", {}).items():
            default = member.get("default") if isinstance(member, dict) else None
            if not all(is_public(*named) for named in _texts(name, default)):
                del member["default"]
                message = (
                    f"the default of `{name}` may be a secret or vary, and is left out"
                )
                notes.append(Note((), "private-default", message, _HINT))
    return notes


def _texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Each text in `value`, with the names that it stands under."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(name, item)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _texts(f"{name}.{key}", member)


@cache
def _literals(definition: Any) -> set[object]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(definition)))
    except (
        OSError,
        TypeError,
        SyntaxError,
    ):  # it has no source, as a built-in has none
        return set()
    return {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
