"""Servers as child processes on loopback: what `headsmith serve stack` runs, and what the fault tests kill."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Self

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from headsmith.core.errors import InputError, UnavailableError
from headsmith.core.pack import Pack
from headsmith.core.serving.model_repository import write_triton_configs
from headsmith.core.serving.replicas import Target
from headsmith.core.serving.security import Security

HOST = "127.0.0.1"
START_SECONDS = 300.0
STOP_SECONDS = 40.0
POLL_SECONDS = 0.1
HEALTH_CHECK_SECONDS = 5.0
TRITON_FLAGS = ("--model-config-name=cpu", "--log-info=false", "--allow-http=false", "--allow-gpu-metrics=false")


class ServerProcess:
    """A server that keeps its ports, so that it can be killed and started again."""

    def __init__(self, name: str, command: Callable[[int, int], Sequence[str]], log: IO[bytes] | None = None) -> None:
        self.name, self._log = name, log
        with socket.create_server((HOST, 0)) as first, socket.create_server((HOST, 0)) as second:
            self.port, self.metrics_port = first.getsockname()[1], second.getsockname()[1]
        self.address = f"http://{HOST}:{self.port}"
        self._command = command(self.port, self.metrics_port)

    @classmethod
    def headsmith(cls, service: str, pack: Pack, *flags: str, log: IO[bytes] | None = None) -> Self:
        serve = [sys.executable, "-m", "headsmith.cli.main", "serve", service, f"--pack={pack.folder}", *flags]
        return cls(service, lambda port, metrics: [*serve, f"--port={port}", f"--metrics-port={metrics}"], log)

    @classmethod
    def triton(cls, pack: Pack, repository: Path, program: str = "tritonserver", log: IO[bytes] | None = None) -> Self:
        """Triton on the CPU, with a copy of the networks in `repository`: the pack may be read-only."""
        if (found := shutil.which(program)) is None:
            raise InputError(
                f"cannot find the program {program}: install Triton, and give its path with --tritonserver"
            )
        write_triton_configs(pack, repository)
        flags = [
            f"--model-repository={repository}",
            f"--grpc-address={HOST}",
            f"--metrics-address={HOST}",
            *TRITON_FLAGS,
        ]
        return cls(
            "Triton", lambda port, metrics: [found, *flags, f"--grpc-port={port}", f"--metrics-port={metrics}"], log
        )

    def start(self) -> None:
        # A certificate for the machine's name would not do for loopback. The token still applies.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HEADSMITH_TLS_")}
        self.process = subprocess.Popen(self._command, env=environment, stdout=self._log, stderr=self._log)

    def check_running(self) -> None:
        if (status := self.process.poll()) is not None:
            raise UnavailableError(f"the {self.name} server ended with status {status}; its log says why")

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        with Target.parse(self.address, Security()).channel() as channel:
            while not _is_serving(channel):
                self.check_running()
                if time.monotonic() > deadline:
                    raise UnavailableError(f"the {self.name} server was not ready after {START_SECONDS:.0f} s")
                time.sleep(POLL_SECONDS)

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


@contextmanager
def running(*servers: ServerProcess) -> Iterator[None]:
    """Start the servers together, wait until all are ready, and afterwards stop them, last first."""
    with ExitStack() as stack:
        for server in servers:
            server.start()
            stack.callback(server.stop)
        for server in servers:
            server.wait_until_ready()
        yield


@contextmanager
def stages_with_triton(pack: Pack, program: str, *flags: str) -> Iterator[dict[str, ServerProcess]]:
    """The three stages, each in its own process, with their networks in a Triton on the CPU."""
    with tempfile.TemporaryDirectory(prefix="headsmith-triton-") as repository:
        triton = ServerProcess.triton(pack, Path(repository), program)
        servers = {"triton": triton, "geometry": ServerProcess.headsmith("geometry", pack, *flags)}
        for stage in ("rendermap", "color"):
            servers[stage] = ServerProcess.headsmith(stage, pack, *flags, f"--triton={triton.address}")
        with running(*servers.values()):
            yield servers


def _is_serving(channel: grpc.Channel) -> bool:
    try:
        response = HealthStub(channel).Check(HealthCheckRequest(), timeout=HEALTH_CHECK_SECONDS)
    except grpc.RpcError:
        return False
    return bool(response.status == HealthCheckResponse.SERVING)
