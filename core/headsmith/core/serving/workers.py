"""The bound on a server's work: a few calls compute, a few more wait or send, and the rest are refused at once."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

from headsmith.core.errors import OverloadError
from headsmith.core.serving.call import current_call
from headsmith.core.serving.line import Line
from headsmith.core.serving.metrics import Metrics

Result = TypeVar("Result")


class Workers:
    def __init__(self, count: int, queue: int, metrics: Metrics) -> None:
        self.call_limit = count + queue
        self._count, self._admitted = count, 0
        self._line, self._admitting = Line(), threading.Lock()
        self._pool = ThreadPoolExecutor(count, "worker")
        self._metrics = metrics
        metrics.call_limit.set(self.call_limit)

    @contextmanager
    def admit(self, caller: str = "") -> Iterator[None]:
        """Hold a place from a call's first byte to its last, so that slow readers too are bounded in number."""
        self._take_place(caller)
        try:
            with self._metrics.calls_in_flight.track_inprogress():
                yield
        finally:
            with self._admitting:
                self._admitted -= 1

    def run(self, work: Callable[[], Result]) -> Result:
        """Do the current call's work in its turn."""
        return self._result(self._submit(work))

    def stream(self, work: Callable[[], Iterable[Result]]) -> Iterator[Result]:
        """Like `run`, yielding each result as it is ready. A slow reader does not hold up the worker."""
        results: SimpleQueue[tuple[Result] | None] = SimpleQueue()

        def produce() -> None:
            for result in work():
                current_call().check()
                results.put((result,))

        future = self._submit(produce)
        future.add_done_callback(lambda _: results.put(None))
        while ready := results.get():
            yield ready[0]
        self._result(future)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _take_place(self, caller: str) -> None:
        """Places in the queue are kept for those who were refused earlier. A worker is not: they may never return."""
        with self._admitting:
            now = time.monotonic()
            if (
                self._admitted >= self._count
                and self._admitted + self._line.count_ahead(caller, now) >= self.call_limit
            ):
                self._line.join(caller, now)
                raise OverloadError(f"the server is full: it takes {self.call_limit} calls at once")
            self._line.leave(caller)
            self._admitted += 1

    def _submit(self, work: Callable[[], Result]) -> Future[Result]:
        def start() -> Result:
            self._metrics.queue_depth.dec()
            current_call().check()
            return work()

        self._metrics.queue_depth.inc()
        future = self._pool.submit(copy_context().run, start)
        future.add_done_callback(lambda done: self._metrics.queue_depth.dec(done.cancelled()))
        current_call().on_end(future.cancel)
        return future

    @staticmethod
    def _result(future: Future[Result]) -> Result:
        try:
            return future.result()
        finally:
            current_call().check()
