from pathlib import Path

import click

from toolgen.starter import NEXT_STEPS, write_starter


@click.command("init")
@click.argument("folder", default=".", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write a first contract, settings and an implementation into FOLDER.

    A file that is already there is left as it is.
    """
    for line in write_starter(folder):
        click.echo(line)
    click.echo(NEXT_STEPS)
