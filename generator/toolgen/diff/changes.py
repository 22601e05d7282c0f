"""The kinds of change that `toolgen diff` reports."""

from typing import Any, NamedTuple

from toolgen.contracts.documents import Origin
from toolgen.findings import Level


class Kind(NamedTuple):
    id: str
    level: Level = "info"
    #: `{tool}` is the tool's name, and `{new_version}` says how to publish one beside it.
    hint: str = ""


class Change(NamedTuple):
    kind: Kind
    origin: Origin
    message: str
    #: A call that was run, and accepted before and rejected after.
    example: Any = None


def _breaking(
    name: str, hint: str = "Keep `{tool}` as it was, and {new_version}."
) -> Kind:
    return Kind(name, "error", hint)


INPUT_NARROWED = _breaking("input-narrowed")
INPUT_REINTERPRETED = _breaking("input-reinterpreted")
OUTPUT_WIDENED = _breaking("output-widened")
DEFAULT_CHANGED = _breaking("default-changed")
EFFECT_CHANGED = _breaking("effect-changed")
PRECONDITION_ADDED = _breaking("precondition-added")
PRECONDITION_CHANGED = _breaking("precondition-changed")
POSTCONDITION_REMOVED = _breaking("postcondition-removed")
ERROR_REMOVED = _breaking("error-removed")
TOOL_REMOVED = _breaking(
    "tool-removed",
    "Restore `{tool}`, and remove it only after its `deprecated.sunset`. "
    "To change it, {new_version}.",
)
SUNSET_EARLIER = _breaking(
    "sunset-earlier", "Leave callers the time that they were promised, or more."
)
UNDECIDED = _breaking(
    "undecided",
    "Undo this part, or {new_version}. If it does reject calls, an entry in the old "
    "contract's `examples` can help to show one.",
)
UNREADABLE_BASELINE = _breaking(
    "undecided", "Compare with a revision that builds, or review this file by hand."
)

WORDING_CHANGED = Kind(
    "wording-changed",
    hint="Models may now choose or call it differently: rerun your evaluations.",
)
STRICTNESS_LOST = Kind(
    "strictness-lost",
    hint="The validator still enforces the contract, but expect more rejected calls.",
)

INPUT_WIDENED = Kind("input-widened")
OUTPUT_NARROWED = Kind("output-narrowed")
OUTPUT_EXTENDED = Kind("output-extended")
PRECONDITION_REMOVED = Kind("precondition-removed")
POSTCONDITION_ADDED = Kind("postcondition-added")
ERROR_ADDED = Kind("error-added")
RETRYABLE_CHANGED = Kind("retryable-changed")
TIMEOUT_CHANGED = Kind("timeout-changed")
DEPRECATION_CHANGED = Kind("deprecation-changed")
TOOL_ADDED = Kind("tool-added")
VERSION_ADDED = Kind("version-added")
TOOL_RETIRED = Kind("tool-retired")

KINDS = {kind.id: kind for kind in [*globals().values()] if isinstance(kind, Kind)}
