"""A tool's contract as plain data. The build writes it beside the validator module."""

import re
from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from .via import Via

_PLACEHOLDER = re.compile(r"\{(\{[A-Za-z_]\w*\})\}|\{([A-Za-z_]\w*)\}", re.ASCII)

#: Starts a `match` path that reads the earlier call's arguments.
OF_ARGUMENTS = "$args."


class _Data(Struct, frozen=True, omit_defaults=True):
    pass


class Prerequisite(_Data, frozen=True):
    """An earlier call, one of which an `after` asks for."""

    #: The name that all versions of the tool share.
    tool: str
    #: For each argument, a path in that call's result, or in its arguments after `$args.`.
    match: dict[str, str] = {}

    @property
    def from_result(self) -> list[str]:
        """The arguments whose values have to come from that call's result."""
        return [
            a for a, path in self.match.items() if not path.startswith(OF_ARGUMENTS)
        ]


class Precondition(_Data, frozen=True):
    """Exactly one of `check`, `after` and `guard` is set."""

    code: str
    description: str
    hint: str
    retryable: bool
    check: str | None = None
    #: As written, like `match`. `prerequisites` has both in one form.
    after: str | tuple[str | Prerequisite, ...] | None = None
    match: dict[str, str] = {}
    guard: str | None = None
    #: The pointer of the one argument that the rule is about, if it is about one.
    path: str = ""

    @property
    def prerequisites(self) -> list[Prerequisite]:
        """Any one of them satisfies `after`."""
        written = (self.after,) if isinstance(self.after, str) else self.after or ()
        return [
            (
                Prerequisite(each, self.match)
                if isinstance(each, str)
                else Prerequisite(each.tool, each.match or self.match)
            )
            for each in written
        ]


class ApprovalRule(_Data, frozen=True):
    #: A check over the arguments. Only `False` skips approval.
    when: str


Approval: TypeAlias = Literal["always", "never"] | ApprovalRule


class Postcondition(_Data, frozen=True):
    check: str
    description: str


class DeclaredError(_Data, frozen=True):
    code: str
    message: str
    hint: str = ""
    retryable: bool = False

    @property
    def placeholders(self) -> list[str]:
        found = _PLACEHOLDER.findall(f"{self.message} {self.hint}")
        return [*dict.fromkeys(name for _, name in found if name)]


class Deprecation(_Data, frozen=True):
    sunset: str | None = None
    use: str | None = None

    def is_past(self, today: date) -> bool:
        """Whether the last day on which the tool runs has gone by."""
        return self.sunset is not None and self.sunset < today.isoformat()


class Contract(_Data, frozen=True):
    """Both schemas are self-contained 2020-12 documents; see `Schema`."""

    name: str
    description: str
    effect: Literal["read", "write", "destructive"]
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None = None
    version: int = 1
    use_when: str | None = None
    timeout_seconds: float | None = None
    preconditions: tuple[Precondition, ...] = ()
    postconditions: tuple[Postcondition, ...] = ()
    errors: tuple[DeclaredError, ...] = ()
    deprecated: Deprecation | None = None
    repair: bool = True
    close_objects: bool = True
    #: As written. `is_idempotent` also knows the default.
    idempotent: bool | None = None
    #: As written. `approval_policy` also knows the default.
    approval: Approval | None = None
    #: For people, not for the model.
    title: str | None = None
    tags: tuple[str, ...] = ()
    #: The `x-` keys, under their whole names.
    extensions: dict[str, Any] = {}
    via: Via | None = None
    #: Past this, a model is shown an abridged schema.
    max_definition_chars: int | None = None
    #: Of the text that the model reads. A longer result is shortened.
    max_result_chars: int = 100_000
    #: Changes whenever anything above does, except for what `format: decimal` adds.
    fingerprint: str = ""

    @property
    def callable_name(self) -> str:
        """The name that the model calls."""
        return self.name if self.version == 1 else f"{self.name}_v{self.version}"

    @property
    def is_idempotent(self) -> bool:
        """Whether running a call twice is harmless."""
        return self.effect == "read" if self.idempotent is None else self.idempotent

    @property
    def approval_policy(self) -> Approval:
        return self.approval or ("always" if self.effect == "destructive" else "never")

    @property
    def approval_check(self) -> str | None:
        return self.approval.when if isinstance(self.approval, ApprovalRule) else None

    @property
    def notice(self) -> str | None:
        """What a model is told about a deprecated tool."""
        if self.deprecated is None:
            return None
        sunset, successor = self.deprecated.sunset, self.deprecated.use
        return (
            f"{self.callable_name} is deprecated"
            + (f" and stops working after {sunset}." if sunset else ".")
            + (f" Use {successor} instead." if successor else "")
        )


def fill(template: str, values: Mapping[str, object]) -> str:
    """Put `values` in place of their `{names}`. `{{name}}` is a literal `{name}`."""
    text = _PLACEHOLDER.sub(
        lambda found: found[1] or str(values.get(found[2], found[0])), template
    )
    return text.encode(errors="replace").decode()  # a value may hold a lone surrogate


class ToolError(Exception):
    """The base of the errors that contracts declare."""

    code = ""

    def __init__(self, values: Mapping[str, object] | None = None) -> None:
        self.values = dict(values or {})
        super().__init__(f"{self.code} {self.values}" if values else self.code)
