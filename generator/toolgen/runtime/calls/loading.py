"""Finding the application's toolbox from "module:attribute"."""

import os
import sys
from functools import reduce
from importlib import import_module
from typing import Any


class LoadError(Exception):
    pass


def load_conversation(reference: str) -> Any:
    """A conversation with what `reference` names.

    That is a toolbox, a conversation, or a function that returns either. They are
    known by their methods, since each generated package has classes of its own.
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
    if not isinstance(found, type) and hasattr(found, "catalog"):
        return found.conversation()
    if (
        not isinstance(found, type)
        and hasattr(found, "toolbox")
        and hasattr(found, "acall")
    ):
        return found
    raise LoadError(
        f"{reference} is not a Toolbox. Name a value such as `Toolbox(MyHandlers())`."
    )
