"""What is wrong with a tool, and whether its contract or its code has to change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import sqrt

from msgspec import Struct

from toolgen.report.counting import Counts, Revision
from toolgen.report.figures import moment, number, percent
from toolgen.runtime.rejection import MESSAGES

#: Nothing is said of a contract with fewer calls, or of fewer failures of one kind.
MIN_CALLS = 20
_MIN_CASES = 5
#: A rate has to rise by this much to be called a regression.
_MIN_RISE = 0.03
#: A contract was withdrawn once it has been silent for this many of its usual gaps.
_SILENT_GAPS = 20
_MAX_FIELDS = 3

#: The fix for each code that is the application's doing.
_SETUP_FIXES = {
    "approval_required": "Give the toolbox an approver, or leave the tool out with `only`.",
    "tool_retired": "Stop offering this version, and look for its name in prompts.",
    "truncated_call": "Raise the model's output limit, or let the tool take less in a call.",
}
_FIELD_FIXES = {
    "missing_argument": "Say where its value comes from, or give it a default.",
    "unknown_argument": "If the model means an existing field, rename that; otherwise add it.",
    "not_in_enum": "Say when each value applies, or add the value that is missing.",
    "out_of_range": "State its unit in the description, and check that its bounds are right.",
}
_ANY_FIELD_FIX = "Describe what it holds, and add an example."


class Diagnosis(Struct, frozen=True):
    kind: str
    message: str
    #: The fix.
    hint: str
    #: The field that it is about, if it is about one.
    path: str | None = None


def diagnose(revisions: Iterable[Revision]) -> list[Diagnosis]:
    """Judges the contract in use, so that what has been mended is not reported."""
    history = _up_to_the_current(revisions)
    if not history:
        return []
    counts = history[-1].counts
    rejections = [*_unclear_fields(counts), *_unmet_preconditions(counts)]
    return [
        *_regressions(history),
        *_faults(counts),
        *_loose_validation(counts),
        *(rejections or _scattered_rejections(counts)),
        *_declared_errors(counts),
        *_setup_faults(counts),
    ]


def _up_to_the_current(revisions: Iterable[Revision]) -> list[Revision]:
    """The contracts with enough calls, oldest first, less any that were rolled back."""
    history = [r for r in revisions if r.fingerprint and r.counts.calls >= MIN_CALLS]
    history.sort(key=lambda revision: revision.first)
    while history and _withdrawn(history[-1], history):
        history.pop()
    return history


def _withdrawn(revision: Revision, history: Sequence[Revision]) -> bool:
    silence = max(other.last for other in history) - revision.last
    usual_gap = (revision.last - revision.first) / revision.counts.calls
    return silence > usual_gap * _SILENT_GAPS


def _interval(cases: int, calls: int) -> tuple[float, float]:
    """Wilson's 95% interval for the rate behind a count."""
    z = 1.96
    centre = cases + z**2 / 2
    spread = z * sqrt(cases * (calls - cases) / calls + z**2 / 4)
    return (centre - spread) / (calls + z**2), (centre + spread) / (calls + z**2)


def _surely_above(limit: float, cases: int, calls: int) -> bool:
    return cases >= _MIN_CASES and _interval(min(cases, calls), calls)[0] > limit


def _share(cases: int, total: int, noun: str = "calls") -> str:
    return f"{percent(cases / total)} of {noun} ({number(cases)} of {number(total)})"


def _commonest(counter: Counter[str]) -> str:
    return counter.most_common(1)[0][0] if counter else ""


