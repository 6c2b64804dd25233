"""Runs a command, and prints its seconds and its peak memory in KiB, with that of its worker processes.

The peak that a child reports starts from its parent's, so this small process stands between it and the benchmark.
"""

import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

WATCH_SECONDS = 0.5


def main() -> None:
    totals = [0]

    def watch() -> None:
        while True:
            time.sleep(WATCH_SECONDS)
            with suppress(psutil.Error):
                totals.append(sum(each.memory_info().rss for each in psutil.Process().children(recursive=True)) >> 10)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
    print(time.perf_counter() - start, max(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, *totals))


if __name__ == "__main__":
    main()
