"""One tool definition, in any provider's or framework's spelling, as a contract."""

import re
from collections.abc import Iterator
from typing import Any

from toolgen.importing.imported import Imported, Note, Skipped
from toolgen.importing.parameters import (
    Parameters,
    UnreadableParametersError,
    read_parameters,
    read_two_lists,
    schema_under,
)
from toolgen.importing.spelling import bare, first_of, keys_among
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.jsontypes import ALL_TYPES
from toolgen.runtime.schema.keywords import Node

#: Only a tool has one of these keys.
TOOL_SCHEMAS = (
    *("inputschema", "parametersjsonschema", "inputjsonschema", "parametersschema"),
    *("parameterschema", "paramsjsonschema", "paramsschema", "argsschema"),
    *("argsjsonschema", "argumentsschema", "toolcallschema", "fnschema"),
    "parameterdefinitions",
)
#: Calls, prompts and settings have these too.
_COMMON_KEYS = (
    *("parameters", "params", "arguments", "args", "inputs", "input"),
    *("inputparameters", "jsonschema", "schema"),
)
_TWO_LISTS = ("requiredparameters", "optionalparameters")
PARAMETER_KEYS = (*TOOL_SCHEMAS, *_COMMON_KEYS, *_TWO_LISTS, "properties")
_RESULT_KEYS = ("outputschema", "responsejsonschema", "outputjsonschema", "response")
_DESCRIPTIONS = ("modeldescription", "description", "desc", "apidescription", "summary")
_MAY_BE_PARAMETERS = re.compile(r"param|^arg|input|schema|field|signature")
_RESULTS = re.compile(r"output|result|return|response|meta")
_MORE_PARAMETERS = re.compile(
    r"(query|path|body|template|optional|)(param(eter)?s|arg(ument)?s)|(request)?body"
)

_NO_SCHEMA = Note(
    (),
    "no-schema",
    "the source gives no schema, so the contract takes any arguments",
    "Import from the running server with --stdio or its URL, or write `input_schema`.",
    "no-schema",
)


def name_in(entry: Node) -> str | None:
    name = first_of(entry, "name", "toolname", "functionname", "apiname")
    name = name or (entry.get("title") if is_bare_schema(entry) else None)
    return name if name and isinstance(name, str) else None


def description_in(entry: Node) -> str | None:
    texts = (entry[key] for key in keys_among(entry, (*_DESCRIPTIONS, "title")))
    return next((text for text in texts if isinstance(text, str) and text), None)


def is_bare_schema(entry: Node) -> bool:
    """LangChain takes the schema of the arguments for the tool, with its `title` as name."""
    return isinstance(entry.get("properties"), dict) and not keys_among(
        entry, (*TOOL_SCHEMAS, *_COMMON_KEYS)
    )


def read_entry(entry: Node, path: Path, name: str | None) -> Imported | Skipped:
    from_google = any("declarations" in bare(step) for step in path)
    try:
        parameters = _parameters(entry, from_google) or _unstated(entry, path)
        if parameters:
            _check_none_is_left(entry, parameters)
    except UnreadableParametersError as error:
        reason = f"its parameters cannot be read: {error}"
        hint = "Give them as a JSON Schema under `inputSchema`, or import with --stdio."
        return Skipped(path, name, reason, hint, "unreadable-parameters")
    if parameters is None or (name is None and not parameters.place):
        label = name or entry.get("type")
        reason = "it is not a function with a JSON Schema"
        return Skipped(path, label if isinstance(label, str) else None, reason)
    if name is None:
        return Skipped(path, None, "it has no name")
    annotations = first_of(entry, "annotations")
    hints = annotations if isinstance(annotations, dict) else {}
    contract = {
        "name": name,
        **_title(name, entry.get("title"), hints.get("title")),
        "description": description_in(entry),
        "effect": _effect(hints),
        **_idempotence(hints),
        "via": {"mcp": name},
        "input_schema": parameters.schema,
    }
    places = {"input_schema": parameters.place}
    for key in keys_among(entry, _RESULT_KEYS)[:1]:
        is_message = from_google and key == "response"
        schema, places["output_schema"], _ = schema_under(
            entry, key, from_google=is_message
        )
        contract["output_schema"] = _unwrapped(schema)
    return Imported(path, contract, places, parameters.notes)


