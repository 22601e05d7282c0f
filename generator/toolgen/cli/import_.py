import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from toolgen.backends import NEEDS as BACKEND_NEEDS
from toolgen.cli.output import format_option, progress_bar, say, show
from toolgen.findings import (
    CannotRunError,
    Finding,
    FindingError,
    any_at,
    counted,
    file_error,
    ordered,
)
from toolgen.importing.definitions import find_definitions
from toolgen.importing.drift import Comparison
from toolgen.importing.imported import Listing
from toolgen.importing.ledger import Ledger
from toolgen.importing.openapi import Selection, is_openapi, read_openapi
from toolgen.importing.saving import check_contracts, save_contracts
from toolgen.integrations import NEEDS
from toolgen.integrations._services import split_command
from toolgen.runtime.calls.loading import LoadError, load_named
from toolgen.runtime.core.libraries import require
from toolgen.runtime.core.via import SERVICE_NAME
from toolgen.sources.documents import Document
from toolgen.sources.records import read_document

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _choosing(option: str, about: str) -> Callable[[Callable[..., None]], Any]:
    return click.option(f"--{option}", metavar="GLOB", multiple=True, help=about)


@click.command("import")
@click.argument("source")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="specs",
    show_default=True,
    help="The folder for the contracts.",
)
@click.option(
    "--service",
    metavar="NAME",
    help="Write each contract's `via`, so that this service runs it with no handler.",
)
@click.option(
    "--check",
    is_flag=True,
    help="Write nothing, and name what SOURCE has changed since it was imported.",
)
@click.option(
    "--accept",
    "accepted",
    metavar="TOOL",
    multiple=True,
    help="Record this tool as SOURCE has it now, since it has been reviewed. Takes globs.",
)
@_choosing("tag", "Only the OpenAPI operations with this tag.")
@_choosing("path", "Only the OpenAPI operations at this path, such as '/pets*'.")
@_choosing("method", "Only the OpenAPI operations with this HTTP method.")
@_choosing("operation", "Only the OpenAPI operation with this id or tool name.")
@click.option(
    "--output-schemas",
    is_flag=True,
    help="Also import the schemas of an OpenAPI document's responses, leniently.",
)
@click.option(
    "--stdio", is_flag=True, help="SOURCE is the command that starts an MCP server."
)
@click.option(
    "--python", is_flag=True, help="SOURCE is a module, whose functions are the tools."
)
@click.option(
    "--header",
    "headers",
    metavar="'NAME: VALUE'",
    multiple=True,
    help="Send this header to the URL.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=60,
    show_default=True,
    help="Seconds that a server may take over its whole listing.",
)
@format_option()
def command(
    source: str,
    out: Path,
    service: str | None,
    check: bool,
    accepted: tuple[str, ...],
    stdio: bool,
    python: bool,
    headers: tuple[str, ...],
    timeout: float,
    output_format: str,
    output_schemas: bool,
    **chosen: tuple[str, ...],
) -> None:
    """Write a contract for each tool in SOURCE.

    SOURCE is an OpenAPI document, a JSON, JSON Lines or YAML file that holds tool
    definitions, or the URL of an MCP server. With --stdio it is a server's command line,
    in quotes, and with --python a module.
    """
    if service is not None and not re.fullmatch(SERVICE_NAME, service):
        raise click.UsageError(
            "--service takes a name of up to 64 letters, digits, `_` and `-`, "
            "which starts with a letter or `_`."
        )
    if check and accepted:
        raise click.UsageError("--check writes nothing, so it cannot --accept.")
    if python and any([stdio, headers, output_schemas, *chosen.values()]):
        raise click.UsageError(
            "--python takes no option that is for a server or OpenAPI."
        )
    try:
        if python:
            listing = _functions(source)
        else:
            document = _document(source, stdio, headers, timeout)
            listing = _listing(
                document, Selection(**chosen), output_schemas, out, service
            )
    except FindingError as error:
        findings, summary = [error.finding], f"Wrote 0 contracts to {out}."
    else:
        is_server = not python and listing.document.name != source
        location = None if is_server else Path(os.path.relpath(source)).as_posix()
        comparison = Comparison(listing, out, service, location)
        findings, summary = _check(comparison) if check else _save(comparison, accepted)
    show(ordered(findings), output_format)
    say(summary, output_format)
    if any_at(findings):
        raise SystemExit(1)


def _check(comparison: Comparison) -> tuple[list[Finding], str]:
    drift = check_contracts(comparison)
    if not drift:
        return [], "The source has not changed since it was imported."
    return drift, f"The source differs in {counted(len(drift), 'tool')}."


def _save(
    comparison: Comparison, accepted: tuple[str, ...]
) -> tuple[list[Finding], str]:
    with progress_bar("Importing") as progress:
        findings, written = save_contracts(comparison, accepted, progress)
    return (
        findings,
        f"Wrote {counted(written, 'contract')} to {comparison.folder.root}.",
    )


def _listing(
    document: Document,
    selection: Selection,
    with_output: bool,
    out: Path,
    service: str | None,
) -> Listing:
    if is_openapi(document):
        # A tool is read as it was imported, or its output schema would seem to be gone.
        earlier = Ledger(out).labels_with("output_schema", service)
        return read_openapi(
            document, selection, with_output=lambda name: with_output or name in earlier
        )
    if any(selection) or with_output:
        raise click.UsageError(
            "--tag, --path, --method, --operation and --output-schemas need SOURCE to "
            "be an OpenAPI document."
        )
    if entries := find_definitions(document.value):
        return Listing(document, entries)
    hint = "Give a file that lists them under `tools`, or a server with --stdio."
    raise FindingError(
        file_error(document.name, "no-tools", "found no tool definitions", hint)
    )


def _document(
    source: str, stdio: bool, headers: tuple[str, ...], timeout: float
) -> Document:
    is_url = not stdio and source.lower().startswith(("http://", "https://"))
    if headers and not is_url:
        raise click.UsageError("--header needs SOURCE to be a URL.")
    if not (stdio or is_url):
        return read_document(Path(_FILE(source)), source, forgives=is_openapi)

    require("Importing from a server", NEEDS["mcp"])
    from toolgen.importing import server  # brings in the MCP SDK

    if stdio:
        return server.listing_from_command(_words(source), timeout)
    return server.listing_from_url(source, dict(map(_header, headers)), timeout)


def _words(command_line: str) -> list[str]:
    try:
        return split_command(command_line)
    except ValueError as error:
        raise click.UsageError(str(error)) from error


def _functions(reference: str) -> Listing:
    require("Importing functions", BACKEND_NEEDS["function"])
    from toolgen.importing.functions import listing_from_module  # brings in pydantic

    if reference.endswith(".py"):
        raise click.UsageError("--python takes a module's name, such as `app.tools`.")
    try:
        with redirect_stdout(sys.stderr):  # the module may print
            return listing_from_module(load_named(reference), reference)
    except LoadError as error:
        raise CannotRunError(str(error)) from error


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.strip().partition(":")
    # The text is not shown back, since it is likely to hold a token.
    if not (name and colon and value.isprintable()):
        raise click.UsageError("--header takes 'NAME: VALUE', on one line.")
    return name, value.strip()
