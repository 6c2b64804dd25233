"""How evenly a full server shares its places: many clients ask a real server, whose heads are a pause and no work.

Run as `python -m benchmarks.serving_fairness`.
"""

import time
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import click
import numpy as np

from benchmarks.cluster import machine
from headsmith.core.controls import Controls
from headsmith.core.options import Options
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import resolve
from headsmith.core.serving.server import ServerSettings
from headsmith.orchestrator.client import RemoteSource
from headsmith.orchestrator.server import HeadServer
from headsmith.orchestrator.source import Head


@dataclass(frozen=True)
class PausingSource:
    seconds: float

    def generate(self, recipe: Recipe, options: Options) -> Head:
        time.sleep(self.seconds)
        return Head(recipe, {"head.glb": b"glTF"})

    def stream(self, recipe: Recipe, options: Options) -> Generator[Head]:
        yield self.generate(recipe, options)


@click.command(help=__doc__)
@click.option("--clients", default=32, show_default=True)
@click.option("--heads", default=1000, show_default=True)
@click.option("--seconds", default=0.5, show_default=True, help="The time that a worker takes over a head.")
def main(clients: int, heads: int, seconds: float) -> None:
    pack, settings = Pack.open(None), ServerSettings(drain_seconds=0)
    recipe = resolve(Controls(seed=0), pack.manifest)
    server = HeadServer(PausingSource(seconds), pack, settings).start()  # type: ignore[arg-type]  # It cannot recolour.
    source = RemoteSource(server.address)

    def ask(_: int) -> float:
        asked = time.monotonic()
        source.generate(recipe, Options())
        return time.monotonic() - asked

    start = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        waits = list(pool.map(ask, range(heads)))
    rate = heads / (time.monotonic() - start)
    server.stop()
    print(f"{heads} heads for {clients} clients, {settings.workers} workers, a queue of {settings.queue}; {machine()}")
    print(f"{rate:.2f} heads a second of a possible {settings.workers / seconds:.2f}")
    print("p50 {:.1f} s, p99 {:.1f} s, longest {:.1f} s".format(*np.percentile(waits, [50, 99, 100])))


if __name__ == "__main__":
    main()
