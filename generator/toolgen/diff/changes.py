"""The kinds of change that `toolgen diff` reports."""

from typing import Any, NamedTuple

from toolgen.findings import Level
from toolgen.sources.documents import Origin


class Kind(NamedTuple):
    id: str
    level: Level
    #: `{tool}` is the tool's name, and `{new_version}` says how to publish one beside it.
    hint: str


class Change(NamedTuple):
    kind: Kind
    origin: Origin
    message: str
    #: A call that was run, and accepted before and rejected after.
    example: Any = None


KINDS: dict[str, Kind] = {}


def _kind(name: str, hint: str = "", level: Level = "info") -> Kind:
    KINDS[name] = Kind(name, level, hint)
    return KINDS[name]


def _breaking(
    name: str, hint: str = "Keep `{tool}` as it was, and {new_version}."
) -> Kind:
    return _kind(name, hint, "error")


INPUT_NARROWED = _breaking("input-narrowed")
INPUT_REINTERPRETED = _breaking("input-reinterpreted")
OUTPUT_WIDENED = _breaking("output-widened")
DEFAULT_CHANGED = _breaking("default-changed")
DECIMAL_REMOVED = _breaking("decimal-removed")
EFFECT_CHANGED = _breaking("effect-changed")
IDEMPOTENCE_LOST = _breaking("idempotence-lost")
_UNASKED = "Calls may now run with nobody asked. If that is meant, {new_version}."
APPROVAL_LOOSENED = _breaking("approval-loosened", _UNASKED)
APPROVAL_RULE_CHANGED = _breaking("approval-rule-changed", _UNASKED)
PRECONDITION_ADDED = _breaking("precondition-added")
PRECONDITION_CHANGED = _breaking("precondition-changed")
POSTCONDITION_REMOVED = _breaking("postcondition-removed")
ERROR_REMOVED = _breaking("error-removed")
VIA_CHANGED = _breaking(
    "via-changed",
    "The same call may now do something else, and waiting approvals lapse. "
    "Keep `{tool}` as it was, and {new_version}.",
)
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
MOVED_BASELINE = _breaking(
    "undecided",
    "Check that revision out, and compare the two folders with `toolgen diff OLD NEW`.",
)

WORDING_CHANGED = _kind(
    "wording-changed",
    hint="Models may now choose or call it differently: measure that with `toolgen eval --against`.",
)
IDEMPOTENCE_GAINED = _kind(
    "idempotence-gained",
    hint="The call is no longer claimed, and may run twice. Check that this is harmless.",
)
APPROVAL_TIGHTENED = _kind(
    "approval-tightened",
    hint="Where the application has nobody to ask, these calls are now denied.",
)
APPROVAL_DIFFERS = _kind(
    "approval-differs",
    hint="A model can call either version. Check that the difference is meant.",
)
TAGS_CHANGED = _kind(
    "tags-changed",
    hint="A toolbox or a conversation that selects by this tag now holds other tools.",
)
RESULT_LIMIT_CHANGED = _kind(
    "result-limit-changed",
    hint="Models will read more or less of a long result: measure that with `toolgen eval --against`.",
)
DECIMAL_ADDED = _kind(
    "decimal-added",
    hint="Its Python type is now `Decimal`, which does no arithmetic with a float.",
)
STRICTNESS_LOST = _kind(
    "strictness-lost",
    hint="The validator still enforces the contract, but expect more rejected calls.",
)

INPUT_WIDENED = _kind("input-widened")
OUTPUT_NARROWED = _kind("output-narrowed")
OUTPUT_EXTENDED = _kind("output-extended")
PRECONDITION_REMOVED = _kind("precondition-removed")
PRECONDITION_RELAXED = _kind("precondition-relaxed")
POSTCONDITION_ADDED = _kind("postcondition-added")
ERROR_ADDED = _kind("error-added")
RETRYABLE_CHANGED = _kind("retryable-changed")
TIMEOUT_CHANGED = _kind("timeout-changed")
LABEL_CHANGED = _kind("label-changed")
DEPRECATION_CHANGED = _kind("deprecation-changed")
VIA_ADDED = _kind("via-added")
TOOL_ADDED = _kind("tool-added")
VERSION_ADDED = _kind("version-added")
TOOL_RETIRED = _kind("tool-retired")


def undecided(origin: Origin, change: str) -> Change:
    return Change(
        UNDECIDED, origin, f"{change}, and whether that breaks callers is undecided"
    )


def settled(found: list[Change]) -> list[Change]:
    """Branches can share a field, and a break shown in one settles the others' doubts."""
    shown = {change.origin for change in found if change.kind != UNDECIDED}
    return [c for c in found if c.kind != UNDECIDED or c.origin not in shown]
