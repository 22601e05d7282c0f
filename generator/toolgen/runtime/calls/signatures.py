"""Telling a handler that was written for another way of calling it."""

import inspect
import re
from collections.abc import Callable, Collection
from typing import Any

_FOR_THE_CONTEXT = ("ctx", "context", "c", "_")
#: Neither the arguments nor the context is ever one of these.
_SCALARS = ("str", "int", "float", "bool", "bytes")


def wrong_signature(
    function: Callable[..., Any], argument_names: Callable[[], Collection[str]]
) -> inspect.Signature | None:
    """The signature, if it shows that `function` cannot be meant to take `(args, ctx)`."""
    try:
        # Not that of the function behind a decorator, which may supply parameters.
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # some built-in callables have none
        return None
    try:
        filled = [*signature.bind(None, None).arguments]
    except TypeError:
        return signature
    types = [_type_name(signature.parameters[name].annotation) for name in filled]
    if any(name in _SCALARS for name in types):
        return signature
    if len(filled) < 2 or filled[1] in _FOR_THE_CONTEXT:
        return None
    takes_context_first = filled[0] in ("ctx", "context") or types[0].endswith(
        "Context"
    )
    if takes_context_first or types[1].endswith("Args"):
        return signature
    return (
        signature
        if {*map(_letters, filled)} <= {*map(_letters, argument_names())}
        else None
    )


def _type_name(annotation: object) -> str:
    """`Context` for `generated.Context[User]`, whether that is a type or its text."""
    if isinstance(annotation, str):
        return annotation.partition("[")[0].rpartition(".")[2]
    return str(getattr(annotation, "__name__", ""))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
