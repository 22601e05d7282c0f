"""What an observer may repeat of a call, most of which a model or a user wrote."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from ..calls.outcome import Outcome
from ..core.paths import pointer, split_pointer
from ..core.rejection import MAX_PROBLEMS, clip
from ..definitions.lowering import safe_names
from ..providers import provider_named
from ..schema.view import Schema, SchemaView
from ..validation.catalog import Catalog

#: Stands for an index, and for a key that is data.
ANY_STEP = "*"

_MAX_TEXT = 200
_LIKE_AN_ARGUMENT = re.compile(r"[A-Za-z_][A-Za-z_-]{0,38}[0-9]?")


def bounded(text: object) -> str:
    """Short, and fit for UTF-8."""
    return encodable(clip(str(text), _MAX_TEXT))


def encodable(text: str) -> str:
    """With each lone surrogate as its escape."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def problem_fields(outcome: Outcome) -> dict[str, str]:
    """The code of the first problem at each field."""
    fields: dict[str, str] = {}
    for problem in outcome.problems:
        invented = problem.code == "unknown_argument"
        fields.setdefault(_field(outcome, problem.path, invented), problem.code)
    return fields


def repaired_fields(outcome: Outcome) -> dict[str, str]:
    """The kind of repair at each of the first few fields."""
    return {
        _field(outcome, repair.path, repair.kind == "ignored_key"): repair.kind
        for repair in outcome.repairs[:MAX_PROBLEMS]
    }


def _field(outcome: Outcome, path: str, undeclared: bool) -> str:
    """`/lines/3/price` is `/lines/*/price`, and a key of a map is `*` as well."""
    if not path:
        return path
    root, originals = _schema(outcome.tool, outcome.provider)
    return bounded(pointer(_steps(root, originals, split_pointer(path), undeclared)))


def _steps(
    view: SchemaView, originals: Mapping[str, str], steps: list[str], undeclared: bool
) -> Iterator[str]:
    for depth, step in enumerate(steps, 1):
        declared = view.possible_properties
        key = step if step in declared else originals.get(step, step)
        if key in declared:
            yield key
            view = declared[key]
        elif undeclared and depth == len(steps):
            yield step if _is_a_guessed_name(view, step) else ANY_STEP
        else:
            yield ANY_STEP
            is_index = step.isdecimal() and "array" in view.types
            view = view.possible_items if is_index else view.child(step)


def _is_a_guessed_name(view: SchemaView, key: str) -> bool:
    """What a model took an argument to be called tells the author what to rename."""
    is_a_map = any(
        s.patterns or s.has("propertyNames") for s in (view, *view.conditional)
    )
    return not is_a_map and bool(_LIKE_AN_ARGUMENT.fullmatch(key))


@cache
def _schema(name: str, provider: str | None) -> tuple[SchemaView, dict[str, str]]:
    """A tool's arguments, and the contract's spelling of the keys that were renamed."""
    catalog: Catalog = import_module("...catalog", __package__).CATALOG
    # Of another package's tool, no key is known to be safe.
    schema = catalog.tool(name).input if name in catalog.entries else Schema({})
    renamed = (
        safe_names(schema.document, provider_named(provider).plain) if provider else {}
    )
    return schema.root, {safe: key for key, safe in renamed.items()}
