"""One pass over a log's lines, adding up the calls to each contract of each tool."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from operator import attrgetter

from toolgen.report.counts import Counts, is_rejection
from toolgen.report.timeline import Timeline
from toolgen.runtime.logformat import CallLine, FlagLine, Line
from toolgen.runtime.stats import UNKNOWN_TOOL

_RECENT_CALLS = 20
#: Calls are added up a group at a time, which pays once a group is this large.
_WORTH_ADDING = 200
_MAX_HELD = 50_000


class Revision:
    """The calls to a tool while its contract had one fingerprint."""

    def __init__(self, call: CallLine) -> None:
        self.fingerprint = call.fingerprint
        self.first = call.time
        #: The times of the last few calls, in order.
        self.recent: list[datetime] = []
        self.counts = Counts()
        #: A hash for each success, since a flag names its call and not its contract.
        self.successes = array("q")

    @property
    def last(self) -> datetime:
        return self.recent[-1]

    def add(self, calls: Sequence[CallLine]) -> None:
        self.first = min(self.first, calls[0].time)
        times = [call.time for call in calls[-_RECENT_CALLS:]]
        self.recent = sorted(self.recent + times)[-_RECENT_CALLS:]
        self.counts.add(calls)
        self.successes.fromlist(
            [hash((c.conversation, c.call_id)) for c in calls if c.status == "ok"]
        )


class ToolHistory:
    def __init__(self) -> None:
        self.revisions: dict[str | None, Revision] = {}
        #: Calls made while it was deprecated, and the latest, by source and provider.
        self.callers: dict[tuple[str | None, str | None], tuple[int, CallLine]] = {}

    def add(self, calls: Sequence[CallLine]) -> None:
        """The calls have one fingerprint, and are in order of time."""
        self.revision(calls[0]).add(calls)
        for call in [call for call in calls if call.notice]:
            count, latest = self.callers.get((call.source, call.provider), (0, call))
            latest = call if call.time > latest.time else latest
            self.callers[call.source, call.provider] = count + 1, latest

    def revision(self, call: CallLine) -> Revision:
        if call.fingerprint not in self.revisions:
            self.revisions[call.fingerprint] = Revision(call)
        return self.revisions[call.fingerprint]


class Census:
    """To save memory, it knows calls and conversations only by their hashes."""

    def __init__(self, batches: Iterable[Sequence[Line]]) -> None:
        self.tools: defaultdict[str, ToolHistory] = defaultdict(ToolHistory)
        self.timeline = Timeline()
        #: By conversation and tool, the counts that hold a rejection not yet retried.
        self._awaiting: dict[int, Counts] = {}
        #: The tool and the reason, by conversation and call.
        self._flags: dict[int, tuple[str | None, str]] = {}
        self._groups: defaultdict[tuple[str, str | None], list[CallLine]] = defaultdict(
            list
        )
        for batch in batches:
            self._group(batch)
            held = sum(map(len, self._groups.values()))
            if held >= min(_WORTH_ADDING * len(self._groups), _MAX_HELD):
                self._add_groups()
        self._add_groups()
        self._match_flags()

    @property
    def unmatched_flags(self) -> int:
        """How many flags are about calls that were not read."""
        return len(self._flags)

    def _group(self, lines: Sequence[Line]) -> None:
        groups = self._groups
        for line in lines:
            if isinstance(line, FlagLine):
                call = hash((line.conversation, line.call_id))
                self._flags.setdefault(call, (line.tool, line.reason))
            elif line.fingerprint is None:
                groups[UNKNOWN_TOOL, None].append(line)
            else:
                groups[line.tool, line.fingerprint].append(line)
                attempt = hash((line.conversation, line.tool))
                if line.status == "rejected" or attempt in self._awaiting:
                    self._follow(attempt, line)

    def _add_groups(self) -> None:
        for (tool, _), calls in self._groups.items():
            calls.sort(key=attrgetter("time"))
            self.tools[tool].add(calls)
            self.timeline.add(tool, calls)
        self._groups.clear()

    def _follow(self, attempt: int, call: CallLine) -> None:
        if earlier := self._awaiting.pop(attempt, None):
            earlier.retried += 1
            earlier.recovered += call.status != "rejected"
        if is_rejection(call.status, call.code):
            self._awaiting[attempt] = self.tools[call.tool].revision(call).counts

    def _match_flags(self) -> None:
        for tool, history in self.tools.items():
            for revision in history.revisions.values():
                for call in filter(self._flags.__contains__, revision.successes):
                    flagged_tool, reason = self._flags[call]
                    if flagged_tool in (tool, None):
                        revision.counts.flag(reason)
                        del self._flags[call]
