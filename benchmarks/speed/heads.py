"""One head with all of its files written, warm and from a cold start."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import GRPC, Bench, Row, median_seconds, peak_megabytes
from headsmith.orchestrator.api import connect, generate, write_head

# Size, LOD and repeats.
WARM = ((512, 2, 5), (1024, 1, 5), (2048, 0, 9), (4096, 0, 2))
COLD = ((512, 2, 1), (2048, 0, 5), (4096, 0, 1))
HELP = "`--help`"


def warm_work(size: int, lod: int) -> str:
    return f"A warm head, {size}, LOD {lod}, written"


def cold_work(size: int, lod: int) -> str:
    return f"A cold head, {size}, LOD {lod}, written"


def warm_seconds(server: str | None, seed: int, folder: Path, size: int, lod: int, repeats: int) -> float:
    source = connect(server=server)

    def head(number: int) -> None:
        write_head(generate(source, seed=seed + number, size=size, lods=[lod]), folder / str(number))

    return median_seconds(head, repeats)


def rows(bench: Bench) -> Iterator[Row]:
    for size, lod, repeats in bench.sizes(WARM):
        with bench.output() as folder:
            yield bench.python(warm_work(size, lod), warm_seconds, None, bench.seed, folder, size, lod, repeats)
    with bench.server() as server:
        for size, lod, repeats in bench.sizes(WARM):
            with bench.output() as folder:
                seconds = warm_seconds(server.address, bench.seed, folder, size, lod, repeats)
            yield Row(warm_work(size, lod), GRPC, seconds, peak_megabytes([server.process.pid]))
    yield bench.command(HELP, "--help", repeats=5)
    for size, lod, repeats in bench.sizes(COLD):
        yield bench.command(
            cold_work(size, lod), "generate", "--size", size, "--lod", lod, "-o", "OUT", repeats=repeats
        )
