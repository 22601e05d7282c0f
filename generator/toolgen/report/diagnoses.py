"""What is wrong with a tool, and whether its contract or its code has to change."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise, permutations

from msgspec import Struct

from toolgen.figures import moment, number, percent
from toolgen.report.counts import Endings
from toolgen.report.evidence import Sample, lasting_rise, up_to_the_current
from toolgen.report.totals import Revision
from toolgen.runtime.core.rejection import MESSAGES

#: The rates that are watched for a rise, and where to look if the contract is the same.
_RATES: list[tuple[str, Callable[[Endings], Sample], str]] = [
    (
        "rejection rate",
        lambda ended: Sample(ended.rejections, ended.calls),
        "Look for a new model or prompt at that time.",
    ),
    (
        "rate of errors and faults",
        lambda ended: Sample(ended.with_status("error", "fault"), ended.calls),
        "Look for a deployment at that time, or trouble in a service that it calls.",
    ),
]
_MAX_FIELDS = 3
#: In a shorter run, such as an evaluation, a step shows only the order of its cases.
_MIN_SPAN = timedelta(minutes=10)

#: The fix for each code that is the application's doing.
_SETUP_FIXES = {
    "approval_required": "Give the toolbox an approver, or leave the tool out with `only`.",
    "approval_failed": "Read the approver's tracebacks on the `toolgen` logger.",
    "store_unavailable": "Read the store's tracebacks on the `toolgen` logger.",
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


def diagnose(
    revisions: Sequence[Revision], periods: Mapping[datetime, Endings]
) -> list[Diagnosis]:
    """Judges the contract in use, so that what has been mended is not reported."""
    history = up_to_the_current(revisions)
    if not history:
        return []
    contract = history[-1]
    rejections = [*_unclear_fields(contract), *_unmet_preconditions(contract)]
    return [
        *_regressions(history),
        *_sudden_rises(revisions, periods),
        *_faults(contract),
        *_loose_validation(contract),
        *(rejections or _scattered_rejections(contract)),
        *_declared_errors(contract),
        *_setup_faults(contract),
    ]


def _share(sample: Sample, noun: str = "calls") -> str:
    cases, calls = map(number, sample)
    return f"{percent(sample.rate)} of {noun} ({cases} of {calls})"


def _rose(name: str, before: Sample, after: Sample) -> str:
    return f"The {name} rose from {percent(before.rate)} to {percent(after.rate)}"


def _commonest(counter: Counter[str]) -> str:
    return max(counter, key=counter.__getitem__, default="")


def _regressions(history: Sequence[Revision]) -> Iterator[Diagnosis]:
    for name, sample, _ in _RATES:
        now = sample(history[-1])
        for good, changed in reversed([*pairwise(history)]):
            if now.rose_from(sample(good)):
                yield Diagnosis(
                    "regression",
                    f"{_rose(name, sample(good), now)} when the contract changed "
                    f"from `{good.fingerprint}` to `{changed.fingerprint}`, on "
                    f"{moment(changed.first)} UTC.",
                    "Review that change to the contract, or roll it back.",
                )
                break


def _sudden_rises(
    revisions: Sequence[Revision], periods: Mapping[datetime, Endings]
) -> Iterator[Diagnosis]:
    """An outage of an hour would vanish in the average of a week."""
    *earlier, _ = sorted(revision.last for revision in revisions)
    starts = [start for start in periods if not earlier or start > earlier[-1]]
    if not starts or starts[-1] - starts[0] < _MIN_SPAN:
        return
    for name, sample, hint in _RATES:
        if rise := lasting_rise([sample(periods[start]) for start in starts]):
            yield Diagnosis(
                "sudden-rise",
                f"{_rose(name, rise.before, rise.after)} around "
                f"{moment(starts[rise.onset])} UTC, with no change to the contract.",
                hint,
            )


def _faults(contract: Revision) -> Iterator[Diagnosis]:
    faults = Sample(contract.with_status("fault"), contract.calls)
    if faults.surely_above(0.02):
        yield Diagnosis(
            "faulty-implementation",
            f"The implementation fails {_share(faults)}, most often with "
            f"`{_commonest(contract.codes('fault'))}`.",
            "Read the tracebacks on the `toolgen` logger. Declare a failure that is "
            "expected under `errors`.",
        )


def _loose_validation(contract: Revision) -> Iterator[Diagnosis]:
    flagged = Sample(contract.flagged, contract.with_status("ok"))
    if flagged.surely_above(0.02):
        yield Diagnosis(
            "loose-validation",
            f"Validation is too loose: {_share(flagged, 'successes')} were later "
            "flagged as wrong.",
            "Add the bound, enum or precondition that would have rejected those calls.",
        )


def _unclear_fields(contract: Revision) -> Iterator[Diagnosis]:
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (path, code), cases in contract.problems.items():
        if path and code in MESSAGES:
            codes[path][code] = cases
    samples = {path: Sample(codes[path].total(), contract.calls) for path in codes}
    worst = sorted(samples, key=samples.__getitem__, reverse=True)[:_MAX_FIELDS]
    causes = {p: _commonest(codes[p]) for p in worst if samples[p].surely_above(0.05)}
    guesses = _guessed_names(causes)
    for path, code in causes.items():
        if path in guesses:
            hint = (
                f"The model sends `{guesses[path]}`. If it means this field, rename it."
            )
        else:
            hint = _FIELD_FIXES.get(code, _ANY_FIELD_FIX)
        if path not in guesses.values():
            yield Diagnosis(
                "unclear-field",
                f"The contract is unclear at `{path}`: {_share(samples[path])} are "
                f"rejected there, most often with `{code}`.",
                hint,
                path,
            )


def _guessed_names(causes: Mapping[str, str]) -> dict[str, str]:
    """For a key that is often missing, an unknown one that is often sent beside it."""
    return {
        missing: unknown
        for missing, unknown in permutations(causes, 2)
        if (causes[missing], causes[unknown])
        == ("missing_argument", "unknown_argument")
        and missing.rpartition("/")[0] == unknown.rpartition("/")[0]
    }


def _unmet_preconditions(contract: Revision) -> Iterator[Diagnosis]:
    for code, cases in contract.codes("rejected").most_common():
        rejected = Sample(cases, contract.calls)
        if code not in MESSAGES and rejected.surely_above(0.05):
            yield Diagnosis(
                "unmet-precondition",
                f"The precondition `{code}` rejects {_share(rejected)}.",
                "Say in its description, or in `use_when`, how the model can meet it.",
            )


def _scattered_rejections(contract: Revision) -> Iterator[Diagnosis]:
    rejected = Sample(contract.rejections, contract.calls)
    if rejected.surely_above(0.15):
        yield Diagnosis(
            "hard-to-call",
            f"The contract is hard to satisfy: {_share(rejected)} are rejected, and no "
            "one field is to blame.",
            "Flatten the schema, split the tool, or send its strict definition.",
        )


def _declared_errors(contract: Revision) -> Iterator[Diagnosis]:
    errors = Sample(contract.with_status("error"), contract.calls)
    if errors.surely_above(0.25):
        yield Diagnosis(
            "frequent-errors",
            f"{_share(errors)} are valid and still end in an error, most often "
            f"`{_commonest(contract.codes('error'))}`.",
            "Say in `use_when` when the tool does not apply, or add a precondition.",
        )


def _setup_faults(contract: Revision) -> Iterator[Diagnosis]:
    codes = contract.codes()
    for code, fix in _SETUP_FIXES.items():
        ended = Sample(codes[code], contract.calls)
        if ended.surely_above(0.05):
            yield Diagnosis("setup", f"{_share(ended)} end in `{code}`.", fix)
