"""Work that runs beside its caller, unless every core already has a head of its own."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_IN_TURN = ContextVar("in_turn", default=False)


class _InTurn(Executor):
    def submit(
        self, work: Callable[Arguments, Result], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Future[Result]:
        result: Future[Result] = Future()
        result.set_result(work(*arguments, **keywords))
        return result


def threads(count: int) -> Executor:
    return _InTurn() if _IN_TURN.get() else ThreadPoolExecutor(count)


def start(
    work: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Future[Result]:
    """Call `work` on a thread of its own. It sees the caller's context, and so the deadline of a call being served."""
    pool = threads(1)
    result = pool.submit(copy_context().run, partial(work, *arguments, **keywords))
    pool.shutdown(wait=False)
    return result


def work_in_turn() -> None:
    """From now on, the calling thread starts no others. Where no core is idle, they only fight for the lock."""
    _IN_TURN.set(True)
