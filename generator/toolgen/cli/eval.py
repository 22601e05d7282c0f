from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from toolgen.analysis import load_project
from toolgen.cli.output import SPECS, progress_bar, show
from toolgen.diff.git import revision
from toolgen.diff.moves import earlier_folder
from toolgen.evaluating import Trials, evaluate, trials_of
from toolgen.evaluating.cases import Case, example_cases, file_cases
from toolgen.evaluating.clients import CLIENTS, Connection, connect
from toolgen.evaluating.output import Evaluation, as_json, as_text
from toolgen.evaluating.replies import Replies
from toolgen.evaluating.scores import Thresholds, compare, scores_of
from toolgen.evaluating.stage import Stage
from toolgen.figures import parse_rate
from toolgen.findings import CannotRunError, Finding, counted
from toolgen.runtime.calls.bound_tools import ToolboxError
from toolgen.runtime.providers import PROVIDERS
from toolgen.sources.textfiles import read_text

_FORMATS = {"text": as_text, "json": as_json}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("eval")
@click.argument("specs", type=SPECS)
@click.option("--provider", required=True, type=click.Choice([*CLIENTS]))
@click.option("--model", required=True, metavar="NAME")
@click.option("--base-url", metavar="URL", help="In place of the SDK's own.")
@click.option(
    "--cases",
    "case_files",
    multiple=True,
    type=_FILE,
    help="More cases, in YAML, JSON or JSON Lines.",
)
@click.option(
    "--against",
    metavar="GIT_REF",
    help="Also try the contracts as they were at a revision.",
)
@click.option(
    "--only",
    multiple=True,
    metavar="PATTERN",
    help="Offer only these tools: a name, a glob or tag:NAME.",
)
@click.option("--system", type=_FILE, help="A file with your agent's system prompt.")
@click.option("--strict", is_flag=True, help="Send strict definitions.")
@click.option(
    "--temperature", type=click.FloatRange(min=0), help="By default the provider's own."
)
@click.option(
    "--max-tokens", type=click.IntRange(min=1), metavar="N", help="Of each reply."
)
@click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=4,
    show_default=True,
    metavar="N",
    help="Requests at once.",
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=".toolgen-eval",
    show_default=True,
    help="Where replies are kept.",
)
@click.option("--no-cache", is_flag=True, help="Ask anew, and keep nothing.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice([*_FORMATS]),
    default="text",
    show_default=True,
)
@click.option(
    "--min-right-tool",
    type=parse_rate,
    default="0",
    metavar="RATE",
    help="Exit 1 if a tool's rate is lower: 0.9 or 90%.",
)
@click.option(
    "--min-right-arguments",
    type=parse_rate,
    default="0",
    metavar="RATE",
    help="Likewise.",
)
@click.option(
    "--max-rejected",
    type=parse_rate,
    default="1",
    metavar="RATE",
    help="Exit 1 if a tool's rate is higher.",
)
@click.option(
    "--min-cases",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Hold only the total, and tools with N cases, to those rates.",
)
@click.option(
    "--fail-if-worse",
    is_flag=True,
    help="Exit 1 if --against shows a loss that is not chance.",
)
def command(
    specs: Path,
    case_files: tuple[Path, ...],
    against: str | None,
    only: tuple[str, ...],
    system: Path | None,
    strict: bool,
    jobs: int,
    cache: Path,
    no_cache: bool,
    output_format: str,
    **options: Any,
) -> None:
    """Measure how well a model chooses and calls the tools. No handler runs.

    The cases are the examples that have a `prompt`, and those of each --cases file.
    """
    thresholds = Thresholds(**{name: options.pop(name) for name in Thresholds._fields})
    if thresholds.fail_if_worse and against is None:
        raise click.UsageError("--fail-if-worse needs --against GIT_REF.")
    sides = [_current(specs, case_files, only, output_format)]
    if against is not None:
        cases = [case for case, _ in sides[0].cases.values()]
        sides.append(_earlier(specs, against, only, cases))
    to = Connection(system=_system_prompt(system) if system else None, **options)
    replies = Replies(PROVIDERS[to.provider], connect(to), None if no_cache else cache)
    with progress_bar("Asking", worth_a_bar=1) as progress:
        new, *old = evaluate(sides, replies, progress, strict=strict, jobs=jobs)
    sent = counted(len(replies.sent), "request")
    click.echo(f"Sent {sent}, and had {len(replies.reused)} in the cache.", err=True)

    scores = scores_of(new.values())
    comparison = compare(against, old[0], new) if against is not None else None
    breaches = [*thresholds.breaches(scores, comparison)]
    evaluation = Evaluation([*new.values()], scores, comparison, breaches)
    click.echo(_FORMATS[output_format](evaluation))
    if breaches:
        raise SystemExit(1)


def _system_prompt(path: Path) -> str:
    try:
        return read_text(path).strip()
    except UnicodeDecodeError as error:
        raise CannotRunError(f"{path} is not UTF-8 text. Save it as that.") from error


def _current(
    specs: Path, case_files: Sequence[Path], only: Sequence[str], output_format: str
) -> Trials:
    """Every fault is found before any request is paid for."""
    project = load_project(specs)
    _stop_on([f for f in project.findings if f.level == "error"], output_format)
    try:
        stage = Stage(project.specs, only=only or None)
    except ToolboxError as error:
        raise CannotRunError(str(error)) from error
    written, findings = [*example_cases(project)], []
    for path in case_files:
        cases, faults = file_cases(path)
        written += cases
        findings += faults
    withheld = project.specs.keys() - stage.offered
    chosen = [each for each in written if each.case.tool not in withheld]
    if left_out := len(written) - len(chosen):
        click.echo(
            f"Left out {counted(left_out, 'case')} of tools that are not on offer.",
            err=True,
        )
    trials = trials_of(stage, (each.case for each in chosen))
    findings += [chosen[n].fault(str(why), why.hint) for n, why in trials.unfit.items()]
    _stop_on(findings, output_format)
    if not chosen:
        raise CannotRunError(
            "There are no cases. Give some `examples` a `prompt`, or use --cases FILE."
        )
    return trials


def _stop_on(errors: Sequence[Finding], output_format: str) -> None:
    if errors:
        show(errors, output_format)
        raise SystemExit(1)


def _earlier(specs: Path, ref: str, only: Sequence[str], cases: list[Case]) -> Trials:
    with revision(specs, ref) as then:
        project = load_project(earlier_folder(specs, then).copy)
    if errors := [found for found in project.findings if found.level == "error"]:
        raise CannotRunError(
            f"The contracts at {ref} do not build: {errors[0].message}."
        )
    try:
        trials = trials_of(Stage(project.specs, only=only or None), cases)
    except ToolboxError as error:
        raise CannotRunError(f"At {ref}: {error}") from error
    if not trials.cases:
        raise CannotRunError(f"None of the cases fits the contracts at {ref}.")
    return trials
