"""The report as one HTML page, which has no scripts and loads nothing."""

from collections.abc import Sequence
from pathlib import Path

import jinja2

from toolgen import figures
from toolgen.emit.templates import template_folder
from toolgen.findings import CannotRunError, counted, printable
from toolgen.report import charts
from toolgen.report.evidence import MIN_CALLS
from toolgen.report.summary import Report
from toolgen.report.terminal import omissions


def write_page(report: Report, path: Path, logs: Sequence[Path]) -> None:
    if path.exists() and any(log.exists() and path.samefile(log) for log in logs):
        raise CannotRunError(f"{path} is one of the logs. Give --html another file.")
    axis = report.tools and charts.Axis.spanning(report.tools, report.period_seconds)
    page = (
        _environment()
        .get_template("page.html.jinja")
        .render(
            report=report,
            axis=axis,
            omissions=[*omissions(report)],
            min_calls=MIN_CALLS,
        )
    )
    path.write_text(page, "utf-8")


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template_folder() / "report"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shown = (counted, figures.duration, figures.moment, figures.number)
    for function in (*shown, figures.percent, charts.heat):
        environment.filters[function.__name__] = function
    return environment


def _visible(value: object) -> object:
    """Escaping leaves in the characters that hide or reorder the text around them."""
    return printable(value) if type(value) is str else value
