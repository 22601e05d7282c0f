"""The report as plain data. `--format json` prints it as it is."""

from collections import Counter
from datetime import datetime
from typing import get_args

from msgspec import Struct

from toolgen.report.counts import Endings
from toolgen.report.diagnoses import Diagnosis, diagnose
from toolgen.report.reading import Reader, SkippedLine
from toolgen.report.timeline import Timeline
from toolgen.report.totals import LogTotals, Revision, ToolHistory
from toolgen.runtime.calls.outcome import Status
from toolgen.runtime.calls.stats import UNKNOWN_TOOL, Latency, latency_of

#: How many fields, invented names and flag reasons are listed.
_TOP = 10


class Rates(Struct):
    calls: int
    success_rate: float
    rejection_rate: float
    error_rate: float
    fault_rate: float


class Period(Rates):
    start: datetime


class ContractReport(Rates):
    fingerprint: str
    first_call: datetime
    last_call: datetime


class Failure(Struct):
    status: str
    code: str
    calls: int


class FieldCount(Struct):
    path: str
    #: The problem's code, or the kind of repair.
    cause: str
    calls: int


class Caller(Struct):
    source: str | None
    provider: str | None
    calls: int
    last_call: datetime
    last_conversation: str


class Deprecation(Struct):
    notice: str
    callers: list[Caller]


class ToolReport(Rates):
    tool: str
    diagnoses: list[Diagnosis]
    by_status: dict[str, int]
    by_code: dict[str, int]
    failures: list[Failure]
    rejected_fields: list[FieldCount]
    retried: int
    recovered: int
    recovery_rate: float | None
    repairs: int
    repaired_fields: list[FieldCount]
    late: dict[str, int]
    flagged: int
    flag_reasons: dict[str, int]
    latency: Latency
    argument_tokens: int
    result_tokens: int
    invented_names: dict[str, int]
    deprecated: Deprecation | None
    contracts: list[ContractReport]
    #: Only the periods that had calls.
    periods: list[Period]

    @property
    def tokens(self) -> int:
        return self.argument_tokens + self.result_tokens

    @property
    def trouble(self) -> float:
        """The share of calls that failed or proved wrong."""
        return (self.calls - self.by_status["ok"] + self.flagged) / self.calls


class Report(Struct):
    #: Worst first. Invented names share the last entry.
    tools: list[ToolReport]
    #: None without calls, like the two times.
    total: Rates | None
    first_call: datetime | None
    last_call: datetime | None
    period_seconds: int
    unmatched_flags: int
    skipped_lines: int
    first_skipped: list[SkippedLine]

    @property
    def known_tools(self) -> list[ToolReport]:
        return [tool for tool in self.tools if tool.tool != UNKNOWN_TOOL]


def summarize(totals: LogTotals, reader: Reader) -> Report:
    called = {name: past for name, past in totals.tools.items() if past.revisions}
    tools = [_tool(name, past, totals.timeline) for name, past in called.items()]
    tools.sort(key=lambda t: (t.tool == UNKNOWN_TOOL, -t.trouble, -t.calls, t.tool))
    revisions = [r for past in totals.tools.values() for r in past.revisions.values()]
    return Report(
        tools=tools,
        total=Rates(*_rates(_together(revisions))) if tools else None,
        first_call=min((revision.first for revision in revisions), default=None),
        last_call=max((revision.last for revision in revisions), default=None),
        period_seconds=int(totals.timeline.width.total_seconds()),
        unmatched_flags=totals.unmatched_flags,
        skipped_lines=reader.skipped,
        first_skipped=reader.first_skipped,
    )


def _tool(name: str, history: ToolHistory, timeline: Timeline) -> ToolReport:
    revisions = sorted(history.revisions.values(), key=lambda revision: revision.first)
    endings = _together(revisions)
    problems = sum(
        (revision.problems for revision in revisions), Counter[tuple[str, str]]()
    )
    periods = timeline.periods(name)
    return ToolReport(
        *_rates(endings),
        tool=name,
        diagnoses=diagnose(revisions, periods),
        by_status={status: endings.with_status(status) for status in get_args(Status)},
        by_code=dict(endings.codes().most_common()),
        failures=[
            Failure(status, code, calls)
            for (status, code), calls in Counter(endings.ends).most_common()
            if code
        ],
        rejected_fields=_top_fields(problems),
        retried=history.retried,
        recovered=history.recovered,
        recovery_rate=history.recovered / history.retried if history.retried else None,
        repairs=history.repairs,
        repaired_fields=_top_fields(history.repaired),
        late=dict(history.late.most_common()),
        flagged=sum(revision.flagged for revision in revisions),
        flag_reasons=dict(history.flag_reasons.most_common(_TOP)),
        latency=latency_of(history.durations),
        argument_tokens=history.argument_tokens,
        result_tokens=history.result_tokens,
        invented_names=dict(history.invented_names.most_common(_TOP)),
        deprecated=_deprecation(history),
        contracts=_contracts(revisions),
        periods=[Period(*_rates(each), start) for start, each in periods.items()],
    )


def _together(revisions: list[Revision]) -> Endings:
    endings = Endings()
    for revision in revisions:
        endings.merge(revision)
    return endings


def _rates(endings: Endings) -> tuple[int, float, float, float, float]:
    calls = endings.calls
    success, error, fault = (
        endings.with_status(s) / calls for s in ("ok", "error", "fault")
    )
    return calls, success, endings.rejections / calls, error, fault


def _top_fields(counter: Counter[tuple[str, str]]) -> list[FieldCount]:
    return [FieldCount(*key, calls) for key, calls in counter.most_common(_TOP)]


def _deprecation(history: ToolHistory) -> Deprecation | None:
    if not history.callers:
        return None
    busiest = sorted(history.callers.values(), key=lambda caller: -caller[0])
    newest = max((latest for _, latest in busiest), key=lambda call: call.time)
    callers = [
        Caller(latest.source, latest.provider, calls, latest.time, latest.conversation)
        for calls, latest in busiest
    ]
    return Deprecation(newest.notice or "", callers)


def _contracts(revisions: list[Revision]) -> list[ContractReport]:
    return [
        ContractReport(*_rates(each), each.fingerprint, each.first, each.last)
        for each in revisions
        if each.fingerprint
    ]
