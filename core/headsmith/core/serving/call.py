"""The call that this thread is serving, so that its id, deadline and cancellation reach every call made for it."""

import math
import re
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from headsmith.core.serving.status import CancelledError, DeadlineError

if TYPE_CHECKING:
    from headsmith.core.serving.metrics import Metrics

REQUEST_ID_KEY = "x-request-id"
REQUEST_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
MAX_CALL_SECONDS = 600.0


class Call:
    def __init__(self, request_id: str = "", seconds: float = math.inf, metrics: "Metrics | None" = None) -> None:
        self.is_named = REQUEST_ID.fullmatch(request_id) is not None
        """Whether the caller chose the id."""
        self.request_id = request_id if self.is_named else secrets.token_hex(8)
        self._deadline = time.monotonic() + seconds
        self._metrics = metrics
        self._ended: Future[None] = Future()

    @property
    def seconds_left(self) -> float:
        """The timeout to give a call that is made for this one."""
        return min(self._deadline - time.monotonic(), MAX_CALL_SECONDS)

    def end(self) -> None:
        with suppress(InvalidStateError):
            self._ended.set_result(None)

    def on_end(self, cancel: Callable[[], object]) -> None:
        """Have `cancel` called when this call ends, or now if it has."""
        # A future keeps its callbacks, and `cancel` keeps a result alive, so let go of it once it has run.
        held = [cancel]
        self._ended.add_done_callback(lambda _: held.pop()())

    def check(self) -> None:
        """Raise if nobody is waiting for the result any more."""
        if self.seconds_left <= 0:
            raise DeadlineError("the deadline passed")
        if self._ended.done():
            raise CancelledError("the call was cancelled")

    def sleep(self, seconds: float) -> None:
        wait([self._ended], min(seconds, self.seconds_left))
        self.check()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage, unless the call has ended, in which case the stage does not start."""
        self.check()
        start = time.monotonic()
        yield
        if self._metrics:
            self._metrics.stage_seconds(name).observe(time.monotonic() - start)

    def count_retry(self, target: str) -> None:
        if self._metrics:
            self._metrics.retries(target).inc()


SERVED_CALL: ContextVar[Call] = ContextVar("served_call")


def current_call() -> Call:
    """The call being served or, outside a server, a new one with no deadline."""
    return SERVED_CALL.get(None) or Call()
