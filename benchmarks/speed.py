"""Times each feature through each interface, in yardsticks from the same run, and prints a Markdown table.

Run it on an idle machine, as `python -m benchmarks.speed`. The `services` group needs `tritonserver` on PATH.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import peers
from benchmarks.cluster import cluster
from benchmarks.peers import median_seconds
from headsmith.core.pack import Pack
from headsmith.core.resolve import fresh_seed
from headsmith.core.stages import Recoloring
from headsmith.geometry.shape_model import ShapeModel
from headsmith.orchestrator.api import Controls, HeadSource, Options, connect, generate, resolve, write_head
from headsmith.orchestrator.pipeline import Pipeline
from headsmith.orchestrator.processes import ServerProcess, running

HEADSMITH = Path(sys.executable).with_name("headsmith")
# A child's peak memory starts from its parent's, so a small process stands between.
MEASURED = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)"
)


class Row(NamedTuple):
    work: str
    interface: str
    seconds: float
    megabytes: float | None = None


class Bench:
    """Each public method is a group of measurements, on seeds that are new in every run."""

    def __init__(self, folder: Path, crowd: int) -> None:
        self._folder, self._crowd, self._seed = folder, crowd, fresh_seed()
        self._pack = Pack.open()
        self._pipeline = Pipeline.embedded(self._pack)
        self.yardstick = peers.yardstick_seconds(generate(self._pipeline, seed=self._seed).files)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder)) / "out"

    def _command(self, work: str, line: str, repeats: int = 1, heads: int = 1, interface: str = "command") -> Row:
        runs = []
        for _ in range(repeats):
            with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
                words = [word.format(out=f"{scratch}/out", work=self._folder) for word in line.split()]
                runs.append(subprocess.check_output([sys.executable, "-c", MEASURED, HEADSMITH, *words]).split())
        seconds, megabytes = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
        return Row(work, interface, seconds / heads, megabytes)

    def _source(self, source: HeadSource, interface: str) -> Iterator[Row]:
        for size, lod, repeats in ((512, 2, 7), (1024, 1, 7), (2048, 0, 9), (4096, 0, 3)):

            def head(number: int, size: int = size, lod: int = lod) -> None:
                write_head(generate(source, seed=self._seed + number + 1, size=size, lods=[lod]), self._new_folder())

            yield Row(f"A warm head, {size}, LOD {lod}, written", interface, median_seconds(head, repeats))
        recipe = resolve(Controls.parse(seed=self._seed), source.manifest)
        shape_map = self._pipeline.geometry.build(recipe, Options(shapes="none")).shape_map
        maps = self._pipeline.rendermap.render(recipe, shape_map, 1024)
        job = Recoloring(recipe.pack, maps.albedo, maps.regions, {"skin": "#5f8a52", "lips": "#40503a"})
        yield Row("A recolour, 1024, in memory", interface, median_seconds(lambda _: source.recolor(job), 9))

    def api(self) -> Iterator[Row]:
        yield from self._source(self._pipeline, "Python")

    def grpc(self) -> Iterator[Row]:
        with (self._folder / "server.log").open("ab") as log:
            server = ServerProcess.headsmith("all", self._pack, log=log)
            with running(server):
                yield from self._source(connect(server=server.address), "gRPC")

    def commands(self) -> Iterator[Row]:
        yield self._command("`--help`", "--help", 5)
        yield self._command("`generate`, cold, 2048", "generate -o {out}", 5)
        yield self._command("`generate`, cold, 4096", "generate --size 4096 -o {out}")
        write_head(generate(self._pipeline, seed=self._seed), self._folder / "head")
        yield self._command("`recolor`, cold, 2048", "recolor {work}/head --skin tan -o {out}")

    def crowds(self) -> Iterator[Row]:
        for count in (self._crowd, 10 * self._crowd):
            line = f"crowd -n {count} --seed {self._seed} -o {{out}}"
            yield self._command(f"Each head of a crowd of {count}, 1024, LOD 1", line, heads=count)

    def services(self) -> Iterator[Row]:
        with cluster(self._pack, 1, self._folder / "cluster.log") as servers:
            line = f"crowd -n {self._crowd} --seed {self._seed} --server {servers.address} -o {{out}}"
            work = f"Each head of a crowd of {self._crowd}, 1024, LOD 1"
            yield self._command(work, line, heads=self._crowd, interface="four services and Triton")

    def training(self) -> Iterator[Row]:
        scans = self._folder / "scans"
        scans.mkdir()
        for number in range(6):
            files = generate(self._pipeline, seed=self._seed + number, size=512, shapes="none").files
            (scans / f"scan_{number}.glb").write_bytes(files["head.glb"])
        yield self._command("`fit`, 45,000 triangles", "fit {work}/scans/scan_0.glb -o {out}")
        yield self._command(
            "`dataset`, each of 6 scans", "dataset {work}/scans --topology pack -o {work}/data", heads=6
        )
        yield self._command("`train --preset tiny`", "train {work}/data --preset tiny -o {out}")
        yield self._command("`evaluate`, 1,000 samples", "evaluate")

    def peers(self) -> Iterator[Row]:
        model = ShapeModel(self._pack)
        recipes = [resolve(Controls.parse(seed=self._seed + number), self._pack.manifest) for number in range(31)]
        work = f"{len(model.mean):,} vertices of a new identity"
        yield Row(work, "Python", median_seconds(lambda number: model.vertices(recipes[number]), 30))
        yield Row(work, "`anny`, scaled by vertex count", len(model.mean) * peers.anny_seconds_per_vertex())
        options = Options(lods=(1,))
        seconds = median_seconds(lambda number: self._pipeline.geometry.build(recipes[number], options), 9)
        yield Row("The whole geometry stage, LOD 1, 52 shapes", "Python", seconds)
        yield Row("One pass of the paper-sized generator, 1024", "PyTorch", peers.paper_generator_seconds())


def main() -> None:
    groups = [name for name in vars(Bench) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=groups)
    parser.add_argument("--crowd", type=int, default=200, help="The smaller crowd. The larger is ten times as many.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        load, start = os.getloadavg()[0], time.perf_counter()
        bench = Bench(Path(folder), arguments.crowd)
        print(f"One yardstick is {bench.yardstick:.3f} s on {os.cpu_count()} cores, at a load of {load:.1f}.\n")
        print("| Work | Interface | Seconds | Yardsticks | Peak MB |\n| --- | --- | --- | --- | --- |")
        for group in arguments.only:
            for work, interface, seconds, megabytes in getattr(bench, group)():
                memory = "" if megabytes is None else f"{megabytes:.0f}"
                print(
                    f"| {work} | {interface} | {seconds:.3g} | {seconds / bench.yardstick:.3g} | {memory} |", flush=True
                )
        print(f"\nThe run took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
