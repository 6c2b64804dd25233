"""Times each feature through each interface, in yardsticks from the same run, and prints Markdown tables.

Run it on an idle Linux machine, as `python -m benchmarks.speed`.
"""

import argparse
import os
import shutil
import tempfile
import time
from importlib import import_module
from pathlib import Path

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.targets import target_lines

SECTIONS = ("heads", "recolors", "crowds", "services", "fits", "portraits", "training", "studio", "peers", "scaling")
LONG_SECTIONS = ("scaling",)


def read_arguments() -> argparse.Namespace:
    usual = [name for name in SECTIONS if name not in LONG_SECTIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=usual, help="By default, all but scaling.")
    parser.add_argument("--all", dest="only", action="store_const", const=SECTIONS, help="With scaling.")
    parser.add_argument("--small", action="store_true", help="Only the smallest input of each feature.")
    return parser.parse_args()


def main() -> None:
    arguments = read_arguments()
    load, start = os.getloadavg()[0], time.perf_counter()
    rows: list[Row] = []
    notes = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.small)
        yardstick, cores = bench.yardstick_seconds(), len(os.sched_getaffinity(0))
        print(
            f"One yardstick is {yardstick:.3f} s on {cores} cores, at a load of {load:.1f}. The seed is {bench.seed}."
        )
        print("\n| Work | Interface | Seconds | Yardsticks | Peak MB |\n|" + " --- |" * 5)
        for name in arguments.only:
            section, begun = import_module(f"benchmarks.speed.{name}"), time.perf_counter()
            if hasattr(section, "NEEDS") and not shutil.which(section.NEEDS):
                notes.append(f"{name} not run, since `{section.NEEDS}` is not on PATH")
                continue
            for row in section.rows(bench):
                rows.append(row)
                memory = "" if row.megabytes is None else f"{row.megabytes:.0f}"
                cells = row.work, row.interface, f"{row.seconds:.3g}", f"{row.seconds / yardstick:.3g}", memory
                print(f"| {' | '.join(cells)} |", flush=True)
            notes.append(f"{name} {time.perf_counter() - begun:.0f} s")
    print("", *target_lines(rows, yardstick), sep="\n")
    print(f"\nThe run took {time.perf_counter() - start:.0f} s: {'; '.join(notes)}.")


if __name__ == "__main__":
    main()
