from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import click

from toolgen.cli.output import SPECS, format_option, say, show
from toolgen.diff import diff
from toolgen.diff.changelog import changelog
from toolgen.diff.changes import KINDS
from toolgen.diff.containment import NEEDS
from toolgen.diff.git import revision
from toolgen.diff.moves import earlier_folder
from toolgen.findings import Finding, any_at, counted
from toolgen.runtime.core.libraries import require
from toolgen.settings import load_settings
from toolgen.sources.folder import spec_files


@click.command("diff")
@click.argument("folders", nargs=-1, type=SPECS, metavar="OLD NEW | SPECS")
@click.option(
    "--against", metavar="GIT_REF", help="Compare SPECS with itself at a revision."
)
@format_option("markdown")
def command(folders: tuple[Path, ...], against: str | None, output_format: str) -> None:
    """Find the changes to contracts that would break callers."""
    if len(folders) != (2 if against is None else 1):
        raise click.UsageError(
            "Give either OLD and NEW, or SPECS and --against GIT_REF."
        )
    require("`toolgen diff`", NEEDS)
    new, settings, today = folders[-1], load_settings(), datetime.now(UTC).date()
    if against is None:
        findings = diff(folders[0], new, settings, today)
    else:
        with revision(new, against) as then:
            old, moved_from, doubts = earlier_folder(new, then)
            findings = doubts + diff(old, new, settings, today, old_name=new)
            if moved_from:
                click.echo(f"{new} was {moved_from} at {against}.", err=True)
            elif not spec_files(old):
                click.echo(f"{new} had no contracts at {against}.", err=True)
    if output_format == "markdown":
        click.echo(changelog(findings))
    else:
        show(findings, output_format)
    say(_summary(findings), output_format)
    if any_at(findings):
        raise SystemExit(1)


def _summary(findings: list[Finding]) -> str:
    if not findings:
        return "No changes in meaning."
    levels = Counter(found.level for found in findings if found.rule in KINDS)
    summary = (
        f"{counted(levels['error'], 'breaking change')}, {levels['info']} compatible."
    )
    if faults := len(findings) - levels.total():
        summary += (
            f" The new contracts have {counted(faults, 'error')}, which may hide more."
        )
    return summary
