"""A tool's parameters as one object schema, from a schema or a list or map of them."""

import re
from typing import Any, NamedTuple

from toolgen.importing import google
from toolgen.importing.imported import Note
from toolgen.importing.spelling import (
    bare,
    first_of,
    keys_among,
    schema_of_type,
    unpacked,
)
from toolgen.runtime.core.jsontext import compact, fresh_copy
from toolgen.runtime.core.paths import Path
from toolgen.runtime.schema.keywords import Node
from toolgen.schema.vocabulary import Draft, flaw_in, meant_keyword

#: Under these keys a parameter is required unless it says otherwise, as in a signature.
_SIGNATURES = ("args", "arguments", "inputs")
_REQUIRED, _OPTIONAL = ("required", "isrequired"), ("optional", "isoptional")
_SYNONYMS = {
    "description": ("desc", "llmdescription"),
    "type": ("parametertype", "paramtype", "datatype"),
    "default": ("defaultvalue",),
    "enum": ("choices", "options", "allowedvalues"),
}
#: A mapping with none of these is not the description of a parameter.
_TRAITS = (
    *("type", "description", "title", "default", "enum", "const", "schema"),
    *("$ref", "anyof", "oneof", "allof", "items", "properties", *_REQUIRED, *_OPTIONAL),
    *(word for words in _SYNONYMS.values() for word in words),
)
_COMPOSERS = ("$ref", "allOf", "anyOf", "oneOf")
_SAYS_OPTIONAL = re.compile(r", *optional\b.*|\(optional\)$", re.IGNORECASE)


class UnreadableParametersError(Exception):
    """The text says what stands in the place of the parameters."""


class Parameters(NamedTuple):
    schema: Any
    #: Where the schema is within the entry.
    place: Path
    notes: tuple[Note, ...] = ()


def schema_under(entry: Node, key: str, *, from_google: bool) -> Parameters:
    """The value of `key`, out of its wrapper and in JSON Schema's spelling."""
    place: Path = (key,)
    held = fresh_copy(unpacked(entry[key]))
    if isinstance(held, dict) and len(held) == 1:
        for wrapper in keys_among(held, ("json", "jsonschema", "schema")):
            inner = unpacked(held[wrapper])
            # Otherwise it may be a parameter of that name.
            if "schema" in bare(key) or (_is_schema(inner) and "properties" in inner):
                place, held = (key, wrapper), inner
    if _is_schema(held) and (from_google or google.is_googles(held)):
        google.to_json_schema(held)
    return Parameters(held, place)


def read_parameters(entry: Node, key: str, *, from_google: bool) -> Parameters:
    """Raises `UnreadableParametersError` rather than lose a parameter."""
    held, place, _ = schema_under(entry, key, from_google=from_google)
    if not isinstance(held, dict | list):
        raise UnreadableParametersError(f"`{key}` is {compact(held)[:80]}")
    match held:
        case {"_def": dict()} | {"def": {"shape": dict()}} | {"~standard": dict()}:
            raise UnreadableParametersError(f"`{key}` is the inside of a Zod object")
        case dict() if _is_schema(held):
            notes = _gather_properties(held)
            _adopt_required(held, entry.get("required"))
            return Parameters(held, place, notes)
        case {"type": str(kind)} if len(held) == 1 and "schema" in bare(key):
            raise UnreadableParametersError(f"`{key}` has the type {kind}, not object")
    schema, notes = _object_of(held, key, entry.get("required"))
    return Parameters(schema, place, notes)


def read_two_lists(entry: Node, keys: list[str]) -> Parameters:
    """For a source that keeps required and optional parameters apart."""
    if schemas := [key for key in keys if entry[key] and _is_schema(entry[key])]:
        raise UnreadableParametersError(f"`{schemas[0]}` is a schema beside a list")
    named = {key: _by_name(unpacked(entry[key]), key) for key in keys}
    required = [
        name
        for key in keys
        for name, held in named[key].items()
        if "optional" not in bare(key) and _pop_requirement(dict(held)) is not False
    ]
    together = {name: held for each in named.values() for name, held in each.items()}
    schema, _ = _object_of(fresh_copy(together), keys[0], required)
    return Parameters(schema, (keys[0],))


def _is_schema(held: Any) -> bool:
    """False for a map of parameters, even if they are called `type` or `properties`."""
    if not isinstance(held, dict):
        return False
    kind, properties = first_of(held, "type"), first_of(held, "properties")
    if isinstance(kind, str) and all(map(schema_of_type, held.values())):
        return schema_of_type(kind) == {"type": "object"}
    return (
        not held
        or isinstance(kind, str | list | int)
        or isinstance(first_of(held, "$ref", "ref", "$schema"), str)
        or isinstance(first_of(held, "allof", "anyof", "oneof", "required"), list)
        or isinstance(first_of(held, "additionalproperties"), bool)
        or isinstance(properties, list)
        or (
            isinstance(properties, dict)
            and not isinstance(properties.get("type", {}), str | list)
        )
    )


