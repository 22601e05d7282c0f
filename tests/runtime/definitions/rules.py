"""What each provider is known to refuse, written without reference to the lowering."""

import copy
import re
import unicodedata
import warnings
from functools import cache

import jsonschema

NINE_FORMATS = {
    "date-time",
    "time",
    "date",
    "duration",
    "email",
    "hostname",
    "ipv4",
    "ipv6",
    "uuid",
}
SHAPE = {
    "type",
    "description",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "anyOf",
    "enum",
}
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
STRICT_KEYWORDS = {
    "anthropic": SHAPE | {"default", "title", "format", "pattern", "minItems"},
    "openai": SHAPE
    | BOUNDS
    | {"format", "pattern", "minItems", "maxItems", "$ref", "$defs"},
}
PROPERTY_NAMES = {
    "anthropic": r"[a-zA-Z0-9_.-]{1,64}",
    "bedrock": r"[a-zA-Z0-9_.-]{1,64}",
    "gemini": r"[a-zA-Z_]\w{0,63}",
}


def unwrap(provider, definition):
    """The part that holds the name, and the input schema."""
    inner = definition.get("function") or definition.get("toolSpec") or definition
    keys = ("input_schema", "parameters", "parametersJsonSchema", "inputSchema")
    schema = next(inner[key] for key in keys if key in inner)
    return inner, schema["json"] if provider == "bedrock" else schema


def nodes(schema, depth=1):
    if isinstance(schema, dict):
        yield schema, depth
        for member in (*schema.get("anyOf", ()), *schema.get("$defs", {}).values()):
            yield from nodes(member, depth)
        inner = [
            schema.get("items"),
            schema.get("additionalProperties"),
            *schema.get("prefixItems", ()),
        ]
        for member in (*inner, *schema.get("properties", {}).values()):
            yield from nodes(member, depth + 1)


def check_definition(provider, definition):
    inner, schema = unwrap(provider, definition)
    assert re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}", inner["name"])
    assert inner["description"].strip()
    assert schema["type"] == "object" and "properties" in schema
    assert schema.keys().isdisjoint(
        {"anyOf", "oneOf", "allOf", "not", "enum", "const", "$schema"}
    )
    assert provider != "openai-responses" or isinstance(inner["strict"], bool)
    if provider == "bedrock" and not inner.get("strict"):
        assert schema.keys() <= {"type", "properties", "required", "$defs"}
    for node, _ in nodes(schema):
        assert set(node.get("required", ())) <= node.get("properties", {}).keys()
        assert node.get("type") != "array" or "items" in node
        assert not isinstance(node.get("type"), list)
        assert "enum" not in node or (node["enum"] and "type" in node)
        assert not any(isinstance(value, dict | list) for value in node.get("enum", ()))
        if "$ref" in node:
            assert (
                node.keys() == {"$ref"}
                and node["$ref"].removeprefix("#/$defs/") in schema["$defs"]
            )
        for key in node.get("properties", ()):
            assert re.fullmatch(PROPERTY_NAMES.get(provider, "(?s).*"), key, re.ASCII)
        assert not provider.startswith("openai") or "\\p{" not in node.get(
            "pattern", ""
        )
        assert provider != "gemini" or node.keys().isdisjoint(
            {"const", "maxItems", "title", "examples"}
        )
    if provider == "ollama":
        assert "strict" not in inner
        assert schema.keys() <= {"type", "properties", "required"}
        for node, _ in nodes(schema):
            assert node.keys() <= SHAPE - {"additionalProperties"}
    if inner.get("strict"):
        _check_strict(
            "openai" if provider.startswith("openai") else "anthropic", schema
        )
    _check_with_sdk(provider, definition, schema)


def _check_strict(family, schema):
    for node, depth in nodes(schema):
        assert node.keys() <= STRICT_KEYWORDS[family]
        assert len(node.keys() & {"type", "anyOf", "$ref"}) == 1
        assert not re.search(
            r"\(\?<?[=!]|\\[1-9bBp]", node.get("pattern", "").replace("\\\\", "")
        )
        if node.get("type") == "object":
            assert node["additionalProperties"] is False
        strings = [value for value in node.get("enum", ()) if isinstance(value, str)]
        if family == "openai":
            assert node.get("format", "date") in NINE_FORMATS
            assert node.get("required", []) == [*node.get("properties", ())]
            assert not re.search('["\n]', "".join(strings))
            assert depth <= 11
        else:
            assert node.get("format", "uri") in NINE_FORMATS | {"uri"}
            assert node.get("minItems", 0) <= 1
            assert len({value.lower() for value in strings}) == len(strings)
    assert (
        family != "openai"
        or sum(len(node.get("enum", ())) for node, _ in nodes(schema)) <= 1000
    )


