"""Finding the tools in MCP, Anthropic, OpenAI, Gemini and Bedrock definitions."""

import re
from collections.abc import Iterator
from typing import Any

from toolgen.importing.imported import Imported, Skipped
from toolgen.runtime.core.jsontext import fresh_copy
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.keywords import subschemas
from toolgen.schema.vocabulary import COUNTS

#: The keys under which a request, a listing or an envelope holds its tools.
_WRAPPERS = (
    *("result", "toolConfig", "tools", "functions", "function", "toolSpec"),
    *("functionDeclarations", "function_declarations"),
)
_SCHEMA_KEYS = {
    "input_schema": (
        "inputSchema",
        "input_schema",
        "parametersJsonSchema",
        "parameters_json_schema",
        "parameters",
    ),
    "output_schema": (
        "outputSchema",
        "output_schema",
        "responseJsonSchema",
        "response_json_schema",
        "response",
    ),
}


def find_definitions(held: Any, path: Path = ()) -> Iterator[Imported | Skipped]:
    if isinstance(held, list):
        for index, entry in enumerate(held):
            yield from find_definitions(entry, (*path, index))
    elif not isinstance(held, dict):
        if path:
            yield Skipped(path, None, "it is not a tool definition")
    elif wrappers := [
        key for key in _WRAPPERS if isinstance(held.get(key), dict | list)
    ]:
        for key in wrappers:
            yield from find_definitions(held[key], (*path, key))
    elif "cachePoint" not in held and (path or "name" in held):
        yield _definition(held, path)


def _definition(entry: dict[str, Any], path: Path) -> Imported | Skipped:
    schemas, places = {}, {}
    for role, keys in _SCHEMA_KEYS.items():
        if key := next((key for key in keys if entry.get(key) is not None), None):
            steps: Path = (key,)
            schema = fresh_copy(entry[key])
            if isinstance(schema, dict) and schema.keys() == {"json"}:
                steps, schema = (key, "json"), schema["json"]
            is_gemini = any("eclarations" in str(step) for step in path) or _shouts(
                schema
            )
            if key in ("parameters", "response") and is_gemini:
                _from_gemini(schema)
            schemas[role], places[role] = schema, steps
    kind, name = entry.get("type", "function"), entry.get("name")
    if "input_schema" not in schemas and (kind != "function" or "name" not in entry):
        label = name or entry.get("type")
        reason = "it is not a function with a JSON Schema"
        return Skipped(path, label if isinstance(label, str) else None, reason)
    if not (name and isinstance(name, str)):
        return Skipped(path, None, "it has no name")
    contract = {
        "name": name,
        "description": entry.get("description") or entry.get("title"),
        "effect": _effect(entry.get("annotations")),
        "input_schema": {"type": "object", "properties": {}},
    }
    return Imported(path, contract | schemas, places)


def _effect(annotations: object) -> str | None:
    hints = annotations if isinstance(annotations, dict) else {}
    if hints.get("readOnlyHint") is True:
        return "read"
    destructive = hints.get("destructiveHint")
    return (
        None
        if not isinstance(destructive, bool)
        else "destructive" if destructive else "write"
    )


def _shouts(schema: object) -> bool:
    return isinstance(schema, dict) and str(schema.get("type")).isupper()


def _from_gemini(node: Any) -> None:
    """Gemini's `parameters` is a protobuf message that only resembles JSON Schema."""
    if not isinstance(node, dict):
        return
    for written in [*node]:
        key, value = re.sub(r"_(\w)", lambda m: m[1].upper(), written), node.pop(
            written
        )
        if key in ("ref", "defs"):
            key = f"${key}"
            value = (
                value.replace("#/defs/", "#/$defs/")
                if isinstance(value, str)
                else value
            )
        elif key == "type" and isinstance(value, str):
            value = value.lower()
        elif key in COUNTS:
            value = _unquoted(value)
        if key != "propertyOrdering" and (key, value) not in (
            ("format", "enum"),
            ("type", "type_unspecified"),
        ):
            node[key] = value
    if node.get("type") in ("integer", "number") and isinstance(node.get("enum"), list):
        node["enum"] = [_unquoted(value) for value in node["enum"]]
    for _, inner in subschemas(node):
        _from_gemini(inner)


def _unquoted(value: object) -> object:
    return (
        int(value)
        if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value)
        else value
    )