def _regressions(history: Sequence[Revision]) -> Iterator[Diagnosis]:
    rates: dict[str, Callable[[Counts], int]] = {
        "rejection rate": lambda counts: counts.rejections,
        "rate of errors and faults": lambda c: c.with_status("error", "fault"),
    }
    now = history[-1].counts
    for name, cases in rates.items():
        for index in reversed(range(len(history) - 1)):
            good, changed = history[index : index + 2]
            then = good.counts
            was, has_become = cases(then) / then.calls, cases(now) / now.calls
            ceiling = _interval(cases(then), then.calls)[1]
            if has_become - was >= _MIN_RISE and _surely_above(
                ceiling, cases(now), now.calls
            ):
                yield Diagnosis(
                    "regression",
                    f"The {name} rose from {percent(was)} to {percent(has_become)} when "
                    f"the contract changed from `{good.fingerprint}` to "
                    f"`{changed.fingerprint}`, on {moment(changed.first)} UTC.",
                    "Review that change to the contract, or roll it back.",
                )
                break


def _faults(counts: Counts) -> Iterator[Diagnosis]:
    faults = counts.with_status("fault")
    if _surely_above(0.02, faults, counts.calls):
        yield Diagnosis(
            "faulty-implementation",
            f"The implementation fails {_share(faults, counts.calls)}, most often with "
            f"`{_commonest(counts.codes('fault'))}`.",
            "Read the tracebacks on the `toolgen` logger. Declare a failure that is "
            "expected under `errors`.",
        )


def _loose_validation(counts: Counts) -> Iterator[Diagnosis]:
    successes = counts.with_status("ok")
    if successes >= MIN_CALLS and _surely_above(0.02, counts.flagged, successes):
        yield Diagnosis(
            "loose-validation",
            f"Validation is too loose: {_share(counts.flagged, successes, 'successes')} "
            "were later flagged as wrong.",
            "Add the bound, enum or precondition that would have rejected those calls.",
        )


def _unclear_fields(counts: Counts) -> Iterator[Diagnosis]:
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (path, code), cases in counts.problems.items():
        if path and code in MESSAGES:
            codes[path][code] = cases
    for path in sorted(codes, key=lambda path: -codes[path].total())[:_MAX_FIELDS]:
        cases, code = codes[path].total(), _commonest(codes[path])
        if _surely_above(0.05, cases, counts.calls):
            yield Diagnosis(
                "unclear-field",
                f"The contract is unclear at `{path}`: {_share(cases, counts.calls)} are "
                f"rejected there, most often with `{code}`.",
                _FIELD_FIXES.get(code, _ANY_FIELD_FIX),
                path,
            )


def _unmet_preconditions(counts: Counts) -> Iterator[Diagnosis]:
    for code, cases in counts.codes("rejected").most_common():
        if code not in MESSAGES and _surely_above(0.05, cases, counts.calls):
            yield Diagnosis(
                "unmet-precondition",
                f"The precondition `{code}` rejects {_share(cases, counts.calls)}.",
                "Say in its description, or in `use_when`, how the model can meet it.",
            )


def _scattered_rejections(counts: Counts) -> Iterator[Diagnosis]:
    if _surely_above(0.15, counts.rejections, counts.calls):
        yield Diagnosis(
            "hard-to-call",
            f"The contract is hard to satisfy: {_share(counts.rejections, counts.calls)} "
            "are rejected, at no one field.",
            "Flatten the schema, split the tool, or send its strict definition.",
        )


def _declared_errors(counts: Counts) -> Iterator[Diagnosis]:
    errors = counts.with_status("error")
    if _surely_above(0.25, errors, counts.calls):
        yield Diagnosis(
            "frequent-errors",
            f"{_share(errors, counts.calls)} are valid and still end in an error, most "
            f"often `{_commonest(counts.codes('error'))}`.",
            "Say in `use_when` when the tool does not apply, or add a precondition.",
        )


def _setup_faults(counts: Counts) -> Iterator[Diagnosis]:
    codes = counts.codes()
    for code, fix in _SETUP_FIXES.items():
        if _surely_above(0.05, codes[code], counts.calls):
            message = f"{_share(codes[code], counts.calls)} end in `{code}`."
            yield Diagnosis("setup", message, fix)
