"""The command line: options in, findings out."""

import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from toolgen import __version__
from toolgen.findings import CannotRunError
from toolgen.runtime.core.libraries import LibraryError

_NOT_COMMANDS = ("__init__", "output", "services")


def _modules() -> dict[str, str]:
    """Each other module here holds one `command`, and loads only when that is used."""
    stems = sorted(path.stem for path in Path(__file__).parent.glob("*.py"))
    return {stem.rstrip("_"): stem for stem in stems if stem not in _NOT_COMMANDS}


class _CannotRun(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, a pipe or a file would get a code page that lacks most scripts.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_modules()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _modules():
            return None
        command: click.Command = import_module(
            f"toolgen.cli.{_modules()[cmd_name]}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this
        except (CannotRunError, LibraryError, OSError) as error:
            raise _CannotRun(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="toolgen")
def main() -> None:
    """Generate types, validators, provider definitions and tests from tool contracts.

    Exit status: 0 fine, 1 findings, 2 could not run.
    """
