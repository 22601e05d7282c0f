"""Finding the tool definitions in a listing, a request, a manifest or a dump."""

import json
from collections.abc import Iterator
from typing import Any

from toolgen.importing.entries import (
    PARAMETER_KEYS,
    TOOL_SCHEMAS,
    description_in,
    is_bare_schema,
    name_in,
    read_entry,
)
from toolgen.importing.imported import Imported, Skipped
from toolgen.importing.spelling import bare, first_of, keys_among, unpacked
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.keywords import Node

_Entries = Iterator[Imported | Skipped]

#: Whatever stands under one of these keys is meant as a tool, or as several.
_HOLDERS = (
    *("tools", "toolspec", "toolspecification", "tooldefinitions"),
    *("functions", "function", "functiondeclarations", "languagemodeltools", "apilist"),
)
#: These hold what looks like a tool and is not: calls, prompts, packages and so on.
_LOOKALIKES = frozenset(
    {"toolcalls", "toolcall", "functioncall", "tooluse", "toolchoice", "cachepoint"}
    | {"prompts", "responseformat", "example", "dependencies", "devdependencies"}
)


def find_definitions(source: Any) -> list[Imported | Skipped]:
    """Each entry once, since a log or a training set repeats its tools in every record."""
    distinct: dict[object, Imported | Skipped] = {}
    for entry in _at_root(source):
        if isinstance(entry, Imported):
            distinct.setdefault(json.dumps(entry.contract, sort_keys=True), entry)
        else:
            distinct.setdefault((entry.name or entry.path, entry.reason), entry)
    return [*distinct.values()]


def _at_root(source: Any) -> _Entries:
    if isinstance(source, list):
        yield from _listed(source, ())
    elif isinstance(source, dict):
        # A manifest has a name and a description too, so those do not make a tool.
        has_parameters = name_in(source) and keys_among(source, PARAMETER_KEYS)
        if has_parameters or source.get("type") == "function":
            yield from _listed(source, ())
        else:
            yield from _within(source, ())


def _listed(held: Any, path: Path, label: str | None = None) -> _Entries:
    """At a place for tools, where each entry is read or named. `label` is its key in a map."""
    held = unpacked(held)
    if isinstance(held, list):
        for index, entry in enumerate(held):
            yield from _listed(entry, (*path, index))
    elif not isinstance(held, dict):
        name = held if isinstance(held, str) else label
        yield Skipped(path, name and name[:80], "it is not a tool definition")
    elif _is_split_function(held):
        beside = {key: held[key] for key in held if key != "function"}
        yield read_entry(held["function"] | beside, path, name_in(held["function"]))
    elif _is_surely_a_tool(held, label):
        yield read_entry(held, path, name_in(held) or label)
    elif _is_map_of_tools(held, path):
        for key, entry in held.items():
            yield from _listed(entry, (*path, key), key)
    elif inner := [*_within(held, path)]:
        yield from inner
    elif not _is_an_empty_envelope(held):
        yield read_entry(held, path, name_in(held) or label)


def _within(held: Any, path: Path) -> _Entries:
    """Anywhere else, where only a holder or an unmistakable tool counts."""
    if isinstance(held, list):
        if any(map(_is_surely_a_tool, held)):
            yield from _listed(held, path)
        else:
            for index, entry in enumerate(held):
                yield from _within(entry, (*path, index))
    elif isinstance(held, dict):
        holders = _holders(held)
        is_a_map = _holds_only_objects(held) and any(
            _is_surely_a_tool(value, key) for key, value in held.items()
        )
        for key, value in held.items():
            if bare(key) in _LOOKALIKES or _is_a_schemas_own(held, key):
                continue
            if key in holders or _is_surely_a_tool(value):
                yield from _listed(value, (*path, key))
            elif is_a_map and keys_among(value, PARAMETER_KEYS):
                yield from _listed(value, (*path, key), key)
            else:
                yield from _within(value, (*path, key))


def _holders(held: Node) -> list[str]:
    def holds_tools(value: Any) -> bool:
        if isinstance(
            value, dict
        ):  # a server's capabilities have `tools: {listChanged: true}`
            return not all(isinstance(member, bool) for member in value.values())
        return isinstance(value, list)

    return [
        key for key in keys_among(held, _HOLDERS) if holds_tools(unpacked(held[key]))
    ]


def _lists_tools(held: Any) -> bool:
    lists = (held[key] for key in _holders(held)) if isinstance(held, dict) else ()
    return any(
        isinstance(each, list) and each and _holds_only_objects(each) for each in lists
    )


def _holds_only_objects(held: Node | list[Any]) -> bool:
    members = held.values() if isinstance(held, dict) else held
    return all(isinstance(member, dict) and member for member in members)


def _is_a_schemas_own(held: Node, key: str) -> bool:
    """Whether the key holds parameters, one of which may be called `tools`."""
    return (
        bare(key) in PARAMETER_KEYS
        and bool(name_in(held) or description_in(held) or held.get("type") == "object")
        and not (_is_surely_a_tool(held[key]) or _lists_tools(held[key]))
    )


def _is_surely_a_tool(held: Any, label: str | None = None) -> bool:
    if not (isinstance(held, dict) and (name_in(held) or label)) or _lists_tools(held):
        return False
    if keys_among(held, TOOL_SCHEMAS):
        return True
    parameters = unpacked(first_of(held, "parameters", "arguments", "args", "inputs"))
    if isinstance(parameters, dict):
        if "properties" in parameters and first_of(held, "parameters"):
            return True
        parameters = [*parameters.values()]
    return (
        bool(name_in(held) and description_in(held))
        and isinstance(parameters, list)
        and any(isinstance(each, dict) and "type" in each for each in parameters)
    )


def _is_split_function(held: Node) -> bool:
    """Whether the parameters stand beside `function`, and not in it."""
    function = held.get("function")
    return (
        isinstance(function, dict)
        and bool(name_in(function) and keys_among(held, PARAMETER_KEYS))
        and not keys_among(function, PARAMETER_KEYS)
    )


def _is_map_of_tools(held: Node, path: Path) -> bool:
    """As in `tools: {weather: {...}}`, where the keys are the names."""
    return (
        bool(path)
        and bare(path[-1]) in ("tools", "functions")
        and not (_holders(held) or is_bare_schema(held))
        and _holds_only_objects(held)
    )


def _is_an_empty_envelope(held: Node) -> bool:
    """A server or a request without tools, or Bedrock's mark for caching."""
    is_envelope = _holders(held) or keys_among(held, ("messages", "cachepoint"))
    return bool(is_envelope) and not keys_among(held, PARAMETER_KEYS)
