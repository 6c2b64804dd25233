"""The project's targets, worked out from the rows of one run."""

from collections.abc import Iterator, Sequence
from math import isnan, nan

from benchmarks.speed import crowds, heads, peers, recolors, scaling, services
from benchmarks.speed.bench import COMMAND, PYTHON, Row

MISSING = Row("", "", nan, nan)


def target_lines(rows: Sequence[Row], yardstick: float) -> Iterator[str]:
    """A Markdown table. Every figure is to be at most its target."""

    def row(work: str, interface: str = COMMAND) -> Row:
        return next((each for each in rows if each[:2] == (work, interface)), MISSING)

    def yardsticks(work: str, interface: str = COMMAND) -> float:
        return row(work, interface).seconds / yardstick

    few, many = scaling.COUNTS
    smaller, larger, crowd = row(crowds.work(few)), row(crowds.work(many)), crowds.work(crowds.COUNTS[-1])
    longest = crowd if smaller is MISSING else smaller.work
    anny = yardsticks(peers.VERTICES, PYTHON) / yardsticks(peers.VERTICES, peers.ANNY)
    served = yardsticks(crowd, services.SERVICES) / yardsticks(crowd)
    growth = many * larger.seconds / (few * smaller.seconds)
    targets = (
        ("A warm head at 2048, LOD 0, in yardsticks", 1, yardsticks(heads.warm_work(2048, 0), PYTHON)),
        (f"{longest} at 1024, LOD 1, in yardsticks", 0.4, yardsticks(longest)),
        ("A recolour at 1024, in memory, in yardsticks", 0.1, yardsticks(recolors.work(1024), PYTHON)),
        ("`headsmith generate` from a cold start, in yardsticks", 3, yardsticks(heads.cold_work(2048, 0))),
        ("`headsmith --help`, in yardsticks", 0.4, yardsticks(heads.HELP)),
        ("The time for an identity's vertices, over `anny`'s for as many", 0.5, anny),
        ("The time for a crowd through four services and Triton, over in-process", 2, served),
        (f"The time for a crowd of {many:,}, over one of {few}", 11, growth),
        (f"Peak memory for a crowd of {many:,}, over one of {few}", 1.2, larger.megabytes / smaller.megabytes),
        ("Peak memory for a 4096 head, in GB", 1.5, row(heads.cold_work(4096, 0)).megabytes / 1000),
    )
    yield "| Measure | At most | Measured | Met |\n|" + " --- |" * 4
    for measure, most, figure in targets:
        outcome = "not run |" if isnan(figure) else f"{figure:.3g} | {'yes' if figure <= most else 'no'}"
        yield f"| {measure} | {most} | {outcome} |"
