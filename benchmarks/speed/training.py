"""From scans to a data set, from that to a pack, and the paper's metrics. None of these is served over gRPC."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import Bench, Row, elapsed_seconds
from benchmarks.speed.fits import write_scan
from headsmith.core.controls import Controls
from headsmith.core.pack import Pack
from headsmith.training.dataset.labels import labelled_scans
from headsmith.training.dataset.scans import SILENT, build_scan_dataset
from headsmith.training.dataset.store import Dataset, staged_dataset
from headsmith.training.evaluation import Evaluator
from headsmith.training.skin.presets import PRESETS

# Scans, the size of their maps, and the factor on the steps of the preset `tiny`.
DATASETS = ((3, 256, 0.25), (4, 1024, 1.0))
SAMPLES = (100, 1000)
HELD_OUT = 10


def dataset_seconds(scans: Path, output: Path, size: int) -> float:
    def build() -> None:
        labelled = labelled_scans(scans, None, SILENT.notice)
        with staged_dataset(output) as folder:
            build_scan_dataset(labelled, folder, Pack.open(), resolution=size, topology="pack")

    return elapsed_seconds(build)


def train_seconds(dataset: Path, output: Path, factor: float) -> float:
    from headsmith.training.whole_pack import train_pack  # PyTorch must not count toward the other rows' memory.

    preset, run = PRESETS["tiny"].with_steps(factor), output.with_suffix(".run")
    return elapsed_seconds(lambda: train_pack(Dataset.open(dataset), output, run, preset, name="timed"))


def evaluate_seconds(seed: int, count: int) -> float:
    def evaluate() -> None:
        evaluator = Evaluator(Pack.open(), SILENT)
        generated = evaluator.sampled(count, seed, "plain", Controls())
        evaluator.compare(generated, evaluator.sampled(HELD_OUT, seed, "held out", Controls()), "head")

    return elapsed_seconds(evaluate)


def rows(bench: Bench) -> Iterator[Row]:
    for count, size, factor in bench.sizes(DATASETS):
        with bench.output() as scans, bench.output() as dataset, bench.output() as pack:
            for number in range(count):
                write_scan(bench, scans / f"scan_{number}.glb", number, 1, max(size, 512))
            work = f"`dataset`, {count} scans at {size}"
            yield bench.python(work, dataset_seconds, scans, dataset, size)
            yield bench.command(work, "dataset", scans, "--topology", "pack", "--size", size, "-o", "OUT")
            work = f"`train --preset tiny --steps {factor:g}` on those"
            yield bench.python(work, train_seconds, dataset, pack, factor)
            yield bench.command(work, "train", dataset, "--preset", "tiny", "--steps", factor, "-o", "OUT")
    for count in bench.sizes(SAMPLES):
        work = f"`evaluate`, {count:,} samples"
        yield bench.python(work, evaluate_seconds, bench.seed, count)
        yield bench.command(work, "evaluate", "-n", count, "--held-out", HELD_OUT, "--seed", bench.seed)
