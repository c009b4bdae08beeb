"""Traces and metrics of one stack. Nothing here is global, so stacks can share a process."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.metrics import CallbackOptions, Observation
from opentelemetry.sdk.metrics import MeterProvider, ObservableCounter
from opentelemetry.sdk.metrics.export import AggregationTemporality, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from redhand import __version__
from redhand.sentinel.records import Incident

_EXPORT_TIMEOUT_S = 2


@dataclass(frozen=True)
class Measure:
    """One metric, read when it is scraped or exported."""

    kind: Literal["counter", "gauge"]
    name: str
    help: str
    labels: tuple[str, ...]
    read: Callable[[], Iterable[tuple[tuple[object, ...], float]]]

    def observe(self, _: CallbackOptions) -> Iterator[Observation]:
        for values, number in self.read():
            yield Observation(number, dict(zip(self.labels, map(str, values), strict=True)))


class Telemetry:
    def __init__(self, otlp_endpoint: str | None) -> None:
        resource = Resource.create({"service.name": "sentinel", "service.version": __version__})
        self.traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        self.tracer = self.traces.get_tracer("redhand.sentinel")
        readers = []
        if otlp_endpoint:
            readers.append(self._export_to(otlp_endpoint.rstrip("/")))
        self._meters = MeterProvider(readers, resource, shutdown_on_exit=False)
        self._measures: list[Measure] = []
        self._registry = CollectorRegistry()
        self._registry.register(self)

    def add(self, measure: Measure) -> None:
        self._measures.append(measure)
        meter = self._meters.get_meter("redhand.sentinel")
        if measure.kind == "counter":
            meter.create_observable_counter(measure.name, [measure.observe], "", measure.help)
        else:
            meter.create_observable_gauge(measure.name, [measure.observe], "", measure.help)

    def collect(self) -> Iterator[Metric]:
        for measure in self._measures:
            family_type = CounterMetricFamily if measure.kind == "counter" else GaugeMetricFamily
            family = family_type(measure.name, measure.help, labels=measure.labels)
            for values, number in measure.read():
                family.add_metric([str(value) for value in values], number)
            yield family

    def exposition(self) -> bytes:
        return generate_latest(self._registry)

    def close(self) -> None:
        self.traces.shutdown()
        self._meters.shutdown()

    def _export_to(self, endpoint: str) -> PeriodicExportingMetricReader:
        from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        spans = OTLPSpanExporter(f"{endpoint}/v1/traces", timeout=_EXPORT_TIMEOUT_S)
        self.traces.add_span_processor(BatchSpanProcessor(spans, schedule_delay_millis=1000))
        # Dynatrace accepts counters only as deltas.
        metrics = OTLPMetricExporter(
            f"{endpoint}/v1/metrics",
            timeout=_EXPORT_TIMEOUT_S,
            preferred_temporality={ObservableCounter: AggregationTemporality.DELTA},
        )
        return PeriodicExportingMetricReader(metrics, export_interval_millis=10_000)


def trace_of(incident: Incident | None) -> Context:
    """The parent for a span of this incident, even after a restart."""
    if incident is None or not incident.trace_id:
        return Context()
    parent = trace.SpanContext(
        int(incident.trace_id, 16),
        int(incident.span_id, 16),
        is_remote=True,
        trace_flags=trace.TraceFlags(trace.TraceFlags.SAMPLED),
    )
    return trace.set_span_in_context(trace.NonRecordingSpan(parent), Context())
