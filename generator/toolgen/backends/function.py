"""The backend that calls typed Python functions."""

from collections.abc import Awaitable
from functools import cache
from inspect import isawaitable
from typing import Any, cast

from pydantic import ValidationError

from ..runtime.calls.backend import Backend, Endpoint
from ..runtime.calls.context import Context
from ..runtime.calls.running import is_async
from ..runtime.core.contract import Contract
from ..runtime.core.paths import Path, pointer
from ..runtime.core.rejection import Problem
from ..runtime.core.wording import bounded
from .function_signature import InexpressibleError, Signature


class Functions(Backend):
    kind = "function"

    def __init__(self, holder: object) -> None:
        """`holder` is a module, or any other object with the functions as attributes."""
        if isinstance(holder, str):
            raise TypeError("`Functions` takes the module itself, not its name.")
        self._holder = holder
        self._signature = cache(lambda name: Signature(getattr(holder, name)))

    def lacks(self, target: str) -> str | None:
        if not callable(getattr(self._holder, target, None)):
            holder = getattr(self._holder, "__name__", type(self._holder).__name__)
            return f"`{holder}` has no function `{target}`"
        try:
            self._signature(target)
        except InexpressibleError as error:
            return f"`{target}` cannot be called, since {error}"
        return None

    def endpoint(self, contract: Contract) -> Endpoint:
        assert contract.via
        name = contract.via.target
        signature = self._signature(name)

        def written(returned: object, ctx: Context[Any]) -> object:
            if contract.output_schema is None and (note := _in_words(returned, ctx)):
                return note
            if signature.result is None:
                return returned
            # The contract judges the result, so pydantic need not warn of it.
            return signature.result.dump_python(
                returned, mode="json", by_alias=True, warnings=False
            )

        async def awaited(running: Awaitable[object], ctx: Context[Any]) -> object:
            return written(await running, ctx)

        def call(arguments: dict[str, Any], ctx: Context[Any]) -> object:
            returned = signature.call(arguments)
            return (awaited if isawaitable(returned) else written)(returned, ctx)

        async def acall(arguments: dict[str, Any], ctx: Context[Any]) -> object:
            return written(await signature.call(arguments), ctx)

        def problems(arguments: dict[str, Any]) -> list[Problem]:
            """A model's validators may refuse what its schema allows."""
            try:
                signature.typed(arguments)
            except ValidationError as error:
                return [
                    Problem(
                        pointer(_within(arguments, each["loc"])),
                        "constraint_failed",
                        bounded(each["msg"].removeprefix("Value error, "), 500),
                    )
                    for each in error.errors()
                ]
            return []

        is_awaited = is_async(getattr(self._holder, name))
        return Endpoint(acall if is_awaited else call, problems=problems)


def _in_words(returned: object, ctx: Context[Any]) -> str | None:
    """For what would be a handler's fault. A function was not written as a tool."""
    if isinstance(returned, bytes):
        ctx.attach(returned, "application/octet-stream")
        return "The call succeeded. It returned a file."
    is_empty = returned is None or (isinstance(returned, str) and not returned.strip())
    return "The call succeeded. It returned no value." if is_empty else None


def _within(value: Any, location: Path) -> Path:
    """Pydantic's location without the labels that it gives to the branches of a union."""
    path = []
    for step in location:
        is_item = isinstance(value, list) and step in range(len(value))
        if is_item or (isinstance(value, dict) and step in value):
            value = cast(Any, value)[step]
            path.append(step)
    return tuple(path)
