"""From parsed JSON to normalized JSON: judged as sent, filled, and judged again."""

from typing import Any

from ..core.jsontext import data_and_text, encode, fresh_copy
from ..schema.view import SchemaView
from . import hints
from .defaults import Filler
from .parsing import parse_for
from .walk import AS_SENT, Rules, Walk


def argument_rules(repair: bool) -> Rules:
    """Nulls are dropped even with `repair` off, since providers cause them."""
    return Rules(reread_strings=repair, drop_nulls=True, round_floats=True)


def normalize_arguments(view: SchemaView, value: Any, repair: bool) -> Walk:
    return normalize(view, value, argument_rules(repair))


def normalize(view: SchemaView, value: Any, rules: Rules = AS_SENT) -> Walk:
    """Check `value` and give its normal form, unless the walk has problems.

    Raises `UnreadableError` if repairs or defaults take the value past the limits.
    """
    walk = Walk(rules).over(view, value)
    repairs = walk.repairs
    if repairs and not walk.problems:
        # A repair can change which branch applies, so the result is judged afresh.
        walk = Walk(AS_SENT).over(view, parse_for(view, encode(walk.value)))
    unfilled = walk.value
    # A key that is unknown as sent may belong to the branch that the defaults select.
    if view.schema.has_defaults and (
        not walk.problems or (walk.branched and view.is_valid(walk.value))
    ):
        walk = _with_defaults(view, walk)
    walk.repairs, walk.unfilled = repairs, unfilled
    return walk


def _with_its_decimals(default: Any) -> Any:
    return data_and_text(default)[0]


def _with_defaults(view: SchemaView, sent: Walk) -> Walk:
    filler = Filler(_with_its_decimals if view.schema.has_decimals else fresh_copy)
    filled = filler.complete(view, sent.value)
    if filled is sent.value:
        return sent
    if not (filler.branched or sent.problems) and view.is_valid(filled):
        sent.value = filled
        return sent
    walk = Walk(AS_SENT).over(view, filled)
    if sent.problems and walk.problems:
        return sent
    walk.problems = [*map(hints.caused_by_defaults, walk.problems)]
    return walk
