"""The studio in headless Chromium, from a slider's release. `benchmarks.studio_latency` covers more sliders."""

import statistics
from collections.abc import Iterator

import psutil

from benchmarks.speed.bench import Bench, Row, peak_megabytes
from benchmarks.studio_latency import latencies, recording_tab

NEEDS = "chromium"
REPEATS = 3


def rows(bench: Bench) -> Iterator[Row]:
    with recording_tab(bench.seed) as tab:
        times = latencies(tab, "Age", "idle", bench.sizes((1, REPEATS))[-1])
        servers = [child.pid for child in psutil.Process().children() if "studio" in child.cmdline()]
        for picture, seconds in zip(("the first picture", "the finished head"), times, strict=True):
            yield Row(
                f"From the age slider to {picture}", "studio", statistics.median(seconds), peak_megabytes(servers)
            )
