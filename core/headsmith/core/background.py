"""Work that runs beside its caller."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def start(
    work: Callable[Arguments, Result], *arguments: Arguments.args, **keywords: Arguments.kwargs
) -> Future[Result]:
    """Call `work` on a thread of its own. It sees the caller's context, and so the deadline of a call being served."""
    pool = ThreadPoolExecutor(1)
    result = pool.submit(copy_context().run, partial(work, *arguments, **keywords))
    pool.shutdown(wait=False)
    return result
