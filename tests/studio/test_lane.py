import asyncio
import threading

from headsmith.studio.lane import Lane
from headsmith.studio.shelf import Shelf


class GatedSource:
    """Records its stages, the first of which waits to be let go."""

    def __init__(self):
        self.log, self.started, self.gate = [], threading.Event(), threading.Event()

    def stream(self, recipe, options):
        try:
            for stage in ("geometry", "rendermap"):
                self.started.set()
                self.gate.wait()
                self.log.append((recipe, stage))
                yield stage
        finally:
            self.log.append((recipe, "closed"))


def test_stale_work_stops_after_its_stage_or_never_starts():
    source, shown = GatedSource(), []

    async def drag():
        lane, done = Lane(source), asyncio.Event()

        async def show(recipe):
            async with lane.stream(recipe, None) as results:
                shown.extend([(recipe, result) async for result in results])
            done.set()

        for recipe in range(6):
            lane.start(show(recipe))
            await asyncio.to_thread(source.started.wait)
        await asyncio.sleep(0.01)
        source.gate.set()
        await done.wait()

    asyncio.run(drag())
    assert shown == [(5, "geometry"), (5, "rendermap")]
    assert source.log == [(0, "geometry"), (0, "closed"), *shown, (5, "closed")]


def test_the_shelf_keeps_the_newest_files_within_its_capacity():
    shelf = Shelf(capacity_bytes=10)
    addresses = [shelf.put("a.png", bytes([number] * 4)) for number in range(3)]
    responses = [asyncio.run(shelf.get(*address.split("/")[2:])) for address in addresses]
    assert [response.status_code for response in responses] == [404, 200, 200]
    assert (responses[2].body, responses[2].media_type) == (bytes([2] * 4), "image/png")
