"""Compiling schemas with jsonschema-rs, under the same options everywhere."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any


def compile_schema(
    schema: dict[str, Any], *, of_text: bool = False
) -> Callable[[Any], bool]:
    """The verdict of a 2020-12 schema on data, or on JSON text. Never uses the network."""
    import jsonschema_rs  # plain calls never need it, and it takes long to load

    cls = (
        jsonschema_rs.JsonTextValidator
        if of_text
        else jsonschema_rs.Draft202012Validator
    )
    return cls(
        schema, validate_formats=True, offline=True, **_format_options()
    ).is_valid


@cache
def _format_options() -> dict[str, Any]:
    import jsonschema_rs

    def narrowed(name: str) -> Callable[[str], bool]:
        is_valid = jsonschema_rs.Draft202012Validator(
            {"format": name}, validate_formats=True
        ).is_valid
        return (
            lambda text: is_valid(text) and text[:4] != "0000" and text[17:19] != "60"
        )

    return {
        # Python's dates have no leap seconds and no year 0.
        "formats": {name: narrowed(name) for name in ("date", "date-time")},
        # By default "Name <address>" would pass, which JSON Schema's `email` is not.
        "email_options": jsonschema_rs.EmailOptions(allow_display_text=False),
    }


@lru_cache(maxsize=1024)
def pattern_matcher(pattern: str) -> Callable[[str], bool]:
    return compile_schema({"pattern": pattern})
