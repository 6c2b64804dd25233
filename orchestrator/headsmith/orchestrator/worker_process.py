"""Processes that each make a crowd's heads one at a time, free of one another's interpreter lock."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import cv2

from headsmith.core.background import work_in_turn
from headsmith.core.heap import tune_heap
from headsmith.orchestrator.api import connect
from headsmith.orchestrator.source import HeadSource


def worker_processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _become_worker)


@cache
def own_source(pack_folder: Path) -> HeadSource:
    """Call it in a worker."""
    return connect(pack_folder)


def _become_worker() -> None:
    # Ctrl-C reaches every process, and the parent alone should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_heap()
    cv2.setNumThreads(1)
    work_in_turn()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot end its workers, which would wait for it for ever."""
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
