"""The limits that a pipeline holds each tool to."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from toolgen.findings import CannotRunError, counted
from toolgen.report.summary import Report, ToolReport


class Breach(Struct, frozen=True):
    tool: str
    message: str


class Thresholds(NamedTuple):
    min_success_rate: float | None = None
    max_rejection_rate: float | None = None
    fail_on_diagnosis: bool = False
    #: A tool with fewer calls is not judged.
    min_calls: int = 1

    def breaches(self, report: Report) -> list[Breach]:
        if self._replace(min_calls=1) == Thresholds():
            return []
        judged = [tool for tool in report.known_tools if tool.calls >= self.min_calls]
        if not judged:
            # A log that has stopped growing must not look like a healthy one.
            raise CannotRunError(
                "The thresholds have nothing to judge: no tool has "
                f"{counted(self.min_calls, 'call')} or more in what was read."
            )
        return [Breach(t.tool, message) for t in judged for message in self._broken(t)]

    def _broken(self, tool: ToolReport) -> Iterator[str]:
        least, most = self.min_success_rate, self.max_rejection_rate
        if least is not None and tool.success_rate < least:
            yield f"success rate {tool.success_rate:g} is below {least:g}"
        if most is not None and tool.rejection_rate > most:
            yield f"rejection rate {tool.rejection_rate:g} is above {most:g}"
        if self.fail_on_diagnosis and tool.diagnoses:
            kinds = dict.fromkeys(diagnosis.kind for diagnosis in tool.diagnoses)
            yield f"diagnosed with {', '.join(kinds)}"
