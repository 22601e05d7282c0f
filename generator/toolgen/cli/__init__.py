"""The command line: options in, findings out."""

from importlib import import_module
from typing import Any

import click

from toolgen import __version__
from toolgen.findings import CannotRunError

#: Each command is the `command` of a module, which loads only when it is used.
_MODULES = {
    "init": "init",
    "import": "import_",
    "build": "build",
    "call": "call",
    "schema": "schema",
}


class _CannotRun(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_MODULES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(
            f"toolgen.cli.{_MODULES[cmd_name]}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this
        except (CannotRunError, OSError) as error:
            raise _CannotRun(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="toolgen")
def main() -> None:
    """Generate types, validators, provider definitions and tests from tool contracts.

    Exit status: 0 fine, 1 findings, 2 could not run.
    """
