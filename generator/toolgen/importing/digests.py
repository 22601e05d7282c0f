"""Digests of what a source says, part by part, so that a later change can be named."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from toolgen.importing.imported import SHARED, SharedSchema
from toolgen.importing.references import objects_in
from toolgen.sources.manifest import digest

_T = TypeVar("_T")
#: The order of these lists means nothing, and some servers make them from sets.
_UNORDERED = ("enum", "required", "type")


def digest_of(value: Any) -> str:
    return digest(json.dumps(_ordered(value), sort_keys=True).encode())


def _ordered(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {inner: _ordered(member, inner) for inner, member in value.items()}
    if isinstance(value, list):
        items = [*map(_ordered, value)]
        return sorted(items, key=repr) if key in _UNORDERED else items
    return value


def reachable(start: Iterable[_T], onward: Callable[[_T], Iterable[_T]]) -> set[_T]:
    reached = {*start}
    pending = [*reached]
    while pending:
        fresh = {*onward(pending.pop())} - reached
        reached |= fresh
        pending += fresh
    return reached


def shared_labels(value: Any) -> frozenset[str]:
    """The shared schemas that `value` itself refers to."""
    refs = (str(node.get("$ref")) for _, node in objects_in(value))
    return frozenset(ref.removeprefix(SHARED) for ref in refs if ref.startswith(SHARED))


class Digests:
    def __init__(self, shared: Mapping[str, SharedSchema]) -> None:
        #: Of each shared schema, without those that it refers to.
        self.own = {label: digest_of(held.schema) for label, held in shared.items()}
        self._uses = {
            label: shared_labels(held.schema) for label, held in shared.items()
        }
        self._closures: dict[frozenset[str], str] = {}

    def parts(self, contract: dict[str, Any]) -> dict[str, str]:
        """By the contract's key. Each argument is a part too, as `args.NAME`."""
        parts = {key: contract[key] for key in contract if contract[key] is not None}
        match schema := parts["input_schema"]:
            case {"properties": dict(arguments)}:
                rest = {key: schema[key] for key in schema if key != "properties"}
                listed = isinstance(rest.get("required"), list)
                required = rest.pop("required") if listed else []
                if others := [name for name in required if name not in [*arguments]]:
                    rest["required"] = others
                parts["input_schema"] = rest
                for name, argument in arguments.items():
                    parts[f"args.{name}"] = [argument, name in required]
        del parts["name"]
        return {key: self._with_shared(part) for key, part in parts.items()}

    def _with_shared(self, part: Any) -> str:
        labels = shared_labels(part)
        if labels not in self._closures:
            reached = reachable(labels, lambda label: self._uses.get(label, ()))
            digests = (label + self.own.get(label, "") for label in sorted(reached))
            self._closures[labels] = digest("".join(digests).encode())
        return digest_of([part, self._closures[labels]])
