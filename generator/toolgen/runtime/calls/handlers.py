"""Finding the application's handlers and guards, and telling those that cannot be meant."""

import inspect
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from functools import partial
from typing import Any

from msgspec import structs

from ..validation.catalog import Catalog

_FOR_THE_CONTEXT = ("ctx", "context", "c", "_")
#: Neither the arguments nor the context is ever one of these.
_SCALARS = ("str", "int", "float", "bool", "bytes")


def written_method(
    handlers: object, name: str, catalog: Catalog
) -> Callable[..., Any] | None:
    """None if the application has not written it."""
    found = getattr(handlers, name, None)
    # A wrapper may copy a stub's name, but not the module that defines it.
    defined_in = getattr(found, "__globals__", {}).get("__name__")
    is_stub = defined_in == f"{catalog.package}.stubs"
    return found if callable(found) and not is_stub else None


def method_faults(
    handlers: object, catalog: Catalog, tools: Iterable[str], routed: Container[str]
) -> Iterator[str]:
    """The tools in `routed` have a backend, and so need only their guards."""
    for name in tools:
        entry = catalog.entries[name]
        handler = () if name in routed else (entry.module,)
        for method in (*handler, *entry.guards.values()):
            found = written_method(handlers, method, catalog)
            role = "handler" if method == entry.module else "guard"
            if found is None:
                yield f"`{name}` has no {role} `{method}(args, ctx)`"
            elif written := _wrong_signature(
                found, partial(_argument_names, catalog, name)
            ):
                yield (
                    f"the {role} `{method}({', '.join(written.parameters)})` has to take "
                    "`(args, ctx)`: all the arguments in one object, and the context"
                )


def _argument_names(catalog: Catalog, tool: str) -> list[str]:
    fields = structs.fields(catalog.tool(tool).args_type)
    return [name for field in fields for name in (field.name, field.encode_name)]


def _wrong_signature(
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
