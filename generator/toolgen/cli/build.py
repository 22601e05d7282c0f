from pathlib import Path

import click

from toolgen.building import BuildResult, build
from toolgen.cli.output import SPECS, format_option, progress_bar, say, show
from toolgen.findings import any_at, counted
from toolgen.settings import Settings, load_settings


@click.command("build")
@click.argument("specs", type=SPECS)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The package's folder.  [default: the `out` setting, or generated]",
)
@click.option(
    "--check", is_flag=True, help="Write nothing; fail if the output is stale."
)
@click.option("--watch", is_flag=True, help="Build again whenever a contract is saved.")
@format_option()
def command(
    specs: Path, out: Path | None, check: bool, watch: bool, output_format: str
) -> None:
    """Generate the package for the contracts in SPECS."""

    def run() -> BuildResult:
        settings = load_settings()
        settings = settings._replace(out=out or settings.out)
        with progress_bar("Building") as progress:
            result = build(specs, settings, check=check, progress=progress)
        show(result.findings, output_format)
        say(_summary(result, settings), output_format)
        return result

    if watch:
        from toolgen.building.watch import watch_and_run

        watch_and_run(specs, run, lambda message: say(message, output_format))
    elif any_at(run().findings):
        raise SystemExit(1)


def _summary(result: BuildResult, settings: Settings) -> str:
    out = settings.out
    if errors := sum(finding.level == "error" for finding in result.findings):
        return f"{counted(errors, 'error')}. Nothing was written."
    tools = counted(result.tools, "tool")
    if not (result.written or result.deleted):
        return f"{out} is up to date ({tools})."
    deleted = f", {result.deleted} deleted" if result.deleted else ""
    return (
        f"Built {tools} into {out} ({counted(result.written, 'file')} written{deleted}). "
        f"It needs the libraries in {out / 'requirements.txt'}."
    )
