"""Finding the application's toolbox from "module:attribute"."""

import os
import sys
from functools import reduce
from importlib import import_module
from typing import Any

from .. import __version__


class LoadError(Exception):
    pass


def load_conversation(reference: str) -> Any:
    """A conversation with what `reference` names.

    That is a toolbox, a conversation, or a function that returns either. They are
    known by their attributes, since each generated package has classes of its own.
    """
    module_name, _, attribute = reference.partition(":")
    if not module_name or not attribute:
        raise LoadError(f"{reference!r} is not of the form MODULE:ATTRIBUTE.")
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found: Any = reduce(getattr, attribute.split("."), import_module(module_name))
        if callable(found) and not isinstance(found, type):
            found = found()
    except Exception as error:
        raise LoadError(
            f"Cannot load {reference}: {type(error).__name__}: {error}"
        ) from error
    toolbox: Any = (
        found if hasattr(found, "catalog") else getattr(found, "toolbox", None)
    )
    if isinstance(found, type) or not hasattr(toolbox, "catalog"):
        raise LoadError(
            f"{reference} is not a Toolbox. Name a value such as `Toolbox(MyHandlers())`."
        )
    _check_version(toolbox.catalog)
    return found.conversation() if found is toolbox else found


def _check_version(catalog: Any) -> None:
    """This code calls into the package's copy of the runtime, so the two must be alike."""
    built_by = getattr(catalog, "built_by", "0.1.0")  # which did not record itself
    if built_by != __version__:
        raise LoadError(
            f"The package `{catalog.package}` was built by toolgen {built_by}, and this "
            f"is {__version__}. Rebuild it with `toolgen build`."
        )
