"""A checked call that waits for an approval which may take hours."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins

from ..core.contract import Contract
from ..core.jsontext import fresh_copy
from ..schema.keywords import walk

_FIELDS = (
    "tool",
    "arguments",
    "call_id",
    "fingerprint",
    "provider",
    "repairs",
    "token",
)
_OPTIONAL_FIELDS = ("meaning", "exact")


class Pending(dict[str, Any]):
    """Plain JSON data: store it anywhere, then pass it to `chat.approve`."""

    @property
    def tool(self) -> str:
        return str(self.get("tool"))

    @property
    def arguments(self) -> Any:
        """The normalized arguments that will run."""
        return self.get("arguments")

    @property
    def exact_arguments(self) -> Any:
        """The same, as JSON text if `arguments` cannot spell a decimal as it was sent."""
        return self.get("exact", self.arguments)

    @property
    def call_id(self) -> str:
        return str(self.get("call_id"))

    @property
    def title(self) -> str:
        """What to call the tool in a prompt: the contract's `title`, or else its name."""
        return str(self.get("title", self.tool))

    @property
    def needs_approval(self) -> bool:
        """False if the contract would let this call run with nobody asked."""
        return self.get("needs_approval") is not False

    @property
    def token(self) -> str:
        return str(self.get("token"))

    @property
    def seal(self) -> str:
        """Binds the approval to the tool, its contract and these arguments."""
        fields = [*_FIELDS, *(field for field in _OPTIONAL_FIELDS if field in self)]
        return hash_of([self.get(field) for field in fields])


def as_pending(stored: Mapping[str, Any] | str | bytes) -> Pending:
    """A copy, so that nothing can change between the check of its seal and the run."""
    return Pending(
        json.loads(
            stored if isinstance(stored, str | bytes) else json.dumps(dict(stored))
        )
    )


def _canonical(value: Any) -> Any:
    """Stores may write 5.0 as 5."""
    if isinstance(value, dict):
        return {key: _canonical(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def hash_of(data: Any) -> str:
    """The same for JSON data that differs only in how it is written."""
    text = json.dumps(_canonical(data), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def meaning_of(contract: Contract) -> str:
    """Like the fingerprint, but the same for contracts that differ only in their words."""
    schemas = fresh_copy([contract.input_schema, contract.output_schema or {}])
    for _, node in [pair for schema in schemas for pair in walk(schema)]:
        for keyword in ("description", "title", "examples", "deprecated"):
            node.pop(keyword, None)
    return hash_of(
        [
            [contract.callable_name, contract.effect, contract.is_idempotent],
            to_builtins(contract.approval_policy),
            [schemas, contract.repair, contract.close_objects],
            [
                [r.check, to_builtins(r.prerequisites), r.guard]
                for r in contract.preconditions
            ],
            [rule.check for rule in contract.postconditions],
            *([to_builtins(contract.via)] if contract.via else []),
        ]
    )[:12]
