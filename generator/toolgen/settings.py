"""`[tool.toolgen]` in the nearest pyproject.toml."""

import re
import tomllib
from collections.abc import Callable, Mapping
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
    for key, value in table.items():
        if key not in _EXPECTED:
            raise CannotRunError(
                f"{path}: [tool.toolgen] has no setting {key!r}. "
                f"The settings are {', '.join(_EXPECTED)}."
            )
        accepts, expected = _EXPECTED[key]
        if not accepts(value):
            raise CannotRunError(f"{path}: `{key}` must be {expected}, not {value!r}.")
    if "out" in table:
        here = path.parent == Path.cwd().resolve()
        table["out"] = Path(table["out"]) if here else path.parent / table["out"]
    for key, names in _CHOICES.items():
        if key in table:
            table[key] = tuple(name for name in names if name in table[key])
    return Settings(**table)
