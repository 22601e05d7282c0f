"""Building again whenever a contract or the settings are saved.

What counts is the state of the files. Events only say when to look, because they stop
coming when a folder is replaced or a link is pointed elsewhere.
"""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import watchfiles

from toolgen.building import BuildResult
from toolgen.emit.datamodel import generate_modules
from toolgen.emit.models import ModelModule, render_models
from toolgen.findings import CannotRunError
from toolgen.schema.shapes import Record
from toolgen.settings import nearest_pyproject
from toolgen.sources.folder import spec_files

#: Editors save in several steps. A pause this long, in milliseconds, ends a save.
_QUIET = 10
#: How often to look without an event, in milliseconds.
_POLL = 300


def watch_and_run(
    specs: Path, run: Callable[[], BuildResult], say: Callable[[str], None]
) -> None:
    """Run now and after each change, until interrupted. A failed run is only reported."""
    # Loads the libraries, so that the first save is as quick as the rest.
    render_models(
        [ModelModule("Warm-up.", [Record("WarmUp", "")], {})], generate_modules
    )
    read: Collection[str] = ()
    built = None
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            # Taken before the build, so that a save during it is not missed.
            state = _state(specs, read)
            if state == built:
                _wait_for_event(specs)
                continue
            try:
                read = run().inputs
            except (CannotRunError, OSError) as error:
                say(f"Error: {error}")
            if built is None:
                say(f"Watching {specs} for changes.")
            built = state


def _state(specs: Path, read: Iterable[str]) -> dict[str, object]:
    """`read` adds the files that only a `$ref` leads to."""
    try:
        paths = [f"{specs}/{name}" for name in {*spec_files(specs), *read}]
    except (CannotRunError, OSError) as error:
        return {str(specs): str(error)}  # not the state of an empty folder
    if settings := nearest_pyproject(Path()):
        paths.append(str(settings))
    state: dict[str, object] = {}
    for path in paths:
        with contextlib.suppress(OSError, ValueError):
            found = os.stat(path)
            state[path] = found.st_ino, found.st_size, found.st_mtime, found.st_ctime
    return state


def _wait_for_event(specs: Path) -> None:
    events = watchfiles.watch(
        specs, watch_filter=None, step=_QUIET, rust_timeout=_POLL, yield_on_timeout=True
    )
    try:
        next(events)
    except (OSError, RuntimeError):  # the folder is gone, or cannot be watched
        time.sleep(_POLL / 1000)
