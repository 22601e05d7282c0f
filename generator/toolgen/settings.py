"""`[tool.toolgen]` in the nearest pyproject.toml."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from toolgen.findings import LEVELS, CannotRunError
from toolgen.runtime.core.provider_names import ProviderName
from toolgen.sources.textfiles import read_text

PROVIDER_NAMES: tuple[str, ...] = get_args(ProviderName)
INTEGRATION_NAMES = ("mcp", "pydantic-ai", "openai-agents", "langchain", "fastmcp")
STORE_NAMES = ("memory", "sqlite", "postgres")
BACKEND_NAMES = ("http", "mcp", "function")
LINT_LEVELS = (*LEVELS, "off")


class Settings(NamedTuple):
    out: Path = Path("generated")
    providers: tuple[str, ...] = PROVIDER_NAMES
    integrations: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()
    #: Forms of `via` to provide for, besides those that the contracts use.
    backends: tuple[str, ...] = ()
    #: The implementation that the generated tests call, as "module:attribute".
    toolbox: str | None = None
    #: A level for each lint rule whose own is overridden.
    lint: Mapping[str, str] = {}
    #: For `serve` and `call`: where each service of the contracts is.
    services: Mapping[str, Mapping[str, Any]] = {}


def _list_of(names: tuple[str, ...]) -> tuple[Callable[[Any], object], str]:
    return (
        lambda value: isinstance(value, list) and all(item in names for item in value),
        f"a list of any of {', '.join(names)}",
    )


_CHOICES = {
    "providers": PROVIDER_NAMES,
    "integrations": INTEGRATION_NAMES,
    "stores": STORE_NAMES,
    "backends": BACKEND_NAMES,
}
_EXPECTED: dict[str, tuple[Callable[[Any], object], str]] = {
    "out": (lambda value: isinstance(value, str) and value, "a folder's path"),
    **{key: _list_of(names) for key, names in _CHOICES.items()},
    "toolbox": (
        lambda value: isinstance(value, str) and re.fullmatch(r"[\w.]+:[\w.]+", value),
        'like "my_app.tools:toolbox"',
    ),
    "lint": (
        lambda value: isinstance(value, dict)
        and all(level in LINT_LEVELS for level in value.values()),
        f"a table that gives rules one of the levels {', '.join(LINT_LEVELS)}",
    ),
    "services": (
        lambda value: isinstance(value, dict)
        and all(isinstance(table, dict) for table in value.values()),
        "a table for each service",
    ),
}


def _are_texts(values: Iterable[object]) -> bool:
    return all(isinstance(value, str) for value in values)


_TEXT = (lambda value: isinstance(value, str) and value, "text")
_TEXTS = (
    lambda value: isinstance(value, dict) and _are_texts(value.values()),
    "a table of texts",
)
_TARGETS = ("url", "command", "module")
_EXPECTED_OF_A_SERVICE: dict[str, tuple[Callable[[Any], object], str]] = {
    "url": _TEXT,
    "command": (
        lambda value: isinstance(value, list) and value and _are_texts(value),
        "a list of words",
    ),
    "module": _TEXT,
    "headers": _TEXTS,
    "env": _TEXTS,
    "timeout": (
        lambda value: type(value) in (int, float) and value > 0,
        "a number of seconds",
    ),
}


def nearest_pyproject(start: Path) -> Path | None:
    start = start.resolve()
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    return next((path for path in candidates if path.exists()), None)


def load_settings(start: Path = Path()) -> Settings:
    path = nearest_pyproject(start)
    if path is None:
        return Settings()
    try:
        table = tomllib.loads(read_text(path)).get("tool", {}).get("toolgen", {})
        table = dict(table)
    except (ValueError, TypeError, AttributeError) as error:
        raise CannotRunError(f"{path} cannot be read: {error}") from error
    _check(table, _EXPECTED, path, "tool.toolgen")
    for name, service in table.get("services", {}).items():
        heading = f"tool.toolgen.services.{name}"
        _check(service, _EXPECTED_OF_A_SERVICE, path, heading)
        if len(service.keys() & _TARGETS) > 1:
            raise CannotRunError(
                f"{path}: [{heading}] takes only one of {', '.join(_TARGETS)}."
            )
    if "out" in table:
        here = path.parent == Path.cwd().resolve()
        table["out"] = Path(table["out"]) if here else path.parent / table["out"]
    for key, names in _CHOICES.items():
        if key in table:
            table[key] = tuple(name for name in names if name in table[key])
    return Settings(**table)


def _check(
    table: Mapping[str, Any],
    expectations: Mapping[str, tuple[Callable[[Any], object], str]],
    path: Path,
    heading: str,
) -> None:
    for key, value in table.items():
        if key not in expectations:
            raise CannotRunError(
                f"{path}: [{heading}] has no setting {key!r}. "
                f"The settings are {', '.join(expectations)}."
            )
        accepts, expected = expectations[key]
        if not accepts(value):
            may_be_secret = "services" in f"{heading}.{key}"
            given = f", under [{heading}]" if may_be_secret else f", not {value!r}"
            raise CannotRunError(f"{path}: `{key}` must be {expected}{given}.")
