"""Work on heads off the event loop, where a newer request cancels the one before it."""

import asyncio
from collections.abc import AsyncGenerator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from typing import Any

from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.orchestrator.source import Head, HeadSource, Preview


class Lane:
    """One job at a time, on one thread. A cancelled job stops after the stage that is running, or never starts."""

    def __init__(self, source: HeadSource) -> None:
        self._source = source
        self._thread = ThreadPoolExecutor(1, "studio")
        self._job: asyncio.Task[None] | None = None

    def start(self, job: Coroutine[Any, Any, None]) -> None:
        self.cancel()
        self._job = asyncio.create_task(job)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    async def finish(self) -> None:
        """Wait for the job in hand, however it ends."""
        if self._job:
            await asyncio.wait([self._job])

    def stream(self, recipe: Recipe, options: Options) -> aclosing[AsyncGenerator[Preview | Head]]:
        """`HeadSource.stream`, for use in `async with`."""

        async def results() -> AsyncGenerator[Preview | Head]:
            stream = self._source.stream(recipe, options)
            try:
                while result := await asyncio.wrap_future(self._thread.submit(next, stream, None)):
                    yield result
            finally:
                # A generator cannot be closed while it runs, so this waits its turn on the same thread.
                self._thread.submit(stream.close)

        return aclosing(results())

    async def generate(self, recipe: Recipe, options: Options) -> Head:
        """By way of the stream, so that it can be cancelled between stages."""
        async with self.stream(recipe, options) as results:
            (head,) = [result async for result in results if isinstance(result, Head)]
        return head
