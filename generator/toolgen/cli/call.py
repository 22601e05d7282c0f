import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import click

from toolgen.findings import CannotRunError
from toolgen.runtime.calls.loading import LoadError, load_conversation
from toolgen.sources.textfiles import read_text


@click.command("call")
@click.argument("toolbox", metavar="MODULE:TOOLBOX")
@click.argument("tool")
@click.argument("arguments", default="{}")
@click.option("--approve", is_flag=True, help="Approve the call if it needs that.")
@click.option(
    "--state",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the conversation in this file, so that `after` sees earlier calls.",
)
def command(
    toolbox: str, tool: str, arguments: str, approve: bool, state: Path | None
) -> None:
    """Call TOOL and print what the model would see.

    ARGUMENTS is JSON text, or - to read it from standard input. The exit status is 1
    unless the call succeeds.
    """
    sent = sys.stdin.buffer.read() if arguments == "-" else arguments
    with contextlib.redirect_stdout(sys.stderr):
        chat = _conversation(toolbox, state)
        outcome = (chat.using(approve=lambda call: True) if approve else chat).call(
            tool, sent
        )
    if state:
        state.write_text(json.dumps(chat.state()), "utf-8")
    click.echo(outcome.text)
    if outcome.is_error:
        raise SystemExit(1)


def _conversation(reference: str, state: Path | None) -> Any:
    try:
        chat = load_conversation(reference)
        if state and state.exists():
            stored = json.loads(read_text(state))
            resumed = chat.toolbox.conversation(chat.context, state=stored)
            return resumed.using(approve=chat.approver and chat.approver.function)
    except LoadError as error:
        raise CannotRunError(str(error)) from error
    except ValueError as error:
        raise CannotRunError(f"{state} holds no conversation: {error}") from error
    return chat
