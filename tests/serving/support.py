"""What the serving tests share."""

import threading
import time

import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from headsmith.core.serving.call import current_call
from headsmith.core.stages import Recoloring
from headsmith.orchestrator.source import Head, Preview

PATIENCE_SECONDS = 60
FILES = {"head.glb": bytes(range(251)) * 4000, "recipe.json": b"{}"}


def eventually(condition):
    """Wait for something that another thread or process brings about."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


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


class FixedSource:
    """A source whose every head is the same files."""

    def __init__(self, files=FILES):
        self.files, self.heads_made = files, 0

    def generate(self, recipe, options):
        self.heads_made += 1
        return Head(recipe, self.files)

    def stream(self, recipe, options):
        yield Preview("geometry", {"geometry.glb": b"clay"})
        yield self.generate(recipe, options)
