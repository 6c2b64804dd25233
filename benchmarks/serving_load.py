"""Many clients at once against four servers and Triton: latency, refusals, batching and memory.

Run as `python -m benchmarks.serving_load`, with `tritonserver` on PATH.
"""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import click
import grpc
import numpy as np
import psutil

from benchmarks.cluster import Cluster, cluster, machine
from headsmith.core.controls import Controls
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.resolve import resolve
from headsmith.orchestrator.client import RemoteSource

MEMORY_WINDOWS = 5


@dataclass(frozen=True)
class Outcome:
    seconds: list[float]
    """For each head, from asking to holding checked files, with every refusal and back-off."""
    statuses: Counter[str]
    """Of the orchestrator's GenerateHead calls."""
    memory_mib: dict[str, list[float]]
    """For each service, the memory of its processes as each head arrived."""


def resident_mib(servers: Cluster, service: str) -> float:
    processes = [psutil.Process(server.process.pid) for server in servers.servers[service]]
    if service == "triton":
        processes += processes[0].children()
    return sum(process.memory_info().rss for process in processes) / 2**20


def load(servers: Cluster, clients: int, heads: int, options: Options) -> Outcome:
    """Each client has its own connection, and asks for another head as soon as it has one. Any failure is raised."""
    own = threading.local()
    memory: dict[str, list[float]] = {service: [] for service in servers.servers}

    def statuses() -> Counter[str]:
        name = "headsmith_requests_total"
        codes = (code.name for code in grpc.StatusCode)
        return Counter(
            {code: int(servers.total("orchestrator", name, method="GenerateHead", code=code)) for code in codes}
        )

    def connect() -> None:
        own.source = RemoteSource(servers.address)

    def ask(seed: int) -> float:
        recipe = resolve(Controls(seed=seed), own.source.manifest)
        start = time.monotonic()
        own.source.generate(recipe, options)
        seconds = time.monotonic() - start
        for service, samples in memory.items():
            samples.append(resident_mib(servers, service))
        return seconds

    before = statuses()
    with ThreadPoolExecutor(clients, initializer=connect) as pool:
        seconds = list(pool.map(ask, range(heads)))
    return Outcome(seconds, statuses() - before, memory)


@click.command(help=__doc__)
@click.option("--clients", default=32, show_default=True)
@click.option("--heads", default=1000, show_default=True)
@click.option("--size", default=512, show_default=True)
@click.option("--lod", default=1, show_default=True)
@click.option("--pack", type=click.Path(path_type=Path))
@click.option("--log", type=click.Path(path_type=Path), default="serving_load.log", show_default=True)
def main(clients: int, heads: int, size: int, lod: int, pack: Path | None, log: Path) -> None:
    with cluster(Pack.open(pack), 1, log) as servers:
        start = time.monotonic()
        outcome = load(servers, clients, heads, Options.parse(size=size, lods=(lod,)))
        elapsed = time.monotonic() - start
        print(f"{heads} heads at {size}, LOD {lod}, for {clients} clients in {elapsed:.0f} s; {machine()}")
        median, slowest = np.percentile(outcome.seconds, [50, 99])
        print(f"p50 {median:.1f} s, p99 {slowest:.1f} s, with back-off; statuses {dict(outcome.statuses)}")
        requests, runs = (
            servers.total("triton", f"nv_inference{kind}_count_total", model="rendermap") for kind in ("", "_exec")
        )
        print(f"Triton ran {requests:.0f} requests of G_R in {runs:.0f} batches")
    print(f"median resident MiB in each of {MEMORY_WINDOWS} equal parts of the run:")
    for service, samples in outcome.memory_mib.items():
        print(f"  {service:13}", *(f"{np.median(part):6.0f}" for part in np.array_split(samples, MEMORY_WINDOWS)))


if __name__ == "__main__":
    main()
