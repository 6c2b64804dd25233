"""The Prometheus metrics of one server. docs/serving.md lists them."""

from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

BUCKETS_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    """Each member is a metric, or a function from its further labels to one."""

    def __init__(self, service: str, pack_digest: str) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        def counter(name: str, meaning: str, *labels: str) -> partial[Counter]:
            metric = Counter(name, meaning, ("service", *labels), "headsmith", registry=self.registry)
            return partial(metric.labels, service)

        def histogram(name: str, meaning: str, label: str) -> partial[Histogram]:
            labels = ("service", label)
            metric = Histogram(name, meaning, labels, "headsmith", registry=self.registry, buckets=BUCKETS_SECONDS)
            return partial(metric.labels, service)

        def gauge(name: str, meaning: str, **labels: str) -> Gauge:
            metric = Gauge(name, meaning, ("service", *labels), "headsmith", registry=self.registry)
            return metric.labels(service, *labels.values())

        self.requests = counter("requests", "Calls that have ended, by status.", "method", "code")
        self.retries = counter("retries", "Calls to another server that were made again.", "target")
        self.sent_bytes = counter("sent_bytes", "Bytes of responses.")()
        self.received_bytes = counter("received_bytes", "Bytes of requests.")()
        self.request_seconds = histogram("request_seconds", "Time of admitted calls, to the last byte.", "method")
        self.stage_seconds = histogram("stage_seconds", "Time of each stage, as this server sees it.", "stage")
        self.queue_depth = gauge("queue_depth", "Admitted calls that are waiting for a worker.")
        self.calls_in_flight = gauge("calls_in_flight", "Admitted calls: waiting, computing or sending.")
        self.call_limit = gauge("call_limit", "The most calls that are admitted at once.")
        self.cache_bytes = gauge("cache_bytes", "Bytes of heads that are kept for ranged reads.")
        self.ready = gauge("ready", "1 while the server reports SERVING.")
        gauge("pack_info", "The pack that is served.", digest=pack_digest).set(1)
