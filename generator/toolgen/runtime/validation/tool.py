"""One tool at run time: the validator of its arguments, and the check of its result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

import msgspec

from ..core.contract import Contract, Precondition
from ..core.jsontext import UnreadableError, number_as_written, read_numbers
from ..core.paths import pointer
from ..core.placeholders import with_values
from ..core.rejection import Problem, Rejection, Repair, reject
from . import parsing
from .results import ResultReader
from .rounding import unrounded
from .shortcut import Shortcut, reader
from .values import Model, builder, to_data, to_json_text

if TYPE_CHECKING:
    from ..schema.view import Schema, SchemaView
    from .walk import Restore, Rules, Walk

Arguments: TypeAlias = str | bytes | dict[str, Any] | None
Args = TypeVar("Args", bound=Model)

_FEWER_DIGITS = "Use at most 15 digits: more are rounded."


class ToolData(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that the build works out about a tool, other than its classes and checks."""

    contract: Contract
    args_shortcut: Shortcut | None = None
    result_shortcut: Shortcut | None = None


class Tool(Generic[Args]):
    """Joins a contract to its generated classes and compiled checks."""

    def __init__(
        self,
        data: ToolData,
        args_type: type[Args],
        result_type: Any = Any,
        *,
        checks: Sequence[Callable[[Args], object]] = (),
        postconditions: Sequence[Callable[[Args, Any], object]] = (),
        approval: Callable[[Args], object] | None = None,
    ) -> None:
        self._data = data
        self.contract = contract = data.contract
        self.name = contract.callable_name
        self.args_type = args_type
        self.result_type = result_type
        self._approval = approval
        rules = [rule for rule in contract.preconditions if rule.check is not None]
        self.checks = [*zip(rules, checks, strict=True)]
        self.postconditions = [
            *zip(contract.postconditions, postconditions, strict=True)
        ]

        read = self._reader(lambda arguments: self.examine(arguments)[0])
        #: Normalized arguments or a rejection. Pure, and never raises on input.
        self.validate: Callable[[Arguments], Args | Rejection] = (
            (lambda arguments: self._checked(read(arguments))) if checks else read
        )

    @cached_property
    def input(self) -> Schema:
        from ..schema.view import arguments_schema  # the short cut never needs it

        return arguments_schema(self.contract)

    @cached_property
    def results(self) -> ResultReader:
        return ResultReader(self.contract, self.result_type, self._data.result_shortcut)

    def _reader(
        self, otherwise: Callable[[Any], Any], *, doubt_nulls: bool = False
    ) -> Callable[[Any], Any]:
        shortcut, schema = self._data.args_shortcut, self.contract.input_schema
        return reader(
            self.args_type, shortcut, schema, otherwise, doubt_nulls=doubt_nulls
        )

    @cached_property
    def read_unrepaired(self) -> Callable[[Any], Args | None]:
        """The short cut alone, for calls that surely need no repair; else None."""
        return self._reader(lambda _: None, doubt_nulls=True)

    def examine(
        self,
        arguments: object,
        ignore_keys: Collection[str] = (),
        restore: Restore | None = None,
    ) -> tuple[Args | Rejection, list[Repair]]:
        """The exact path, without the `check`s, and the repairs that it made."""
        repairs: list[Repair] = []
        root, rules, normalize = self._exact_path
        try:
            value, text = self._read(arguments)
            if value is None:
                value = {}
                repairs.append(Repair("", "empty_arguments"))
            judged = self._judge(value, ignore_keys, restore)
            problems = judged.problems
            if (written := unrounded(text)) is not None:
                # The numbers that were sent must fit, and so must the floats for them.
                if root.schema.has_decimals:  # it was judged as written, then rounded
                    as_sent = problems
                    rounded = problems or normalize(root, judged.value, rules).problems
                else:
                    as_sent = self._judge(written, ignore_keys, restore).problems
                    rounded = problems
                problems = as_sent or [
                    Problem(p.path, p.code, f"{p.hint} {_FEWER_DIGITS}")
                    for p in rounded
                ]
        except UnreadableError as error:
            return reject([Problem("", error.code, error.hint)]), []
        if problems:
            return reject(problems), []
        args = self._build_args(judged.value)
        # Two spellings of one UUID are no longer distinct once both are parsed.
        if root.schema.compares_parsed_items and (
            clashes := normalize(
                root, parsing.parse_for(root, to_json_text(args)), rules
            ).problems
        ):
            return reject(clashes), []
        return args, repairs + judged.repairs

    def unfilled(
        self,
        arguments: object,
        ignore_keys: Collection[str] = (),
        restore: Restore | None = None,
    ) -> Any:
        """A valid call as JSON data: repaired, but without its defaults."""
        value, _ = self._read(arguments)
        return self._judge(value or {}, ignore_keys, restore).unfilled

    def _read(self, arguments: object) -> tuple[Any, bytes]:
        value, text = parsing.read(arguments)
        if value is not None and self.input.has_decimals:
            value = read_numbers(text, number_as_written)
        return value, text

    def _judge(
        self, value: Any, ignore_keys: Collection[str], restore: Restore | None
    ) -> Walk:
        root, rules, normalize = self._exact_path
        root.schema.limit_memory()
        if restore:
            value, rules = restore(root, value), rules._replace(restore=restore)
        ignored = []
        for key in ignore_keys if isinstance(value, dict) else ():
            if key in value and key not in root.possible_properties:
                del value[key]
                ignored.append(Repair(pointer([key]), "ignored_key"))
        judged = normalize(root, value, rules)
        judged.repairs = ignored + judged.repairs
        return judged

    @cached_property
    def _exact_path(
        self,
    ) -> tuple[SchemaView, Rules, Callable[[SchemaView, Any, Rules], Walk]]:
        from .normalize import argument_rules, normalize

        return self.input.root, argument_rules(self.contract.repair), normalize

    @cached_property
    def _build_args(self) -> Callable[[Any], Args]:
        return builder(self.args_type)

    def copy(self, args: Args) -> Args:
        return self._build_args(to_data(args))

    def _checked(self, args: Args | Rejection) -> Args | Rejection:
        return args if isinstance(args, Rejection) else self.failed_checks(args) or args

    def failed_checks(self, args: Args) -> Rejection | None:
        try:
            failed = [rule for rule, check in self.checks if not _holds(check, args)]
        except UnreadableError as error:
            return reject([Problem("", error.code, error.hint)])
        return self.unmet(failed, args) if failed else None

    def needs_approval(self, args: Args) -> bool:
        if self._approval is None:
            return self.contract.approval_policy != "never"
        try:
            return self._approval(args) is not False
        except Exception:  # noqa: BLE001 - a person decides what the rule cannot
            return True

    def unmet(
        self,
        rules: Sequence[Precondition],
        args: Args,
        figures: dict[str, str] | None = None,
    ) -> Rejection:
        texts = [rules[0].description, *(r.hint or r.description for r in rules)]
        if any("{" in text for text in texts):
            keys = self.input.root.possible_properties
            values = to_data(args) | (figures or {})
            texts = [with_values(text, keys, values) for text in texts]
        message, *hints = texts
        problems = [
            Problem(r.path, r.code, h) for r, h in zip(rules, hints, strict=True)
        ]
        return reject(problems, message, all(rule.retryable for rule in rules))


def _holds(check: Callable[[Args], object], args: Args) -> bool:
    try:
        return bool(check(args))
    except (
        UnreadableError
    ):  # its numbers are past the limits, which is the cause to give
        raise
    except Exception:  # noqa: BLE001 - a check that cannot be decided does not hold
        return False
