"""Recolouring: an albedo in memory, and a head's folder by the command."""

from collections.abc import Iterator

from benchmarks.speed.bench import GRPC, Bench, Row, median_seconds, peak_megabytes
from headsmith.core.stages import Recoloring
from headsmith.orchestrator.api import Controls, connect, generate, resolve, write_head

REPEATS = {1024: 9, 4096: 2}
COLORS = {"skin": "#5f8a52", "lips": "#40503a"}


def work(size: int) -> str:
    return f"A recolour, {size}, in memory"


def recolor_seconds(server: str | None, job: Recoloring) -> float:
    source = connect(server=server)
    return median_seconds(lambda _: source.recolor(job), REPEATS[len(job.albedo)])


def rows(bench: Bench) -> Iterator[Row]:
    pipeline = bench.pipeline
    recipe = resolve(Controls.parse(seed=bench.seed), pipeline.manifest)
    with bench.server() as server:
        for size in bench.sizes(list(REPEATS)):
            maps = pipeline.rendermap.render(recipe, pipeline.early_shape_map(recipe), size)
            job = Recoloring(recipe.pack, maps.albedo, maps.regions, COLORS)
            yield bench.python(work(size), recolor_seconds, None, job)
            yield Row(work(size), GRPC, recolor_seconds(server.address, job), peak_megabytes([server.process.pid]))
            with bench.output() as head:
                write_head(generate(pipeline, recipe=recipe, size=size), head)
                flags = [f"--{region}={color}" for region, color in COLORS.items()]
                yield bench.command(f"A recolour of a head's folder, {size}", "recolor", head, *flags, "-o", "OUT")
