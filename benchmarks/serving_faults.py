"""Kill each server in turn during a crowd, and compare the crowd with an undisturbed one.

Run as `python -m benchmarks.serving_faults`, with `tritonserver` on PATH.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.cluster import Cluster, cluster, largest_difference, metric
from headsmith.core.pack import Pack
from headsmith.orchestrator.processes import ServerProcess

POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Outcome:
    heads: int
    kills: list[str]
    """The servers that were killed before the crowd ended."""
    largest_difference: int


def start_crowd(address: str, pack: Pack, folder: Path, count: int, lod: int) -> subprocess.Popen[bytes]:
    flags = [f"-n{count}", f"-o{folder}", f"--server={address}", f"--pack={pack.folder}", "--size=512", f"--lod={lod}"]
    return subprocess.Popen([sys.executable, "-m", "headsmith.cli.main", "crowd", *flags])


def head_folders(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.glob("[!.]*/recipe.json"))


def read_files(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def _is_due(victim: ServerProcess, heads_into_turn: int, spacing: int) -> bool:
    """In the middle of a call if one is caught during its turn, and else as its turn ends."""
    if 0 < heads_into_turn < spacing and victim.name != "Triton":
        return metric(victim, "headsmith_calls_in_flight") > 0
    return heads_into_turn > 0


def crowd_under_fire(servers: Cluster, folder: Path, count: int, lod: int, replicas_killed: int) -> Outcome:
    calm, disturbed = folder / "calm", folder / "disturbed"
    if start_crowd(servers.address, servers.pack, calm, count, lod).wait():
        raise RuntimeError("the undisturbed crowd failed")
    groups = servers.servers.values()
    victims = [group[index] for index in range(replicas_killed) for group in groups if index < len(group)]
    spacing, kills = count // (len(victims) + 2), []
    with start_crowd(servers.address, servers.pack, disturbed, count, lod) as crowd:
        for turn, victim in enumerate(victims):
            while crowd.poll() is None and not _is_due(victim, len(head_folders(disturbed)) - turn * spacing, spacing):
                time.sleep(POLL_SECONDS)
            if crowd.poll() is None:
                victim.process.kill()
                victim.process.wait()
                kills.append(victim.name)
                victim.start()
    if crowd.returncode:
        raise RuntimeError("the disturbed crowd failed")
    differences = [
        largest_difference(read_files(head), read_files(disturbed / head.name)) for head in head_folders(calm)
    ]
    return Outcome(len(head_folders(disturbed)), kills, max(differences))


@click.command(help=__doc__)
@click.option("--heads", default=100, show_default=True)
@click.option("--lod", default=1, show_default=True)
@click.option("--pack", type=click.Path(path_type=Path))
@click.option("--log", type=click.Path(path_type=Path), default="serving_faults.log", show_default=True)
def main(heads: int, lod: int, pack: Path | None, log: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, cluster(Pack.open(pack), 2, log) as servers:
        outcome = crowd_under_fire(servers, Path(folder), heads, lod, replicas_killed=2)
    print(f"killed during the crowd: {', '.join(outcome.kills)}")
    print(f"{outcome.heads} of {heads} heads arrived; largest difference {outcome.largest_difference} of 255")


if __name__ == "__main__":
    main()
