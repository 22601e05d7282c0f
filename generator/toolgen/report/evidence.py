"""Telling trouble from chance, and the present from what has been mended."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, count
from typing import NamedTuple

from toolgen.figures import interval
from toolgen.report.totals import Revision

#: Nothing is said of fewer calls, or of fewer failures of one kind.
MIN_CALLS = 20
_MIN_CASES = 5
_MIN_RISE = 0.03
#: Standard errors. Of a series' many onsets, one would often pass a 95% test by chance.
_STRICT = 3.5
#: A contract was withdrawn once it has been silent for this many of its usual gaps.
_SILENT_GAPS = 20


class Sample(NamedTuple):
    cases: int
    calls: int

    @property
    def rate(self) -> float:
        return self.cases / self.calls

    def bounds(self, z: float = 1.96) -> tuple[float, float]:
        return interval(self.cases, self.calls, z)

    def surely_above(self, limit: float, z: float = 1.96) -> bool:
        enough = self.calls >= MIN_CALLS and self.cases >= _MIN_CASES
        return enough and self.bounds(z)[0] > limit

    def rose_from(self, before: "Sample", z: float = 1.96) -> bool:
        return (
            before.calls >= MIN_CALLS
            and self.surely_above(before.bounds(z)[1], z)
            and self.rate - before.rate >= _MIN_RISE
        )


class Rise(NamedTuple):
    #: The position of the first sample after it.
    onset: int
    before: Sample
    after: Sample

    @property
    def strength(self) -> float:
        """The variance that it explains, up to a constant factor."""
        gain = self.after.rate - self.before.rate
        return gain**2 * self.before.calls * self.after.calls


def lasting_rise(samples: Sequence[Sample]) -> Rise | None:
    """The clearest step up in a series, if its rate is still up at the end."""
    befores = [*accumulate(samples[:-1], _pooled)]
    afters = [*accumulate(reversed(samples[1:]), _pooled)][::-1]
    rises = [*map(Rise, count(1), befores, afters)]
    sure = [rise for rise in rises if rise.after.rose_from(rise.before, _STRICT)]
    if not sure:
        return None
    rise = max(sure, key=lambda rise: rise.strength)
    has_passed = any(_undoes(rise, later.after) for later in rises[rise.onset :])
    return None if has_passed else rise


def _undoes(rise: Rise, end: Sample) -> bool:
    """Whether the end of the series is more than halfway back down."""
    peak = Sample(rise.after.cases - end.cases, rise.after.calls - end.calls)
    halfway = (rise.before.rate + rise.after.rate) / 2
    return end.rate < halfway and peak.rose_from(end, _STRICT)


def _pooled(one: Sample, other: Sample) -> Sample:
    return Sample(one.cases + other.cases, one.calls + other.calls)


def up_to_the_current(revisions: Iterable[Revision]) -> list[Revision]:
    """The contracts with enough calls, oldest first, less any that were rolled back."""
    history = [r for r in revisions if r.fingerprint and r.calls >= MIN_CALLS]
    history.sort(key=lambda revision: revision.first)
    while history and _withdrawn(history[-1], history):
        history.pop()
    return history


def _withdrawn(revision: Revision, history: Sequence[Revision]) -> bool:
    """A straggler from an old process is no rollback, and nor is a quiet canary."""
    silence = max(other.recent[0] for other in history) - revision.last
    usual_gap = (revision.last - revision.first) / revision.calls
    return silence > usual_gap * _SILENT_GAPS
