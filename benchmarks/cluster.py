"""A whole deployment on loopback, with a real Triton, for the serving benchmarks and tests."""

import io
import os
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
import trimesh
from prometheus_client.parser import text_string_to_metric_families

from headsmith.core.pack import Pack
from headsmith.orchestrator.processes import ServerProcess, running


class Scraped(Protocol):
    metrics_port: int


def metric(server: Scraped, name: str, **labels: str) -> float:
    """The sum of the samples of a metric, as Prometheus would scrape them."""
    with urllib.request.urlopen(f"http://127.0.0.1:{server.metrics_port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def largest_difference(first: Mapping[str, bytes], second: Mapping[str, bytes]) -> int:
    """Between the maps of two heads, in levels of 255. Raises if they differ in anything else."""
    if first.keys() != second.keys():
        raise ValueError(f"the heads have different files: {sorted(first.keys() ^ second.keys())}")
    largest = 0
    for name in (name for name in first if first[name] != second[name]):
        pair = first[name], second[name]
        if name.endswith(".png"):
            images = [cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED) for content in pair]
            largest = max(largest, int(cv2.absdiff(*images).max()))
        elif not (name.endswith(".glb") and np.array_equal(*map(_triangles, pair))):
            raise ValueError(f"the heads differ in {name}")
    return largest


def _triangles(glb: bytes) -> np.ndarray:
    return trimesh.load_mesh(io.BytesIO(glb), "glb", process=False, skip_materials=True).triangles


@dataclass(frozen=True)
class Cluster:
    pack: Pack
    servers: dict[str, list[ServerProcess]]

    @property
    def address(self) -> str:
        return ",".join(server.address for server in self.servers["orchestrator"])

    def total(self, service: str, name: str, **labels: str) -> float:
        return sum(metric(server, name, **labels) for server in self.servers[service])


@contextmanager
def cluster(pack: Pack, replicas: int, log: Path, triton: bool = True) -> Iterator[Cluster]:
    """So many orchestrators and servers of each stage, and one Triton. All write to one log."""
    with tempfile.TemporaryDirectory() as repository, log.open("ab") as file:
        servers = {}
        if triton:
            servers["triton"] = [ServerProcess.triton(pack, Path(repository), log=file)]
        networks = [f"--triton={each.address}" for each in servers.get("triton", [])]
        stages = {"geometry": [], "rendermap": networks, "color": networks}
        for stage, flags in stages.items():
            servers[stage] = [ServerProcess.headsmith(stage, pack, *flags, log=file) for _ in range(replicas)]
        flags = [f"--{stage}={','.join(each.address for each in servers[stage])}" for stage in stages]
        servers["orchestrator"] = [
            ServerProcess.headsmith("orchestrator", pack, *flags, log=file) for _ in range(replicas)
        ]
        with running(*(server for group in servers.values() for server in group)):
            yield Cluster(pack, servers)


def machine() -> str:
    return f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f} over the last 5 minutes"
