"""A result for a call that did not run, from which the model can go on to the next."""

from typing import Any

from toolgen.cases.samples import Sampler
from toolgen.contracts.load import Spec
from toolgen.runtime.core.contract import Contract
from toolgen.runtime.core.paths import EACH, steps_of, values_at
from toolgen.runtime.schema.view import SchemaView

_DONE = "Done."


def made_up_result(
    called: Spec, goal: Contract | None, arguments: dict[str, Any]
) -> Any:
    """The smallest result, with each id that a call of `goal` has to take from it."""
    if called.output is None:
        return _DONE
    root = called.output.schema.root
    result = _sample(root)
    for rule in goal.preconditions if goal else ():
        for earlier in rule.prerequisites:
            for argument in earlier.from_result:
                values = values_at(arguments, argument)
                if values and earlier.tool == called.contract.name:
                    steps = steps_of(earlier.match[argument], root.possible_properties)
                    result = _holding(root, result, steps, values)
    return _DONE if result in (None, "") else result


def _holding(view: SchemaView, held: Any, steps: list[str], values: list[Any]) -> Any:
    """`held`, with `values` where the steps of a `match` path lead."""
    if not steps:
        return values[0]
    step, *rest = steps
    member = view.member(step)
    if step == EACH:
        earlier = held if isinstance(held, list) else []
        items = [*earlier, *[None] * len(values)]
        return [
            _holding(member, item, rest, [v])
            for item, v in zip(items, values, strict=False)
        ]
    members = held if isinstance(held, dict) else _sample(view, "object") or {}
    return members | {step: _holding(member, members.get(step), rest, values)}


def _sample(view: SchemaView, kind: str | None = None) -> Any:
    return next(Sampler().valid(view, kind), None)
