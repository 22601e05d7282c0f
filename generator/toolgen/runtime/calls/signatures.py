"""Telling a handler that was written for another way of calling it."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

_FOR_THE_CONTEXT = ("ctx", "context", "c", "_")
#: Neither the arguments nor the context is ever one of these.
_SCALARS = (str, int, float, bool, bytes)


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
    annotations = [signature.parameters[name].annotation for name in filled]
    if any(
        a is scalar or a == scalar.__name__ for a in annotations for scalar in _SCALARS
    ):
        return signature
    if len(filled) < 2 or filled[1] in _FOR_THE_CONTEXT:
        return None
    return signature if {*filled} <= {*argument_names()} else None
