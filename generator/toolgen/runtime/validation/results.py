"""Checking what a handler returned against the output schema."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..core.contract import Contract
from ..core.jsontext import (
    CONTAINERS,
    UnreadableError,
    data_and_text,
    encode,
    number_as_written,
    read_numbers,
)
from .parsing import parse, plain_copy
from .returned import result_equivalent
from .rounding import unrounded
from .shortcut import Shortcut, reader
from .values import builder, natively_to_json_text, quoter, to_json_text

if TYPE_CHECKING:
    from ..schema.view import SchemaView
    from .trimming import Dropped


class InvalidResultError(ValueError):
    """An implementation returned something that its contract does not allow."""


class ResultReader:
    def __init__(
        self, contract: Contract, result_type: Any, shortcut: Shortcut | None
    ) -> None:
        self._contract = contract
        self._result_type = result_type
        self._is_free = contract.output_schema is None
        #: For `to_json`, which knows a decimal string only as the field of a class.
        self.quoted = quoter(result_type) or (lambda value: value)
        #: The JSON text of a result that has been read, and quoted.
        self.write = natively_to_json_text if shortcut else to_json_text
        schema = contract.output_schema or {}
        self._read_text = reader(
            result_type,
            shortcut,
            schema,
            self._exactly,
            doubt_nulls=True,
            keep_digits=True,
            max_bytes=sys.maxsize,  # the call has had its effect, however much it returns
        )

    def read(self, returned: object) -> tuple[Any, tuple[Dropped, ...]]:
        """The result as its type, and what had to be dropped from it."""
        try:
            if type(returned) in CONTAINERS and (copy := plain_copy(returned)):
                return (copy[0] if self._is_free else self._read_text(copy[1])), ()
            text = data_and_text(returned, result_equivalent)[1]
            return self._read_text(text), ()
        except (UnreadableError, InvalidResultError):
            pass
        return self._trimmed(returned)

    def _trimmed(self, returned: object) -> tuple[Any, tuple[Dropped, ...]]:
        from .trimming import Trimmer, UnwritableError

        trimmer = Trimmer()
        try:
            value = self._exactly(encode(trimmer.trim(self._root, returned)))
        except UnwritableError as error:
            raise InvalidResultError(f"the result is not JSON: {error}") from error
        except UnreadableError as error:
            raise InvalidResultError(f"the result is not JSON: {error.hint}") from error
        return value, tuple(trimmer.dropped)

    def _exactly(self, text: bytes) -> Any:
        value = parse(text, max_bytes=None)
        if not self._is_free and self._root.schema.has_decimals:
            value = read_numbers(text, number_as_written)
        elif (written := unrounded(text)) is not None:
            value = written
        if self._is_free:
            return value
        from .normalize import normalize

        self._root.schema.limit_memory()
        judged = normalize(self._root, value)
        if judged.problems:
            found = (f"{p.code} at {p.path or '/'} ({p.hint})" for p in judged.problems)
            raise InvalidResultError(
                "the result breaks output_schema: " + "; ".join(found)
            )
        return self._build(judged.value)

    @cached_property
    def _root(self) -> SchemaView:
        from ..schema.view import Schema  # the short cut never needs it

        schema = self._contract.output_schema or {}
        return Schema(schema, closed=self._contract.close_objects).root

    @cached_property
    def _build(self) -> Callable[[Any], Any]:
        return builder(self._result_type)
