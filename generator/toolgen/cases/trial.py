"""Running a call through a contract's validator."""

from datetime import date, datetime
from decimal import Decimal
from functools import cached_property, reduce
from operator import or_
from types import GenericAlias
from typing import Any, Literal
from uuid import UUID

import msgspec

from toolgen.checks.compile import compile_check
from toolgen.checks.namespace import GLOBALS
from toolgen.contracts.load import Spec
from toolgen.runtime.core.jsontext import UnreadableError, encode
from toolgen.runtime.core.rejection import Rejection
from toolgen.runtime.validation.normalize import normalize_arguments
from toolgen.runtime.validation.parsing import parse_for
from toolgen.runtime.validation.tool import Tool, ToolData
from toolgen.runtime.validation.values import EXTRAS, DecimalString, Model
from toolgen.schema.shapes import Presence, Record, Shape, Shaper

_PARSED = {"date": date, "datetime": datetime, "UUID": UUID}


class Trial:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._checks = [r.check for r in spec.contract.preconditions if r.check]
        self._classes: dict[Record, type[Model]] = {}

    def verdict(self, call: Any) -> Literal["valid", "repaired", "rejected"]:
        """Under the schema alone."""
        root, repair = self._spec.input.schema.root, self._spec.contract.repair
        try:
            walk = normalize_arguments(root, parse_for(root, encode(call)), repair)
        except UnreadableError:
            return "rejected"
        return "rejected" if walk.problems else "repaired" if walk.repairs else "valid"

    def passes_checks(self, call: Any) -> bool:
        return not (self._checks and isinstance(self.tool.validate(call), Rejection))

    def needs_approval(self, call: Any) -> bool:
        """Of a call that is valid under the schema."""
        args, _ = self.tool.examine(call)
        return isinstance(args, Rejection) or self.tool.needs_approval(args)

    @cached_property
    def tool(self) -> Tool[Model]:
        """As a build would make it, but for its postconditions and result classes."""
        record = Shaper({}).arguments(self._spec.input, "Args")
        variables = {"args": Shape(records=(record,))}
        names = {name: known.value for name, known in GLOBALS.items()}

        def function(text: str, *, by_truth: bool = True) -> Any:
            # This source is written from a checked syntax tree, as the validator module's is.
            source = compile_check(text, variables, by_truth=by_truth).source
            return eval(f"lambda args: {source}", names)

        contract = msgspec.structs.replace(self._spec.contract, postconditions=())
        when = contract.approval_check
        return Tool(
            ToolData(contract),
            self._class(record),
            checks=[*map(function, self._checks)],
            approval=function(when, by_truth=False) if when else None,
        )

    def _class(self, record: Record) -> type[Model]:
        """A class that a check cannot tell from the generated one."""
        if record not in self._classes:
            fields: list[Any] = [
                (
                    f.name,
                    Any,
                    None if f.presence is Presence.NONE_IF_ABSENT else msgspec.UNSET,
                )
                for f in record.fields
            ]
            wire_names = tuple((f.name, f.key) for f in record.fields)
            made: Any = msgspec.defstruct(
                record.name,
                [*fields, (EXTRAS, Any, {})],
                bases=(Model,),
                namespace={"__wire_names__": wire_names},
            )
            self._classes[record] = made  # before its fields, which may refer to it
            made.__annotations__ = {f.name: self._type(f.shape) for f in record.fields}
            made.__annotations__[EXTRAS] = self._type(Shape(values=record.extras))
        return self._classes[record]

    def _type(self, shape: Shape) -> Any:
        """Only the members that tell classes apart, or that JSON lacks."""
        members: list[Any] = [_PARSED[name] for name in shape.scalars & _PARSED.keys()]
        if "Decimal" in shape.scalars:
            members.append(DecimalString if shape.quoted else Decimal)
            members += [str] if "str" in shape.scalars else []
        members += map(self._class, shape.records)
        members += [Literal[shape.literals]] if shape.literals else []
        members += [GenericAlias(list, self._type(shape.items))] if shape.items else []
        members += (
            [GenericAlias(dict, (str, self._type(shape.values)))]
            if shape.values
            else []
        )
        return reduce(or_, members) if members else Any
