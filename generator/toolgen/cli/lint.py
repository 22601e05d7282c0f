from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import click

from toolgen.cli.output import SPECS, format_option, say, show
from toolgen.findings import LEVELS, Finding, Level, any_at, counted
from toolgen.lint import RULES, levels_of, lint, rule_named
from toolgen.settings import load_settings


@click.command("lint")
@click.argument("specs", type=SPECS, required=False)
@click.option(
    "--fail-on",
    type=click.Choice(LEVELS),
    default="error",
    show_default=True,
    help="Exit with 1 on a finding of this level or a graver one.",
)
@click.option("--list-rules", is_flag=True, help="List the rules and their levels.")
@click.option("--explain", metavar="RULE", help="Give a rule's reason and its fix.")
@format_option()
def command(
    specs: Path | None,
    fail_on: Level,
    list_rules: bool,
    explain: str | None,
    output_format: str,
) -> None:
    """Find design faults in the contracts in SPECS."""
    overrides = load_settings().lint
    if explain is not None:
        click.echo(_explanation(explain))
    elif list_rules:
        width = max(map(len, RULES))
        for name, level in levels_of(overrides).items():
            click.echo(f"{name:{width}}  {level or 'off':7}  {RULES[name].summary}")
    elif specs is None:
        raise click.UsageError(
            "Name the folder of contracts, as in `toolgen lint specs`."
        )
    else:
        findings = lint(specs, overrides, datetime.now(UTC).date())
        show(findings, output_format)
        say(_summary(findings), output_format)
        if any_at(findings, fail_on):
            raise SystemExit(1)


def _explanation(name: str) -> str:
    rule = rule_named(name)
    paragraphs = (
        f"{name}: {rule.summary}",
        f"Why: {rule.reason}",
        f"Fix: {rule.fix}",
        f"To silence it in one contract, write `lint_ignore: {{{name}: the reason}}`.",
    )
    return "\n\n".join(map(click.wrap_text, paragraphs))


def _summary(findings: list[Finding]) -> str:
    if not findings:
        return "No findings."
    levels = Counter(found.level for found in findings)
    counts = (
        counted(levels[level], "note" if level == "info" else level)
        for level in LEVELS
        if levels[level]
    )
    return f"{', '.join(counts)}."
