"""A toolbox with no Python: a built package, and a backend for each of its services.

Flags and settings are seen by others, so they only name the variables that hold secrets.
No message here repeats a value.
"""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from ..runtime.calls.loading import LoadError, check_version, load_named
from ..runtime.core.wording import names, suggestion

_SECRET = re.compile(
    r"authorization|cookie|token|secret|passw|credential|api.?key|(\b|_)(key|auth)$",
    re.IGNORECASE,
)
_TARGETS = {"http": "URL", "mcp": "'COMMAND' or its URL", "function": "MODULE"}


class Service(NamedTuple):
    """Any text in it may name variables of the environment, as `${NAME}`."""

    #: A URL, a module, or a command. The contracts' `via` says which it has to be.
    target: str | Sequence[str] = ""
    headers: Mapping[str, str] = {}
    env: Mapping[str, str] = {}
    timeout: float | None = None
    #: Where a command runs and a module is looked for.
    folder: Path = Path()


def load_package(folder: Path) -> Any:
    if not (folder / "toolbox.py").is_file():
        raise LoadError(
            f"{folder} holds no generated package. Run `toolgen build specs/`, name its "
            "folder with --package, or name a toolbox of your own as MODULE:TOOLBOX."
        )
    # Under the name by which the application's own modules import it.
    root = folder.resolve().parent
    while (root / "__init__.py").is_file():
        root = root.parent
    package = load_named(".".join(folder.resolve().relative_to(root).parts), root)
    check_version(package.CATALOG)
    return package


def toolbox_of(
    package: Any, services: Mapping[str, Service], only: Iterable[str] | None
) -> Any:
    """Only the services of the chosen tools need a target and their secrets."""
    entries = package.CATALOG.entries
    known = sorted({entry.via.service for entry in entries.values() if entry.via})
    chosen = [*entries]
    if only is not None:
        selection = import_module("._runtime.calls.selection", package.__name__)
        chosen, faults = selection.select(entries, frozenset(only))
        if faults:
            raise LoadError("\n".join(faults))
    if lacking := [n for n in chosen if entries[n].guards or not entries[n].via]:
        raise LoadError(
            f"These tools have a guard or no `via`, and so need Python: {names(lacking)}. "
            "Name a toolbox as MODULE:TOOLBOX, leave them out with --only, or import "
            "them with --service."
        )
    for name in services.keys() - known:
        raise LoadError(
            f"No contract has the service `{name}`. {suggestion(name, known)}"
        )
    kinds = {entries[name].via.service: entries[name].via.kind for name in chosen}
    backends = import_module(".backends", package.__name__)
    made = {
        name: _Maker(name, services.get(name, Service()), backends).backend(kind)
        for name, kind in kinds.items()
    }
    try:
        return package.Toolbox(None, backends=made, only=only)
    except package.ToolboxError as error:
        raise LoadError(str(error)) from error


class _Maker:
    def __init__(self, name: str, service: Service, backends: Any) -> None:
        self._name, self._service, self._backends = name, service, backends

    def backend(self, kind: str) -> Any:
        if not self._service.target:
            raise LoadError(
                f"Say where the service `{self._name}` is: with --service "
                f"{self._name}={_TARGETS[kind]}, or under "
                f"[tool.toolgen.services.{self._name}] in pyproject.toml."
            )
        try:
            if kind == "function":
                return self._functions()
            return self._http() if kind == "http" else self._mcp()
        except (ValueError, ImportError) as error:
            raise LoadError(f"The service `{self._name}`: {error}") from None

    def _functions(self) -> Any:
        target, *options, folder = self._service
        if any(options) or not isinstance(target, str):
            raise ValueError("it takes a module, and no header, variable or timeout.")
        return self._backends.Functions(load_named(_expanded(target), folder))

    def _http(self) -> Any:
        url = self._url()
        if url is None or self._service.env:
            raise ValueError("it takes an http:// or https:// URL, and no `env`.")
        return self._backends.Http(url, **self._options())

    def _mcp(self) -> Any:
        target, options = self._service.target, self._options()
        env = _expanded_each(self._service.env, "variable")
        if url := self._url():
            return self._backends.Mcp(url, env=env, **options)
        words = split_command(target) if isinstance(target, str) else target
        program, *arguments = map(_expanded, words)
        folder = self._service.folder
        if not (
            shutil.which(program, path=env.get("PATH")) or (folder / program).is_file()
        ):
            raise ValueError(f"there is no program `{words[0]}`.")
        return self._backends.Mcp([program, *arguments], env=env, cwd=folder, **options)

    def _url(self) -> str | None:
        written = self._service.target
        if not isinstance(written, str):
            return None
        if not (url := _expanded(written)).lower().startswith(("http://", "https://")):
            return None
        parts = urlsplit(written)
        if parts.password:
            _check_is_named("the URL's password", parts.password)
        _expanded_each(dict(parse_qsl(parts.query)), "URL's parameter")
        return url

    def _options(self) -> dict[str, Any]:
        headers = _expanded_each(self._service.headers, "header")
        options = {"headers": headers, "timeout": self._service.timeout}
        return {name: value for name, value in options.items() if value}


def _expanded_each(values: Mapping[str, str], noun: str) -> dict[str, str]:
    for name, value in values.items():
        if _SECRET.search(name):
            _check_is_named(f"the {noun} `{name}`", value)
    return {name: _expanded(value) for name, value in values.items()}


def _check_is_named(what: str, written: str) -> None:
    if not Template(written).get_identifiers():
        raise ValueError(
            f"{what} looks like a secret, which others could read here. Put it in the "
            "environment and write ${NAME} in its place, within single quotes in a shell."
        )


def _expanded(text: str) -> str:
    template = Template(text)
    for variable in template.get_identifiers():
        if not os.environ.get(variable):
            raise ValueError(
                f"the environment variable {variable} is not set, or empty."
            )
    return template.safe_substitute(os.environ)


def split_command(command_line: str) -> list[str]:
    """As a POSIX shell would split it. Raises `ValueError`."""
    lexer = shlex.shlex(command_line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        # Paths there have backslashes, and may have an apostrophe inside a word.
        lexer.escape = ""
        lexer.quotes = "\"'" if re.search(r"(^|[\s=])'", command_line) else '"'
    try:
        words = [*lexer]
    except ValueError as error:
        raise ValueError(f"The command cannot be read: {error}.") from error
    if not words:
        raise ValueError("The command is empty.")
    return words
