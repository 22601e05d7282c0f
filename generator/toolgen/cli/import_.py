from pathlib import Path

import click

from toolgen.cli.output import counted, format_option, progress_bar, say, show
from toolgen.contracts.documents import Document
from toolgen.contracts.folder import read_source
from toolgen.findings import FindingError, any_at, ordered
from toolgen.importing import ImportResult, import_tools

_MAX_SOURCE_BYTES = 100_000_000


@click.command("import")
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="specs",
    show_default=True,
    help="The folder for the contracts.",
)
@format_option()
def command(source: Path, out: Path, output_format: str) -> None:
    """Write a contract for each tool in SOURCE.

    SOURCE is a JSON file of MCP, Anthropic, OpenAI, Gemini or Bedrock definitions.
    """
    try:
        document = Document(
            str(source), read_source(source, str(source), _MAX_SOURCE_BYTES)
        )
    except FindingError as error:
        result = ImportResult([error.finding], 0)
    else:
        with progress_bar("Importing") as progress:
            result = import_tools(document, out, progress)
    show(ordered(result.findings), output_format)
    say(f"Wrote {counted(result.written, 'contract')} to {out}.", output_format)
    if any_at(result.findings):
        raise SystemExit(1)
