"""Per-tool counts and latency, in constant space."""

import math
import threading
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import accumulate

from msgspec import Struct, structs

from .outcome import Outcome

#: Stands for every name that is no tool's.
UNKNOWN_TOOL = "(unknown)"
#: Rejections that say nothing about the contract.
NOT_ABOUT_THE_CONTRACT = frozenset({"truncated_call", "tool_retired"})

#: The upper ends of the latency buckets: 1 microsecond to hours, 19% apart.
_BOUNDS = [1e-6 * 2 ** (step / 4) for step in range(136)] + [math.inf]
_BATCH = 128


class Latency(Struct, frozen=True):
    """In seconds."""

    mean: float
    p50: float
    p95: float
    p99: float
    max: float


def latency_of(durations: Mapping[float, int]) -> Latency:
    """From the number of calls that took each duration. Percentiles by nearest rank."""
    ordered = sorted(durations)
    ranks = [*accumulate(durations[seconds] for seconds in ordered)]
    calls = ranks[-1]
    p50, p95, p99 = (ordered[bisect_left(ranks, calls * p / 100)] for p in (50, 95, 99))
    total = sum(seconds * count for seconds, count in durations.items())
    return Latency(total / (calls or 1), p50, p95, p99, ordered[-1])


class ToolStats(Struct, frozen=True):
    """One version of one tool, at one moment."""

    calls: int
    by_status: Counter[str]
    by_code: Counter[str]
    #: How many repairs were made, over all calls.
    repairs: int
    #: How many successes the application later flagged as wrong.
    flagged: int
    #: A percentile is at most 19% above the true figure.
    latency: Latency
    #: By status, how calls really ended after they had timed out or were cancelled.
    late: Counter[str]

    @property
    def success_rate(self) -> float:
        return self.by_status["ok"] / (self.calls or 1)

    @property
    def rejection_rate(self) -> float:
        uncounted = sum(self.by_code[code] for code in NOT_ABOUT_THE_CONTRACT)
        return (self.by_status["rejected"] - uncounted) / (self.calls or 1)


class Tally:
    """Safe under threads. Its only keys are statuses and the contract's codes."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures: Counter[tuple[str, str]] = Counter()
        self._late: Counter[str] = Counter()
        self._buckets: Counter[int] = Counter()
        #: The durations of plain successes, which are quicker to count in batches.
        self._uncounted: list[float] = []
        self._repairs = self._flagged = 0
        self._total = self._longest = 0.0

    def add(self, outcome: Outcome) -> None:
        if outcome.late:  # the call has been counted already
            with self._lock:
                self._late[outcome.status] += 1
        elif outcome.code or outcome.repairs:
            with self._lock:
                self._count([outcome.duration])
                self._repairs += len(outcome.repairs)
                if outcome.code:
                    self._failures[outcome.status, outcome.code] += 1
        else:
            self._uncounted.append(outcome.duration)
            if len(self._uncounted) >= _BATCH:
                with self._lock:
                    self._catch_up()

    def _catch_up(self) -> None:
        durations = self._uncounted[:]
        del self._uncounted[: len(durations)]  # other threads may have added more
        self._count(durations)

    def _count(self, durations: list[float]) -> None:
        durations.sort()  # so that each bucket is counted at once
        start = 0
        while start < len(durations):
            bucket = bisect_left(_BOUNDS, durations[start])
            end = bisect_right(durations, _BOUNDS[bucket], start)
            self._buckets[bucket] += end - start
            self._longest = max(self._longest, durations[end - 1])
            start = end
        self._total += sum(durations)

    def flag(self) -> None:
        with self._lock:
            self._flagged += 1

    def snapshot(self) -> ToolStats:
        with self._lock:
            self._catch_up()
            calls = self._buckets.total()
            by_status = +Counter(ok=calls - self._failures.total())
            by_code: Counter[str] = Counter()
            for (status, code), count in self._failures.items():
                by_status[status] += count
                by_code[code] += count
            durations: defaultdict[float, int] = defaultdict(int)
            for bucket, count in self._buckets.items():
                durations[min(_BOUNDS[bucket], self._longest)] += count
            mean = self._total / (calls or 1)  # exact, unlike that of the buckets
            latency = structs.replace(latency_of(durations or {0.0: 0}), mean=mean)
            return ToolStats(
                calls,
                by_status,
                by_code,
                self._repairs,
                self._flagged,
                latency,
                self._late.copy(),
            )
