import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import click

from toolgen.cli.services import configured_services
from toolgen.findings import CannotRunError, printable
from toolgen.integrations._flags import ToolboxFlags, toolbox_flags
from toolgen.runtime.calls.loading import LoadError
from toolgen.sources.textfiles import read_text


@click.command("call", context_settings={"obj": configured_services})
@click.argument("words", metavar="[MODULE:TOOLBOX] TOOL [ARGUMENTS]", nargs=-1)
@toolbox_flags
@click.option("--approve", is_flag=True, help="Approve the call if it needs that.")
@click.option(
    "--state",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the conversation in this file, so that `after` sees earlier calls.",
)
def command(
    words: tuple[str, ...], flags: ToolboxFlags, approve: bool, state: Path | None
) -> None:
    """Call TOOL and print what the model would see.

    ARGUMENTS is JSON text, or - to read it from standard input. The exit status is 1
    unless the call succeeds. Without MODULE:TOOLBOX, the tool runs on the service that
    its `via` names.
    """
    toolbox, tool, arguments = _parts(words)
    sent = sys.stdin.buffer.read() if arguments == "-" else arguments
    with contextlib.redirect_stdout(sys.stderr):
        chat = _conversation(toolbox, flags, state)
        outcome = (chat.using(approve=lambda call: True) if approve else chat).call(
            tool, sent
        )
    if state:
        state.write_text(json.dumps(chat.state()), "utf-8")
    click.echo(outcome.text)
    for attachment in outcome.attachments:
        click.echo(printable(f"Attached: {attachment.label}"), err=True)
    if outcome.is_error:
        raise SystemExit(1)


def _parts(words: tuple[str, ...]) -> tuple[str | None, str, str]:
    """A tool's name never has a colon, and its arguments are never a name."""
    first, second, *_ = *words, "", ""
    has_toolbox = ":" in first or second.isidentifier() or len(words) == 3
    toolbox, rest = (words[0], words[1:]) if has_toolbox else (None, words)
    if len(rest) not in (1, 2):
        raise click.UsageError(
            "Name one tool, and give its arguments as one JSON text."
        )
    return toolbox, rest[0], rest[1] if rest[1:] else "{}"


def _conversation(
    reference: str | None, flags: ToolboxFlags, state: Path | None
) -> Any:
    try:
        chat = flags.conversation(reference)
        if state and state.exists():
            stored = json.loads(read_text(state))
            resumed = chat.toolbox.conversation(chat.context, state=stored)
            return resumed.using(approve=chat.approver and chat.approver.function)
    except LoadError as error:
        raise CannotRunError(str(error)) from error
    except ValueError as error:
        raise CannotRunError(f"{state} holds no conversation: {error}") from error
    return chat
