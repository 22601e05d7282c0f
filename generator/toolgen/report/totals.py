"""One pass over a log's lines, adding up the calls to each tool.

To save memory, calls and conversations are known only by their hashes.
"""

from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from toolgen.report.counts import Endings, count_common, is_rejection
from toolgen.report.timeline import Timeline
from toolgen.runtime.calls.stats import UNKNOWN_TOOL
from toolgen.runtime.observers.logformat import CallLine, Line

_RECENT_CALLS = 20


class Revision(Endings):
    """The calls to a tool while its contract had one fingerprint."""

    def __init__(self, call: CallLine) -> None:
        super().__init__()
        self.fingerprint = call.fingerprint
        self.first = self.last = call.time
        #: The times of the last few calls, in order.
        self.recent = deque([call.time], maxlen=_RECENT_CALLS)
        #: Rejected calls by field and code.
        self.problems: Counter[tuple[str, str]] = Counter()
        #: Kept because a flag names its call, and not that call's contract.
        self.successes = array("q")
        self.flagged = 0

    def add(self, call: CallLine) -> None:
        self.ends[call.status, call.code] += 1
        if call.status == "ok":
            self.successes.append(hash((call.conversation, call.call_id)))
        elif is_rejection(call.status, call.code):
            count_common(self.problems, *call.paths.items())
        if call.time >= self.last:
            self.last = call.time
            self.recent.append(call.time)
        elif call.time < self.first:
            self.first = call.time


class ToolHistory:
    def __init__(self) -> None:
        self.revisions: dict[str | None, Revision] = {}
        #: The log rounds durations, which bounds how many different ones there are.
        self.durations: defaultdict[float, int] = defaultdict(int)
        self.argument_tokens = self.result_tokens = self.repairs = 0
        #: Repaired calls by field and kind.
        self.repaired: Counter[tuple[str, str]] = Counter()
        #: By status, how calls really ended after they had timed out or were cancelled.
        self.late: Counter[str] = Counter()
        self.invented_names: Counter[str] = Counter()
        self.flag_reasons: Counter[str] = Counter()
        #: Calls made while it was deprecated, and the latest, by source and provider.
        self.callers: dict[tuple[str | None, str | None], tuple[int, CallLine]] = {}
        #: Rejections that had a next attempt, and those whose next was not rejected.
        self.retried = self.recovered = 0
        #: The conversations whose last call to this tool was rejected.
        self._awaiting: set[int] = set()

    def add(self, call: CallLine) -> None:
        if call.late:  # the call has been counted already
            self.late[call.status] += 1
            return
        if (revision := self.revisions.get(call.fingerprint)) is None:
            revision = self.revisions[call.fingerprint] = Revision(call)
        revision.add(call)
        self.durations[call.duration] += 1
        self.argument_tokens += call.argument_tokens
        self.result_tokens += call.result_tokens
        if call.repairs:
            self.repairs += call.repairs
            count_common(self.repaired, *(call.repaired or {}).items())
        if call.notice:
            self._note_caller(call)
        if call.fingerprint is None:
            count_common(self.invented_names, call.tool)
        elif call.status == "rejected" or hash(call.conversation) in self._awaiting:
            self._note_attempt(call)

    def _note_caller(self, call: CallLine) -> None:
        count, latest = self.callers.get((call.source, call.provider), (0, call))
        latest = call if call.time > latest.time else latest
        self.callers[call.source, call.provider] = count + 1, latest

    def _note_attempt(self, call: CallLine) -> None:
        conversation = hash(call.conversation)
        if conversation in self._awaiting:
            self._awaiting.remove(conversation)
            self.retried += 1
            self.recovered += call.status != "rejected"
        if is_rejection(call.status, call.code):
            self._awaiting.add(conversation)


class LogTotals:
    def __init__(self, lines: Iterable[Line]) -> None:
        self.tools: defaultdict[str, ToolHistory] = defaultdict(ToolHistory)
        self.timeline = Timeline()
        #: The tool and the reason, by conversation and call.
        self._flags: dict[int, tuple[str | None, str]] = {}
        for line in lines:
            if isinstance(line, CallLine):
                tool = line.tool if line.fingerprint else UNKNOWN_TOOL
                self.tools[tool].add(line)
                if not line.late:
                    self.timeline.add(tool, line)
            else:
                call = hash((line.conversation, line.call_id))
                self._flags.setdefault(call, (line.tool, line.reason))
        self._match_flags()

    @property
    def unmatched_flags(self) -> int:
        """How many flags are about calls that were not read."""
        return len(self._flags)

    def _match_flags(self) -> None:
        for tool, history in self.tools.items():
            for revision in history.revisions.values():
                for call in filter(self._flags.__contains__, revision.successes):
                    flagged_tool, reason = self._flags[call]
                    if flagged_tool in (tool, None):
                        revision.flagged += 1
                        count_common(history.flag_reasons, reason)
                        del self._flags[call]
