"""An observer that follows OpenTelemetry's conventions for GenAI tool calls."""

import re
from importlib import import_module
from time import time_ns
from typing import Any

from ..calls.outcome import Flag, Outcome
from ..calls.stats import UNKNOWN_TOOL
from ..core.wording import bounded

_SCOPE = "toolgen"
#: In seconds, as the conventions advise.
_BUCKETS = [0.01 * 2**step for step in range(14)]
#: The conventions keep `gen_ai.tool.call.id` for an id that came with the call.
_OUR_CALL_ID = re.compile(r"call_[0-9a-f]{24}_\d+")


class OpenTelemetry:
    """Emits a span and a duration for each call. The providers default to the global ones.

    Metric attributes hold nothing that a model wrote, so their number is bounded.
    """

    def __init__(
        self, *, tracer_provider: Any = None, meter_provider: Any = None
    ) -> None:
        # By name, so that the package type-checks where OpenTelemetry is absent.
        try:
            self._trace = import_module("opentelemetry.trace")
            metrics = import_module("opentelemetry.metrics")
        except ImportError as error:
            raise ImportError(
                "The OpenTelemetry observer needs the package opentelemetry-api."
            ) from error
        self._tracer = self._trace.get_tracer(_SCOPE, tracer_provider=tracer_provider)
        meter = metrics.get_meter(_SCOPE, meter_provider=meter_provider)
        self._durations = meter.create_histogram(
            "gen_ai.execute_tool.duration",
            unit="s",
            description="How long a tool call took.",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        )
        self._repairs = meter.create_counter(
            "toolgen.repairs", unit="{repair}", description="Repairs to arguments."
        )
        self._flags = meter.create_counter(
            "toolgen.flags", unit="{call}", description="Successes that proved wrong."
        )

    def __call__(self, outcome: Outcome) -> None:
        ended = time_ns()
        shared = _metric_attributes(outcome)
        span = self._tracer.start_span(
            f"execute_tool {shared['gen_ai.tool.name']}",
            attributes=shared | _span_attributes(outcome),
            start_time=ended - round(outcome.duration * 1e9),
        )
        if outcome.is_error:
            span.set_status(self._trace.StatusCode.ERROR)
        span.end(ended)
        if outcome.late:  # the call has been measured already
            return
        # The context lets an exemplar lead from the histogram to this span.
        context = self._trace.set_span_in_context(span)
        self._durations.record(outcome.duration, shared, context)
        if outcome.repairs:
            self._repairs.add(len(outcome.repairs), shared, context)

    def flag(self, flag: Flag) -> None:
        self._flags.add(1, {"gen_ai.tool.name": flag.tool or UNKNOWN_TOOL})


def _metric_attributes(outcome: Outcome) -> dict[str, object]:
    return _present(
        {
            "gen_ai.tool.name": outcome.tool if outcome.fingerprint else UNKNOWN_TOOL,
            "gen_ai.tool.type": "function",
            "error.type": outcome.code,
            "toolgen.status": outcome.status,
            "toolgen.fingerprint": outcome.fingerprint,
            "toolgen.provider": outcome.provider,
            "toolgen.deprecated": bool(outcome.notice),
        }
    )


def _span_attributes(outcome: Outcome) -> dict[str, object]:
    call_id = bounded(outcome.call_id)
    return _present(
        {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.call.id": None if _OUR_CALL_ID.fullmatch(call_id) else call_id,
            "toolgen.call_id": call_id,
            "toolgen.conversation": bounded(outcome.conversation),
            "toolgen.called_name": (
                None if outcome.fingerprint else bounded(outcome.tool)
            ),
            "toolgen.paths": [path for path, _ in outcome.problem_fields],
            "toolgen.repairs": len(outcome.repairs),
            "toolgen.late": outcome.late,
        }
    )


def _present(attributes: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in attributes.items() if value}
