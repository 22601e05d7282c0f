"""The cases that pin which calls need approval: both sides of each threshold of a rule."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from toolgen.cases.thresholds import thresholds
from toolgen.cases.trial import Trial
from toolgen.contracts.load import Spec
from toolgen.runtime.core.jsontext import compact, identity
from toolgen.runtime.core.paths import pointer
from toolgen.runtime.core.wording import clip
from toolgen.sources.documents import Reporter

_Case: TypeAlias = dict[str, Any]


def approval_cases(spec: Spec, cases: list[_Case], report: Reporter) -> list[_Case]:
    """`cases` are the tool's others, whose valid calls are the ones to vary."""
    trial, when = Trial(spec), spec.contract.approval_check
    pinned = [*_stated(spec, trial, report)]
    if spec.contract.approval is None:
        return pinned
    accepted = (case for case in cases if case.keys().isdisjoint({"rejects", "repeat"}))
    calls = [case.get("normalized", case["arguments"]) for case in accepted]
    if when:
        near = thresholds(when, spec.input.schema.root, calls, trial)
        for path, value, call in {identity(each.call): each for each in near}.values():
            subject = f"{pointer(path)} as {clip(compact(value), 40)}"
            pinned.append(_case(subject, call, trial))
    for call in calls if when else calls[:1]:
        if trial.needs_approval(call) not in _sides(pinned):
            pinned.append(_case("a call", call, trial))
    for side in {True, False} - _sides(pinned) if when else ():
        report.add(
            spec.at("approval", "when"),
            "untested-clause",
            f"no test case was found that {_needs(side)}",
            f"Add an entry to `examples` with `needs_approval: {compact(side)}`.",
            "info",
        )
    return pinned


def _stated(spec: Spec, trial: Trial, report: Reporter) -> Iterator[_Case]:
    for index, (arguments, _, expected, _) in enumerate(spec.examples):
        if expected is None:
            continue
        origin = spec.at("examples", index, "needs_approval")
        if trial.verdict(arguments) == "rejected":
            message = "the example breaks the schema, so nobody is asked about it"
            report.add(origin, "bad-example", message, "Remove `needs_approval`.")
        elif trial.needs_approval(arguments) != expected:
            message = f"the example {_needs(not expected)}, but says otherwise"
            hint = "Change the arguments, `needs_approval` or `approval`."
            report.add(origin, "bad-example", message, hint)
        else:
            yield _case(f"example {index + 1}", arguments, trial)


def _case(subject: str, call: Any, trial: Trial) -> _Case:
    side = trial.needs_approval(call)
    name = f"{subject} {_needs(side)}"
    return {"name": name, "arguments": call, "needs_approval": side}


def _sides(cases: list[_Case]) -> set[bool]:
    return {case["needs_approval"] for case in cases}


def _needs(side: bool) -> str:
    return "needs approval" if side else "needs no approval"
