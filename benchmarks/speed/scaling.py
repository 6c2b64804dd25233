"""A crowd of 2,000 against one of 200. The larger takes about 25 GB in the temporary folder."""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.crowds import by_command

COUNTS = (200, 2000)


def rows(bench: Bench) -> Iterator[Row]:
    for count in bench.sizes(COUNTS):
        yield by_command(bench, count)