def _parameters(entry: Node, from_google: bool) -> Parameters | None:
    """From the first key that can be read. An empty one counts only if all are empty."""
    if keys := keys_among(entry, _TWO_LISTS):
        # Beside a list of optional ones, plain `parameters` are the required ones.
        required = keys_among(entry, ("requiredparameters", "parameters"))[:1]
        return read_two_lists(entry, required + [k for k in keys if k not in required])
    if is_bare_schema(entry):
        own = ("name", "title", "description", "annotations")
        schema = {key: value for key, value in entry.items() if key not in own}
        schema["type"] = "object"
        read = read_parameters({"schema": schema}, "schema", from_google=from_google)
        return read._replace(place=())
    keys = keys_among(entry, (*TOOL_SCHEMAS, *_COMMON_KEYS))
    errors = []
    for key in [key for key in keys if entry[key]] or keys:
        try:
            is_message = from_google and key == "parameters"
            return read_parameters(entry, key, from_google=is_message)
        except UnreadableParametersError as error:
            errors.append(error)
    if errors:
        raise errors[0]
    return None


def _check_none_is_left(entry: Node, parameters: Parameters) -> None:
    """A source may keep parameters in several places, such as a query and a body."""
    read = {*_names_in(parameters.schema | {"type": "object"})}
    for key, value in entry.items():
        if key not in parameters.place[:1] and _MORE_PARAMETERS.fullmatch(bare(key)):
            for name in _names_in(value):
                if name not in read:
                    raise UnreadableParametersError(f"`{key}` also has `{name}`")
        is_spare = key not in parameters.place[:1] and not _RESULTS.search(bare(key))
        if not read and is_spare and _holds_typed_members(value):
            raise UnreadableParametersError(f"`{key}` is in no known form")


def _holds_typed_members(held: object) -> bool:
    """Whether it looks like a map or a list of parameters."""
    members = [*held.values()] if isinstance(held, dict) else held
    return isinstance(members, list) and any(
        isinstance(member, dict) and member.get("type") in tuple(ALL_TYPES)
        for member in members
    )


def _names_in(held: object) -> Iterator[str]:
    """The parameters in a list of named ones, a schema or an OpenAPI request body."""
    match held:
        case list():
            named = (name_in(each) for each in held if isinstance(each, dict))
            yield from filter(None, named)
        case {"type": "object", "properties": dict(properties)}:
            yield from properties
        case {"schema": schema}:
            yield from _names_in(schema)
        case {"content": dict(by_media_type)}:
            for body in by_media_type.values():
                yield from _names_in(body)


def _unstated(entry: Node, path: Path) -> Parameters | None:
    """For an entry without parameters in any known place. None if it is no function."""
    if entry.get("type") not in (None, "function", "tool"):
        return None
    rest = {key: entry[key] for key in entry if bare(key) not in _RESULT_KEYS}
    for key, value in rest.items():
        is_nested = isinstance(value, dict) and keys_among(value, PARAMETER_KEYS)
        if is_nested or (
            value and value is not True and _MAY_BE_PARAMETERS.search(bare(key))
        ):
            raise UnreadableParametersError(f"`{key}` is in no known form")
    # OpenAI, Gemini and Bedrock define a function without `parameters` as having none.
    holder = next((step for step in reversed(path) if isinstance(step, str)), "")
    is_function = entry.get("type") == "function" or "function" in bare(holder)
    if is_function and not any(isinstance(v, dict | list) for v in rest.values()):
        return Parameters({"type": "object", "properties": {}}, ())
    anything = {"type": "object", "additionalProperties": True}
    return Parameters(anything, (), (_NO_SCHEMA,))


def _title(name: str, *candidates: object) -> Node:
    titles = (text for text in candidates if isinstance(text, str) and text.strip())
    title = next(titles, name)
    return {} if title == name else {"title": title}


def _idempotence(hints: Node) -> Node:
    """MCP gives the hint no meaning for a read, where SDKs fill in `false`."""
    hint = first_of(hints, "idempotenthint")
    is_meant = isinstance(hint, bool) and _effect(hints) != "read"
    return {"idempotent": hint} if is_meant else {}


def _effect(hints: Node) -> str | None:
    if first_of(hints, "readonlyhint") is True:
        return "read"
    destructive = first_of(hints, "destructivehint")
    if not isinstance(destructive, bool):
        return None
    return "destructive" if destructive else "write"


def _unwrapped(schema: Any) -> Any:
    """FastMCP wraps a result that is no object. The contract states the result itself."""
    match schema:
        case {"x-fastmcp-wrap-result": True, "properties": {"result": dict(returned)}}:
            return returned | ({"$defs": schema["$defs"]} if "$defs" in schema else {})
    return schema
