from datetime import datetime
from pathlib import Path
from typing import Any

import click

from toolgen.cli.output import progress_bar
from toolgen.figures import parse_rate
from toolgen.findings import CannotRunError
from toolgen.report import parse_since, read_report
from toolgen.report.page import write_page
from toolgen.report.terminal import as_json, as_text, omissions
from toolgen.report.thresholds import Thresholds

_FORMATS = {"text": as_text, "json": as_json}


@click.command("report")
@click.argument(
    "logs",
    metavar="LOG...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
)
@click.option(
    "--since",
    type=parse_since,
    metavar="WHEN",
    help="Leave out earlier calls: an age (30m, 24h, 7d) or an ISO time, by default UTC.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a dashboard, as one page that works offline.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice([*_FORMATS]),
    default="text",
    show_default=True,
    help="How to print the report.",
)
@click.option(
    "--min-success-rate",
    type=parse_rate,
    metavar="RATE",
    help="Exit 1 if a tool's rate is lower than this: 0.9 or 90%.",
)
@click.option(
    "--max-rejection-rate",
    type=parse_rate,
    metavar="RATE",
    help="Exit 1 if a tool's rate is higher than this.",
)
@click.option(
    "--fail-on-diagnosis", is_flag=True, help="Exit 1 if a tool has a diagnosis."
)
@click.option(
    "--min-calls",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Hold only tools with at least N calls to the thresholds.",
)
def command(
    logs: tuple[Path, ...],
    since: datetime | None,
    html: Path | None,
    output_format: str,
    **limits: Any,
) -> None:
    """Show each tool's rates from call logs, worst first.

    A LOG is a file that `CallLog` wrote, or - for standard input.
    """
    with progress_bar("Reading") as progress:
        report = read_report(logs, since, progress)
    for omission in omissions(report):
        click.echo(omission, err=True)
    if report.skipped_lines and not (report.total or since):
        raise CannotRunError(
            "No line is one of a call log. If the log is compressed, pipe it in."
        )
    if html:
        write_page(report, html, logs)
    breaches = Thresholds(**limits).breaches(report)
    click.echo(_FORMATS[output_format](report, breaches))
    if breaches:
        raise SystemExit(1)
