"""Portraits, and a recipe from a picture."""

from collections.abc import Iterator

from benchmarks.speed.bench import GRPC, Bench, Row, median_seconds, peak_megabytes
from headsmith.core.recipe import Recipe
from headsmith.orchestrator.api import Controls, resolve
from headsmith.portrait.api import connect
from headsmith.portrait.sitting import Sitting

REPEATS = {128: 3, 512: 1}


def portrait_seconds(server: str | None, subject: Recipe | bytes, size: int) -> float:
    stage, sitting = connect(server=server), Sitting(expression={"smile": 1}, size=size)
    return median_seconds(lambda _: list(stage.portray(subject, sitting)), REPEATS[size])


def fit_seconds(server: str | None, picture: bytes) -> float:
    stage = connect(server=server)
    return median_seconds(lambda _: stage.fit(picture, Controls()), 3)


def rows(bench: Bench) -> Iterator[Row]:
    recipe = resolve(Controls.parse(seed=bench.seed), bench.pack.manifest)
    with bench.server("portrait") as server, bench.output() as output:

        def remote(work: str, seconds: float) -> Row:
            return Row(work, GRPC, seconds, peak_megabytes([server.process.pid]))

        for size in bench.sizes(list(REPEATS)):
            work, path = f"A portrait, {size}", output.with_name(f"{size}.png")
            yield bench.python(work, portrait_seconds, None, recipe, size)
            yield remote(work, portrait_seconds(server.address, recipe, size))
            yield bench.command(work, "portrait", f"--seed={bench.seed}", f"--size={size}", "-o", path)
            work, picture = f"A recipe from a picture, {size}", path.read_bytes()
            yield bench.python(work, fit_seconds, None, picture)
            yield remote(work, fit_seconds(server.address, picture))
            yield bench.command(f"A head at 512 from a picture, {size}", "fit", path, "--size=512", "-o", "OUT")
        yield bench.command(
            "A picture re-posed, 256", "portrait", "--picture", path, "--yaw=-20", "-o", output.with_suffix(".png")
        )
