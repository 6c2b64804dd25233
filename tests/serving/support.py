"""What the serving tests share."""

import threading
import time
import urllib.request

import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from prometheus_client.parser import text_string_to_metric_families

from headsmith.core.serving.call import current_call
from headsmith.core.stages import Recoloring

PATIENCE_SECONDS = 120


def eventually(condition):
    """Wait for something that another thread or process brings about."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def metric(server, name, **labels):
    """The sum of the samples of a metric, as Prometheus would scrape them."""
    with urllib.request.urlopen(f"http://127.0.0.1:{server.metrics_port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def is_serving(port, service=""):
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        return HealthStub(channel).Check(HealthCheckRequest(service=service)).status == HealthCheckResponse.SERVING


def small_job(pack, size=128):
    albedo = np.random.default_rng(0).integers(100, 160, (size, size, 3), np.uint8)
    return Recoloring(pack.digest, albedo, None, {"skin": "#8a5a44"})


class HeldStage:
    """A colour stage that inverts the albedo, but only while it is open. It notes each call that reaches it."""

    def __init__(self, is_open=True):
        self.open = threading.Event()
        self.calls = []
        if is_open:
            self.open.set()

    def recolor(self, job: Recoloring):
        self.calls.append(call := current_call())
        while not self.open.is_set():
            call.sleep(0.02)
        return 255 - job.albedo
