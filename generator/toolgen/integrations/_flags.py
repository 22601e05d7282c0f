"""The flags by which `serve` and `call` find their toolbox."""

import re
from collections.abc import Callable, Mapping
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import click

from ..runtime.calls.loading import LoadError, load_conversation
from ._services import Service, load_package, toolbox_of

#: Gives the package's folder and the services in the settings. The `toolgen` command
#: has one as click's `obj`. A generated package's own command has none.
ReadSettings: TypeAlias = Callable[[], tuple[Path, Mapping[str, Service]]]

_OPTIONS = (
    click.option(
        "--service",
        "services",
        metavar="NAME=TARGET",
        multiple=True,
        help="Where a service of the contracts is: a URL, an MCP command, or a module.",
    ),
    click.option(
        "--header",
        "headers",
        metavar="'[SERVICE=]NAME: VALUE'",
        multiple=True,
        help="Send this header to a service. ${NAME} is read from the environment.",
    ),
    click.option(
        "--env",
        "variables",
        metavar="[SERVICE=]VARIABLE",
        multiple=True,
        help="Pass this variable of the environment on to a service's command.",
    ),
    click.option(
        "--package",
        type=click.Path(file_okay=False, path_type=Path),
        help="The generated package's folder, if it is not the one in the settings.",
    ),
    click.option(
        "--only",
        metavar="PATTERN",
        multiple=True,
        help="Only the tools of this name, glob or tag:NAME.",
    ),
)
_TARGET = re.compile(r"(?P<service>[\w-]+)=(?P<target>.+)", re.DOTALL)
_HEADER = re.compile(r"(?:(?P<service>[\w-]+)=)?(?P<name>[\w.-]+):(?P<value>.*)")
_VARIABLE = re.compile(r"(?:(?P<service>[\w-]+)=)?(?P<name>[A-Za-z_]\w*)", re.ASCII)


class ToolboxFlags(NamedTuple):
    services: tuple[str, ...]
    headers: tuple[str, ...]
    variables: tuple[str, ...]
    package: Path | None
    only: tuple[str, ...]

    def conversation(self, reference: str | None) -> Any:
        """With the toolbox that `reference` names, or else with one made of backends."""
        if reference is None:
            package, services = self._package_and_services()
            return toolbox_of(package, services, self.only or None).conversation()
        if self.services or self.headers or self.variables or self.package:
            raise LoadError(
                f"{reference} has its own backends. Leave it out, or else leave out "
                "--service, --header, --env and --package."
            )
        chat = load_conversation(reference)
        try:
            return chat.narrowed(self.only) if self.only else chat
        except ValueError as error:
            raise LoadError(str(error)) from error

    def _package_and_services(self) -> tuple[Any, dict[str, Service]]:
        read_settings: ReadSettings | None = click.get_current_context().obj
        folder, configured = read_settings() if read_settings else (None, {})
        folder = self.package or folder
        package = load_package(folder) if folder else import_module("..", __package__)
        services = {**configured}
        for given in self.services:
            name, target = _parts(_TARGET, given, "--service takes NAME=TARGET.")
            known = services.get(name, Service())
            services[name] = known._replace(target=target, folder=Path())
        for given in self.headers:
            usage = "--header takes '[SERVICE=]NAME: VALUE', on one line."
            owner, name, value = _parts(_HEADER, given, usage)
            service = services[owner := _owner(owner, services)]
            others = {
                k: v for k, v in service.headers.items() if k.lower() != name.lower()
            }
            services[owner] = service._replace(headers=others | {name: value.strip()})
        for given in self.variables:
            usage = "--env takes [SERVICE=]VARIABLE: a variable's name, not its value."
            owner, name = _parts(_VARIABLE, given, usage)
            service = services[owner := _owner(owner, services)]
            services[owner] = service._replace(
                env={**service.env, name: f"${{{name}}}"}
            )
        return package, services


def _parts(form: re.Pattern[str], given: str, usage: str) -> tuple[str, ...]:
    if found := form.fullmatch(given):
        return found.groups("")
    raise click.UsageError(usage)  # the text is not shown back: it may hold a secret


def _owner(named: str, services: Mapping[str, Service]) -> str:
    """A secret goes to one service, never to all."""
    if named in services or (not named and len(services) == 1):
        return named or next(iter(services))
    raise click.UsageError(
        "Start each --header and --env with `SERVICE=`, for a service that --service or "
        "the settings name. --env takes a variable's name after that, not its value."
    )


def toolbox_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags to a command, which gets them as its argument `flags`."""

    @wraps(command)
    def gathering(**given: Any) -> None:
        flags = ToolboxFlags(*(given.pop(name) for name in ToolboxFlags._fields))
        command(flags=flags, **given)

    decorated: Callable[..., None] = gathering
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
