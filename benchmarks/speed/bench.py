"""What sections share: new inputs, and ways to time a command, a Python call and a server, with their peak memory."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from headsmith.core.file_names import MAP_FILES
from headsmith.core.pack import Pack
from headsmith.core.resolve import fresh_seed
from headsmith.orchestrator.api import generate
from headsmith.orchestrator.pipeline import Pipeline
from headsmith.orchestrator.processes import ServerProcess, running

Size = TypeVar("Size")

PYTHON, COMMAND, GRPC = "Python", "command", "gRPC"
HEADSMITH = Path(sys.executable).with_name("headsmith")
KIB_PER_MB = 1e6 / 1024
MEASURED = Path(__file__).with_name("measured.py")


class Row(NamedTuple):
    work: str
    interface: str
    seconds: float
    megabytes: float | None = None


def elapsed_seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def median_seconds(work: Callable[[int], object], repeats: int) -> float:
    """After one run to warm up. Each run gets another number, to add to its seed."""
    return statistics.median([elapsed_seconds(work, number) for number in range(repeats + 1)][1:])


def peak_megabytes(processes: Iterable[int | str] = ("self",)) -> float:
    """The sum of the most memory that each of these processes has held."""
    statuses = (Path(f"/proc/{process}/status").read_text() for process in processes)
    return sum(int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) for status in statuses) / KIB_PER_MB


def _with_peak(timed: Callable[..., float], *arguments: object) -> tuple[float, float]:
    return timed(*arguments), peak_megabytes()


class Bench:
    """One run. Its seed is new, so that no input is one that was tuned on."""

    def __init__(self, folder: Path, small: bool) -> None:
        self.folder, self.seed, self.pack = folder, fresh_seed(), Pack.open()
        self._small = small

    @cached_property
    def pipeline(self) -> Pipeline:
        """For making inputs."""
        return Pipeline.embedded(self.pack)

    def sizes(self, sizes: Sequence[Size]) -> Sequence[Size]:
        """Those to measure, of sizes that are given smallest first."""
        return sizes[:1] if self._small else sizes

    def yardstick_seconds(self) -> float:
        """OpenCV, as it comes, encoding a 2048 head's four maps as RGB PNGs."""
        files = generate(self.pipeline, seed=self.seed).files
        images = [cv2.imdecode(np.frombuffer(files[name], np.uint8), cv2.IMREAD_COLOR) for name in MAP_FILES]
        return median_seconds(lambda _: [cv2.imencode(".png", image) for image in images], 5)

    @contextmanager
    def output(self) -> Iterator[Path]:
        """A path that does not exist yet, and that is removed afterwards."""
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            yield Path(scratch) / "out"

    def command(self, work: str, *words: object, repeats: int = 1, each_of: int = 1) -> Row:
        """`headsmith WORDS`, start-up included. The word `OUT` stands for a new output."""
        runs = []
        for _ in range(repeats):
            with self.output() as output:
                line = [str(output if word == "OUT" else word) for word in words]
                runs.append(subprocess.check_output([sys.executable, MEASURED, HEADSMITH, *line]).split())
        seconds, kibibytes = (statistics.median(map(float, column)) for column in zip(*runs, strict=True))
        return Row(work, COMMAND, seconds / each_of, kibibytes / KIB_PER_MB)

    def python(self, work: str, timed: Callable[..., float], *arguments: object) -> Row:
        """Call `timed`, a function of a module that gives its own seconds, in a new process whose memory is its own."""
        # What it prints goes to stderr, away from the tables.
        with ProcessPoolExecutor(1, get_context("spawn"), os.dup2, (2, 1)) as pool:
            return Row(work, PYTHON, *pool.submit(_with_peak, timed, *arguments).result())

    @contextmanager
    def server(self, service: str = "all") -> Iterator[ServerProcess]:
        """`headsmith serve` on loopback."""
        with (self.folder / "servers.log").open("ab") as log:
            server = ServerProcess.headsmith(service, self.pack, log=log)
            with running(server):
                yield server
