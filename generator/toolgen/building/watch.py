"""Building again whenever a contract or the settings are saved."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

import watchfiles

from toolgen.emit.models import ModelModule, render_models
from toolgen.findings import CannotRunError
from toolgen.schema.shapes import Record
from toolgen.settings import nearest_pyproject
from toolgen.sources.folder import SUFFIXES

#: Editors save in several steps. A pause this long, in milliseconds, ends a save.
_QUIET = 10
#: How often to look for a change of the settings, in milliseconds.
_POLL = 200


def watch_and_run(
    specs: Path, run: Callable[[], object], say: Callable[[str], None]
) -> None:
    """Run now and after each change, until interrupted. A failed run is only reported."""
    # Loads the libraries, so that the first save is as quick as the rest.
    render_models([ModelModule("Warm-up.", [Record("WarmUp", "")], {})])
    changes = watchfiles.watch(
        specs,
        watch_filter=_matters,
        step=_QUIET,
        rust_timeout=_POLL,
        yield_on_timeout=True,
    )
    settings: object = ...
    with contextlib.suppress(KeyboardInterrupt):
        # The first build waits for the watcher, or a save during it would be missed.
        for changed in changes:
            settings, before = _settings_stamp(), settings
            if changed or settings != before:
                try:
                    run()
                except (CannotRunError, OSError) as error:
                    say(f"Error: {error}")
                if before is ...:
                    say(f"Watching {specs} for changes.")


def _matters(_: object, path: str) -> bool:
    """A contract, or a folder that may hold some."""
    name = os.path.basename(path).lower()
    return not name.startswith(".") and (
        name.endswith(SUFFIXES) or not os.path.isfile(path)
    )


def _settings_stamp() -> object:
    path = nearest_pyproject(Path())
    with contextlib.suppress(OSError):
        return path and path.read_bytes()
    return None
