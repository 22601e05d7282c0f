"""How commands show findings and progress."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from toolgen.findings import FORMATS, Finding

#: Shorter jobs are over before a bar could be read.
_WORTH_A_BAR = 50

SPECS = click.Path(exists=True, file_okay=False, path_type=Path)


def format_option(*extra: str) -> Callable[[Any], Any]:
    return click.option(
        "--format",
        "output_format",
        type=click.Choice([*FORMATS, *extra]),
        default="text",
        show_default=True,
        help="How to print findings.",
    )


def show(findings: Sequence[Finding], output_format: str) -> None:
    if text := FORMATS[output_format](findings):
        click.echo(text)


def say(message: str, output_format: str = "text") -> None:
    """A line for people, kept out of output that programs read."""
    click.echo(message, err=output_format != "text")


@contextmanager
def progress_bar(
    label: str, worth_a_bar: int = _WORTH_A_BAR
) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the work done and the total. Silent off a terminal."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if total >= worth_a_bar and sys.stderr.isatty():
                if not bars:
                    bar = click.progressbar(length=total, label=label, file=sys.stderr)
                    bars.append(stack.enter_context(bar))
                bars[0].update(done - bars[0].pos)

        yield advance
