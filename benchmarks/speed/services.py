"""A crowd through an orchestrator, three stage servers and Triton, each in its own process."""

from collections.abc import Iterator

from benchmarks.cluster import cluster
from benchmarks.speed.bench import Bench, Row, peak_megabytes
from benchmarks.speed.crowds import COUNTS, by_command

NEEDS = "tritonserver"
SERVICES = "four services and Triton"


def rows(bench: Bench) -> Iterator[Row]:
    with cluster(bench.pack, 1, bench.folder / "servers.log") as running:
        processes = [server.process.pid for servers in running.servers.values() for server in servers]
        for count in bench.sizes(COUNTS):
            row = by_command(bench, count, f"--server={running.address}")
            yield row._replace(interface=SERVICES, megabytes=peak_megabytes(processes))
