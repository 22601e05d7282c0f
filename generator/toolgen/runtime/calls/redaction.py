"""The paths of a call's problems and repairs, without the keys that are a user's data."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ..core.paths import pointer, split_pointer
from ..core.wording import bounded
from .binding import Binding

if TYPE_CHECKING:
    from ..schema.view import SchemaView

#: Stands for an index, and for a key that is data.
_ANY_STEP = "*"
_LIKE_AN_ARGUMENT = re.compile(r"[A-Za-z_][A-Za-z_-]{0,38}[0-9]?")
_ABOUT_AN_UNDECLARED_KEY = ("unknown_argument", "ignored_key")


def redacted(
    binding: Binding | None, provider: str | None, causes: Iterable[tuple[str, str]]
) -> tuple[tuple[str, str], ...]:
    """The first cause at each field. `/lines/3/price` is the field `/lines/*/price`."""
    fields: dict[str, str] = {}
    for path, cause in causes:
        if binding and path:
            steps, root = split_pointer(path), binding.tool.input.root
            if translator := binding.translator(provider):
                steps = [translator.originals.get(step, step) for step in steps]
            shown = _shown(root, steps, cause in _ABOUT_AN_UNDECLARED_KEY)
            path = bounded(pointer(shown))
        fields.setdefault(path, cause)
    return tuple(fields.items())


def _shown(root: "SchemaView", steps: list[str], undeclared: bool) -> Iterator[str]:
    for depth, (holder, step) in enumerate(root.follow(steps), 1):
        guessed = (
            undeclared and depth == len(steps) and _is_a_guessed_name(holder, step)
        )
        yield step if guessed or step in holder.declared_keys else _ANY_STEP


def _is_a_guessed_name(view: "SchemaView", key: str) -> bool:
    """What a model took an argument to be called tells the author what to rename."""
    views = (view, *view.conditional)
    is_a_map = any(each.patterns or each.has("propertyNames") for each in views)
    return not is_a_map and bool(_LIKE_AN_ARGUMENT.fullmatch(key))