def check_request(provider, definitions):
    if provider in ("anthropic", "bedrock"):
        strict = [
            s
            for inner, s in (unwrap(provider, d) for d in definitions)
            if inner.get("strict")
        ]
        fields = [
            (key in node.get("required", ()), member)
            for schema in strict
            for node, _ in nodes(schema)
            for key, member in node.get("properties", {}).items()
        ]
        assert len(strict) <= 20
        assert sum(not required for required, _ in fields) <= 24
        assert sum("anyOf" in member for _, member in fields) <= 16


@cache
def _envelope(provider):
    from anthropic.types import ToolParam
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam
    from pydantic import TypeAdapter

    types = {
        "anthropic": ToolParam,
        "openai-chat": ChatCompletionFunctionToolParam,
        "ollama": ChatCompletionFunctionToolParam,
    }
    return TypeAdapter(types.get(provider, FunctionToolParam))


@cache
def _bedrock_shape():
    import botocore.session

    return (
        botocore.session.Session()
        .get_service_model("bedrock-runtime")
        .shape_for("ToolConfiguration")
    )


def _check_with_sdk(provider, definition, schema):
    strict = unwrap(provider, definition)[0].get("strict")
    if provider == "gemini":
        from google.genai.types import FunctionDeclaration

        with warnings.catch_warnings():
            warnings.simplefilter("error")
            FunctionDeclaration.model_validate(definition)
    elif provider == "bedrock":
        from botocore.validate import ParamValidator

        errors = ParamValidator().validate({"tools": [definition]}, _bedrock_shape())
        assert not errors.has_errors(), errors.generate_report()
    elif provider == "mcp":
        from mcp_types.methods import validate_server_result

        listing = {
            "tools": [definition],
            "resultType": "complete",
            "ttlMs": 0,
            "cacheScope": "private",
        }
        for revision in ("2026-07-28", "2025-11-25"):
            validate_server_result("tools/list", revision, listing)
        jsonschema.Draft202012Validator.check_schema(schema, format_checker=None)
    else:
        _envelope(provider).validate_python(definition, strict=True, extra="forbid")
    if strict and provider.startswith("openai"):
        from agents.strict_schema import ensure_strict_json_schema
        from pydantic_ai.profiles.openai import OpenAIJsonSchemaTransformer

        assert ensure_strict_json_schema(copy.deepcopy(schema)) == schema
        checker = OpenAIJsonSchemaTransformer(copy.deepcopy(schema), strict=None)
        checker.walk()
        assert checker.is_strict_compatible
    elif strict:
        from anthropic import transform_schema

        # The SDK also rewrites these, although the API takes them.
        plain = copy.deepcopy(schema)
        for node, _ in nodes(plain):
            for keyword in ("pattern", "default", "enum"):
                node.pop(keyword, None)
        assert transform_schema(plain) == plain


def as_sent(schema, value, root=None):
    """`value` as a model that obeys the lowered schema would write it."""
    root = root or schema
    if "$ref" in schema:
        return as_sent(root["$defs"][schema["$ref"].rpartition("/")[2]], value, root)
    for branch in schema.get("anyOf", ()):
        sent = as_sent(branch, value, root)
        if jsonschema.Draft202012Validator(
            {"$defs": root.get("$defs", {}), **branch}
        ).is_valid(sent):
            return sent
    if isinstance(value, list) and "items" in schema:
        return [as_sent(schema["items"], item, root) for item in value]
    if not isinstance(value, dict) or "properties" not in schema:
        return value
    known = schema["properties"]
    sent = {}
    for key, member in value.items():
        key = (
            key
            if key in known
            else next((k for k in known if _letters(k) == _letters(key)), key)
        )
        sent[key] = as_sent(known.get(key, {}), member, root)
    return dict.fromkeys(schema.get("required", ())) | sent


def _letters(key):
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", key).lower())[:50]
