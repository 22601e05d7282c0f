import asyncio
import sys
from types import SimpleNamespace

import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from tests.support import run_python


@pytest.fixture
def traced(shop):
    exporter, reader = InMemorySpanExporter(), InMemoryMetricReader()
    tracers = TracerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(exporter))
    observer = shop.package.OpenTelemetry(
        tracer_provider=tracers, meter_provider=MeterProvider(metric_readers=[reader])
    )

    def metrics():
        [scope] = reader.get_metrics_data().resource_metrics[0].scope_metrics
        return {metric.name: metric for metric in scope.metrics}

    return SimpleNamespace(
        chat=shop.box(observers=[observer]).conversation(),
        tracer=tracers.get_tracer("application"),
        spans=exporter.get_finished_spans,
        metrics=metrics,
    )


def test_a_call_is_a_span_under_the_current_one(traced):
    with traced.tracer.start_as_current_span("turn") as turn:
        calling = traced.chat.acall(
            "lookup", {}, call_id="toolu_1", provider="anthropic"
        )
        outcome = asyncio.run(calling)
    span = traced.spans()[0]
    assert (span.name, span.kind) == ("execute_tool lookup", SpanKind.INTERNAL)
    assert span.parent == turn.get_span_context()
    assert span.status.status_code == StatusCode.UNSET
    assert span.end_time - span.start_time == round(outcome.duration * 1e9)
    assert dict(span.attributes) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "lookup",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": "toolu_1",
        "toolgen.call_id": "toolu_1",
        "toolgen.conversation": traced.chat.id,
        "toolgen.fingerprint": outcome.fingerprint,
        "toolgen.provider": "anthropic",
        "toolgen.status": "ok",
    }


def test_an_id_that_the_model_did_not_supply_is_not_passed_off_as_its(traced):
    outcome = traced.chat.call("lookup")
    attributes = traced.spans()[0].attributes
    assert attributes["toolgen.call_id"] == outcome.call_id
    assert "gen_ai.tool.call.id" not in attributes


def test_a_failure_has_its_code_and_no_values(traced):
    traced.chat.call("lookup", {"people": {"hunter2": {"age": "hunter2"}}})
    traced.chat.call("lookup", {"mode": "crash"})
    spans = traced.spans()
    assert [s.attributes["error.type"] for s in spans] == [
        "wrong_type",
        "internal_error",
    ]
    assert {span.status.status_code for span in spans} == {StatusCode.ERROR}
    assert [*spans[0].attributes["toolgen.paths"]] == ["/people/*/age"]
    assert not any("hunter2" in span.to_json() for span in spans)


def test_the_metrics_count_each_tools_calls(traced, mixed_calls):
    mixed_calls(traced.chat)
    metrics = traced.metrics()
    histogram = metrics["gen_ai.execute_tool.duration"]
    points = {
        point.attributes.get("error.type"): point
        for point in histogram.data.data_points
        if point.attributes["gen_ai.tool.name"] == "lookup"
    }
    stats = traced.chat.toolbox.stats()["lookup"]
    assert {code: p.count for code, p in points.items()} == {None: 5, **stats.by_code}
    assert sum(p.sum for p in points.values()) == pytest.approx(stats.latency.mean * 10)
    bounds = points[None].explicit_bounds
    assert (histogram.unit, len(bounds), bounds[0], bounds[-1]) == (
        "s",
        14,
        0.01,
        81.92,
    )
    for name, total in [("toolgen.repairs", 2), ("toolgen.flags", 1)]:
        [point] = metrics[name].data.data_points
        assert (point.attributes["gen_ai.tool.name"], point.value) == ("lookup", total)


def test_inventions_add_no_series_and_no_span_names(traced):
    for number in range(50):
        traced.chat.call(f"tool_{number}")
        traced.chat.call("lookup", {"k" * (number + 1): 1})
    points = traced.metrics()["gen_ai.execute_tool.duration"].data.data_points
    assert [point.count for point in points] == [50, 50]
    names = {span.name for span in traced.spans()}
    assert names == {"execute_tool (unknown)", "execute_tool lookup"}
    assert traced.spans()[0].attributes["toolgen.called_name"] == "tool_0"


def test_a_missing_library_is_named(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.trace", None)
    with pytest.raises(ImportError, match="opentelemetry-api"):
        shop.package.OpenTelemetry()


def test_the_observers_load_only_when_used(shop):
    script = (
        "import sys; from generated import Toolbox\n"
        "print([m for m in sys.modules if m.endswith(('calllog', 'telemetry'))])\n"
        "from generated import CallLog, OpenTelemetry\n"
        "print('opentelemetry' in sys.modules)"
    )
    assert run_python("-c", script, cwd=shop.root).stdout.split() == ["[]", "False"]