def _gather_properties(schema: Node) -> tuple[Note, ...]:
    """Put parameters that are in a list, or at the root, where a schema has them."""
    if properties := unpacked(schema.get("properties")):
        schema["properties"] = properties
    if properties and isinstance(properties, list):
        message = "`properties` was a list; it is now a mapping"
    elif properties or not schema.keys().isdisjoint(_COMPOSERS):
        return ()
    else:
        strays = [key for key in schema if _is_stray(schema, key)]
        if not strays:
            return ()
        properties = {key: schema.pop(key) for key in strays}
        message = "the parameters stood at the root; they are now under `properties`"
    gathered, _ = _object_of(properties, "properties", schema.get("required"))
    schema |= {key: gathered[key] for key in gathered if key != "type"}
    return (Note(("input_schema",), "properties", message),)


def _adopt_required(schema: Node, listed: object) -> None:
    """A `required` that stands beside the schema, one level too high, belongs in it."""
    properties = schema.get("properties")
    if not (listed and isinstance(listed, list) and isinstance(properties, dict)):
        return
    if all(isinstance(name, str) and name in properties for name in listed):
        schema.setdefault("required", listed)


def _is_stray(schema: Node, key: str) -> bool:
    value = schema[key]
    if key.startswith("x-") or not value or not flaw_in(schema, key, Draft.D2020):
        return False
    if isinstance(value, dict) and isinstance(value.get("type"), str):
        return True
    may_hold_one = isinstance(value, dict | list) or bool(schema_of_type(value))
    return may_hold_one and key != "example" and not meant_keyword(key)


def _object_of(held: Any, key: str, listed: object) -> tuple[Node, tuple[Note, ...]]:
    """`listed` is what the source has beside the parameters as `required`, if anything."""
    properties = _by_name(held, key)
    has_flags = any(keys_among(each, _REQUIRED) for each in properties.values())
    stated = {name: _pop_requirement(each) for name, each in properties.items()}
    # A source marks the exceptions, so an unmarked parameter is of the other sort.
    if isinstance(listed, list) or True in stated.values():
        by_default: bool | None = False
    elif not has_flags and (False in stated.values() or bare(key) in _SIGNATURES):
        by_default = True
    else:
        by_default = None
    named = listed if isinstance(listed, list) else ()
    required = []
    for name, parameter in properties.items():
        _use_keywords(parameter)
        may_be_absent = "default" in parameter or parameter.get("nullable") is True
        is_implied = bool(by_default) and not may_be_absent
        if name in named or (is_implied if stated[name] is None else stated[name]):
            required.append(name)
    schema = {"type": "object", "properties": properties}
    message = "the source does not say which parameters are required; none is"
    is_a_guess = by_default is None and None in stated.values()
    return (
        schema | ({"required": required} if required else {}),
        (Note(("input_schema",), "required", message),) if is_a_guess else (),
    )


def _by_name(held: Any, key: str) -> dict[str, Node]:
    if isinstance(held, list):
        pairs = [_named(parameter, key) for parameter in held]
        held = dict(pairs)
        if len(held) < len(pairs):
            raise UnreadableParametersError(f"`{key}` has one name twice")
    if not isinstance(held, dict):
        raise UnreadableParametersError(f"`{key}` is {compact(held)[:80]}")
    return {name: _described(name, parameter) for name, parameter in held.items()}


def _named(parameter: Any, key: str) -> tuple[str, Node]:
    if isinstance(parameter, dict):
        for label in keys_among(parameter, ("name", "key", "parametername")):
            if isinstance(name := parameter[label], str):
                return name, {k: v for k, v in parameter.items() if k != label}
    shown = compact(parameter)[:80]
    raise UnreadableParametersError(f"`{key}` lists {shown}, not a named parameter")


def _described(name: str, parameter: Any) -> Node:
    if isinstance(parameter, dict) and (
        not parameter or keys_among(parameter, _TRAITS)
    ):
        return {k: v for k, v in parameter.items() if v is not None or k == "default"}
    if parameter and schema_of_type(_SAYS_OPTIONAL.sub("", str(parameter))) is not None:
        return {"type": str(parameter)}
    shown = compact(parameter)[:80]
    raise UnreadableParametersError(f"`{name}` is {shown}, not a type or a schema")


def _pop_requirement(parameter: Node) -> bool | None:
    """Whether the parameter says that it is required. None if it does not say."""
    stated = None
    if isinstance(kind := parameter.get("type"), str):
        parameter["type"] = _SAYS_OPTIONAL.sub("", kind)
        if parameter["type"] != kind or kind.lower().startswith("optional["):
            stated = False
    for key in keys_among(parameter, (*_OPTIONAL, *_REQUIRED)):
        if (flag := str(parameter[key]).lower()) in ("true", "false"):
            stated = (flag == "true") == (bare(key) in _REQUIRED)
            del parameter[key]
    return stated


def _use_keywords(parameter: Node) -> None:
    for key in keys_among(parameter, ("schema",)):
        if isinstance(inner := unpacked(parameter[key]), dict):
            del parameter[key]
            parameter |= inner
    for keyword, words in _SYNONYMS.items():
        for key in keys_among(parameter, (keyword, *words))[:1]:
            if keyword != "enum" or _is_list_of_scalars(parameter[key]):
                parameter[keyword] = parameter.pop(key)
    if (typed := schema_of_type(parameter.get("type"))) is not None:
        rest = {key: parameter.pop(key) for key in [*parameter]}
        parameter |= typed | {key: rest[key] for key in rest if key != "type"}


def _is_list_of_scalars(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(v, dict) for v in value)
