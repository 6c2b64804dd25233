"""A gRPC server with health, reflection and metrics, from its first check of the settings to its drain."""

import contextlib
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Self
from wsgiref.simple_server import WSGIServer

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from headsmith.core.errors import HeadsmithError, InputError
from headsmith.core.pack import Pack
from headsmith.core.serving.gate import Gate
from headsmith.core.serving.logs import log_event, silence_grpc
from headsmith.core.serving.metrics import Metrics
from headsmith.core.serving.security import Security
from headsmith.core.serving.workers import Workers

LIVENESS = "liveness"
USUAL_METRICS_PORT = 9464
WATCH_SECONDS = 1.0
SPARE_THREADS = 64
"""Beyond those of admitted calls: for refusals, health checks and light methods."""
PROBE_THREADS = 4

SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),  # Two servers on one port are a mistake to report, not a pair of replicas.
    # TurboLink pings every 45 s while idle, which gRPC's defaults punish by closing the connection.
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # A client looks a name up again only when a connection closes, so this is how it finds new replicas.
    # Calls in progress run on to their end.
    ("grpc.max_connection_age_ms", 60_000),
)


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 0
    """0 is any free port, here and below."""
    metrics_port: int | None = 0
    """None is the usual port if it is free, and else any."""
    health_port: int | None = None
    """A plaintext port for health checks alone: the kubelet's probes cannot use TLS."""
    workers: int = 2
    queue: int = 8
    cache_bytes: int = 256 * 2**20
    stall_seconds: float = 30.0
    drain_seconds: float = 25.0
    security: Security = field(default_factory=Security)


class Server:
    """A subclass adds itself to `grpc_server` as a servicer, and computes through `workers`."""

    light_methods: tuple[str, ...] = ()
    """Methods so quick that a full server still answers them."""
    max_message_bytes = 4 * 2**20

    def __init__(self, service: str, full_name: str, pack: Pack, settings: ServerSettings) -> None:
        silence_grpc()
        self.service, self.pack, self._full_name, self._settings = service, pack, full_name, settings
        self._credentials = settings.security.server_credentials(settings.host)
        self.metrics = Metrics(service, pack.digest)
        self.workers = Workers(settings.workers, settings.queue, self.metrics)
        self._gate = Gate(service, settings.security, self.workers, self.metrics, self.light_methods)
        threads = self.workers.call_limit + SPARE_THREADS
        self.grpc_server = grpc.server(
            ThreadPoolExecutor(threads, "call"),
            interceptors=[self._gate],
            options=(*SERVER_OPTIONS, ("grpc.max_receive_message_length", self.max_message_bytes)),
            maximum_concurrent_rpcs=threads,
        )
        self._probe_server = grpc.server(
            ThreadPoolExecutor(PROBE_THREADS, "probe"), options=SERVER_OPTIONS, maximum_concurrent_rpcs=SPARE_THREADS
        )
        self._health = health.HealthServicer()
        self._stopping, self._reporting = threading.Event(), threading.Lock()

    def start(self, checks: Sequence[Callable[[], None]] = ()) -> Self:
        """Listen. The server is ready for as long as none of `checks` raises."""
        settings = self._settings
        for name in self.pack.manifest.files:
            self.pack.read(name)  # A damaged pack should stop a server from starting, and not fail its first call.
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self._report(ready=not checks)
        for server in (self.grpc_server, self._probe_server):
            health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        names = (self._full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, self.grpc_server)

        self.port = self._bind(self.grpc_server, settings.port, self._credentials)
        self.health_port = None
        if settings.health_port is not None:
            self.health_port = self._bind(self._probe_server, settings.health_port, None)
            self._probe_server.start()
        self._metrics_server = self._serve_metrics()
        self.metrics_port = self._metrics_server.server_port
        self.grpc_server.start()
        self._log(
            "listening",
            host=settings.host,
            port=self.port,
            metrics_port=self.metrics_port,
            health_port=self.health_port,
            tls=self._credentials is not None,
            pack=self.pack.digest,
        )
        threading.Thread(target=self._watch, args=(checks,), name="watch", daemon=True).start()
        return self

    @property
    def address(self) -> str:
        return join_address(self._settings.host, self.port)

    def stop(self) -> None:
        """Take no more calls, and give those that were admitted time to end."""
        self._stopping.set()
        self._report(ready=False)
        self._log("draining")
        self.grpc_server.stop(self._settings.drain_seconds).wait()
        self._probe_server.stop(0).wait()
        self._metrics_server.shutdown()
        self._metrics_server.server_close()
        self.workers.close()
        self._log("stopped")

    def _bind(self, server: grpc.Server, port: int, credentials: grpc.ServerCredentials | None) -> int:
        address = join_address(self._settings.host, port)
        try:
            return server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        except RuntimeError:
            raise InputError(f"cannot listen on {address}: the port is taken, or the host is another's") from None

    def _serve_metrics(self) -> WSGIServer:
        host, port = self._settings.host, self._settings.metrics_port
        if port is None:
            with contextlib.suppress(OSError):
                return start_http_server(USUAL_METRICS_PORT, host, self.metrics.registry)[0]
        try:
            return start_http_server(port or 0, host, self.metrics.registry)[0]
        except OSError as error:
            raise InputError(f"cannot serve metrics on {join_address(host, port or 0)}: {error.strerror}") from None

    def _watch(self, checks: Sequence[Callable[[], None]]) -> None:
        was_ready = None
        while not self._stopping.is_set():
            try:
                for check in checks:
                    check()
                fault = None
            except HeadsmithError as error:
                fault = str(error)
            self._report(ready := fault is None)
            if ready and not was_ready:
                self._log("ready")
            elif ready != was_ready:
                self._log("not_ready", logging.WARNING, message=fault)
            was_ready = ready
            self._gate.cancel_stalled(self._settings.stall_seconds)
            self._stopping.wait(WATCH_SECONDS)

    def _report(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        with self._reporting:
            ready = ready and not self._stopping.is_set()
            for name in (health.OVERALL_HEALTH, self._full_name):
                self._health.set(name, statuses.SERVING if ready else statuses.NOT_SERVING)
            self.metrics.ready.set(ready)

    def _log(self, event: str, level: int = logging.INFO, **fields: object) -> None:
        log_event(event, level, service=self.service, **fields)


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
