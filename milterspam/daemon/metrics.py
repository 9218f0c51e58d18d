"""The Prometheus page, served by a process of its own from the counters that all workers share."""

import os
import signal
import socket
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from . import counters
from .service import TICK_SECONDS, Service

_COUNTERS = (
    ("messages", "Messages, by verdict", "verdict", counters.VERDICTS),
    ("actions", "Messages, by what was done with them", "action", counters.ACTIONS),
    ("unscored", "Unsure messages, by reason", "state", counters.STATES),
    ("by_sender", "Verdicts that the sender decided, by reason", "state", counters.SENDER_STATES),
    ("errors", "Faults of the daemon", "kind", counters.FAULTS),
)


class _Totals(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        shared, live = self._service.counters, self._service.live
        for name, meaning, label, values in _COUNTERS:
            family = CounterMetricFamily(f"milterspam_{name}", meaning, labels=[label])
            for value in values:
                family.add_metric([value], shared.total(value))
            yield family
        for name, meaning, bounds, counts, total in (
            ("score", "Scores", counters.SCORE_BOUNDS, shared.score_buckets(), "score_sum"),
            (
                "login_score",
                "Scores of SASL users' mail",
                counters.SCORE_BOUNDS,
                shared.login_score_buckets(),
                "login_score_sum",
            ),
            (
                "latency_seconds",
                "From the end of a message to its verdict",
                counters.SECONDS_BOUNDS,
                shared.seconds_buckets(),
                "seconds_sum",
            ),
        ):
            buckets = list(zip([*map(str, bounds), "+Inf"], accumulate(counts), strict=True))
            # The library's own class leaves out the sum and count where a bucket is negative.
            histogram = Metric(name := f"milterspam_{name}", meaning, "histogram")
            for bound, count in buckets:
                histogram.add_sample(f"{name}_bucket", {"le": bound}, count)
            histogram.add_sample(f"{name}_count", {}, sum(counts))
            histogram.add_sample(f"{name}_sum", {}, shared.total(total))
            yield histogram
        yield GaugeMetricFamily("milterspam_model_loaded", "1 with a model", bool(live.model))
        if summary := live.summary():
            age = summary["age_seconds"]
            yield GaugeMetricFamily("milterspam_model_age_seconds", "Since its training", age)


class _Page(BaseHTTPRequestHandler):
    """Always in Prometheus's text format, since OpenMetrics forbids a sum of negative scores."""

    timeout = 5
    registry = CollectorRegistry()

    def do_GET(self) -> None:
        page = generate_latest(self.registry)
        self.send_response(200)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *arguments: object) -> None:
        """A scrape is no news."""


def run(service: Service, listener: socket.socket) -> None:
    supervisor = os.getppid()
    _Page.registry.register(_Totals(service))
    server = ThreadingHTTPServer(("", 0), _Page, bind_and_activate=False)
    server.socket, server.timeout = listener, TICK_SECONDS
    signal.signal(signal.SIGHUP, lambda *_: service.reload_config())
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    while os.getppid() == supervisor:
        service.tick()
        server.handle_request()
