"""Finding the application's toolbox from "module:attribute"."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from typing import Any

from .. import __version__


class LoadError(Exception):
    pass


def load_named(reference: str, folder: str | os.PathLike[str] = ".") -> Any:
    """What "module" or "module:attribute" names. `folder` is searched first."""
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    module_name, _, attribute = reference.partition(":")
    with _loading(reference):
        steps = attribute.split(".") if attribute else ()
        return reduce(getattr, steps, import_module(module_name))


@contextmanager
def _loading(reference: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise LoadError(
            f"Cannot load {reference}: {type(error).__name__}: {error}"
        ) from error


def load_conversation(reference: str) -> Any:
    """A conversation with what `reference` names.

    That is a toolbox, a conversation, or a function that returns either. They are
    known by their attributes, since each generated package has classes of its own.
    """
    module_name, _, attribute = reference.partition(":")
    if not module_name or not attribute:
        raise LoadError(f"{reference!r} is not of the form MODULE:ATTRIBUTE.")
    found = load_named(reference)
    if callable(found) and not isinstance(found, type):
        with _loading(reference):
            found = found()
    toolbox: Any = (
        found if hasattr(found, "catalog") else getattr(found, "toolbox", None)
    )
    if isinstance(found, type) or not hasattr(toolbox, "catalog"):
        raise LoadError(
            f"{reference} is not a Toolbox. Name a value such as `Toolbox(MyHandlers())`."
        )
    check_version(toolbox.catalog)
    return toolbox.conversation() if found is toolbox else found


def check_version(catalog: Any) -> None:
    """This code calls into the package's copy of the runtime, so the two must be alike."""
    built_by = getattr(catalog, "built_by", "0.1.0")  # which did not record itself
    if built_by != __version__:
        raise LoadError(
            f"The package `{catalog.package}` was built by toolgen {built_by}, and this "
            f"is {__version__}. Rebuild it with `toolgen build`."
        )
