"""Crowds at 1024 and LOD 1, with their planning, thumbnails and sheet."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import GRPC, Bench, Row, elapsed_seconds, peak_megabytes
from headsmith.core.pack import Pack
from headsmith.orchestrator.api import Controls, Options, connect
from headsmith.orchestrator.batch import make_heads
from headsmith.orchestrator.crowd.folder import cast_crowd
from headsmith.orchestrator.crowd.order import Request
from headsmith.orchestrator.sheet import write_sheets

COUNTS = (6, 50)
OPTIONS = Options(size=1024, lods=(1,))


def work(count: int) -> str:
    return f"Each head of a crowd of {count:,}"


def by_command(bench: Bench, count: int, *flags: str) -> Row:
    return bench.command(work(count), "crowd", "-n", count, "--seed", bench.seed, *flags, "-o", "OUT", each_of=count)


def seconds_each(seed: int, count: int, folder: Path) -> float:
    def crowd() -> None:
        source = connect()
        recipes = cast_crowd(folder, Pack.open(), Request(Controls.parse(seed=seed), count), OPTIONS)
        write_sheets(folder, list(make_heads(source, recipes, OPTIONS, folder)))

    return elapsed_seconds(crowd) / count


def rows(bench: Bench) -> Iterator[Row]:
    for count in bench.sizes(COUNTS):
        with bench.output() as folder:
            yield bench.python(work(count), seconds_each, bench.seed, count, folder)
        yield by_command(bench, count)
        with bench.server() as server:
            row = by_command(bench, count, f"--server={server.address}")
            yield row._replace(interface=GRPC, megabytes=peak_megabytes([server.process.pid]))
