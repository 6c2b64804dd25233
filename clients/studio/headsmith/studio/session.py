"""One browser tab's head: its edits, and the work that keeps the picture up with them."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from nicegui import ui

from headsmith.core.controls import Controls
from headsmith.core.errors import HeadsmithError, UnavailableError
from headsmith.core.manifest import Manifest
from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import fresh_seed
from headsmith.orchestrator.source import Head, HeadSource
from headsmith.studio.draft import Draft, History, Key
from headsmith.studio.lane import Lane
from headsmith.studio.viewer import Viewer

DRAGGING = Options(size=512, lods=(1,), shapes="none")
QUICK = Options(size=1024, lods=(1,))
FULL = Options(size=2048, lods=(0,))
IDLE_SECONDS = 1.0
RETRY_SECONDS = 2.0
SETTLE_SECONDS = 3.0
NOTICE_MILLISECONDS = 10_000
STORAGE_KEY = "headsmith-draft"
BROWSER_SECONDS = 60.0
# The fields of a recipe that make no difference to each stage's preview.
SHAPE_FIELDS = {"features", "identity", "shape_seed"}
UNSEEN_FIELDS = {"geometry": {"colors", "details", "tattoo"}, "rendermap": SHAPE_FIELDS, "color": SHAPE_FIELDS}
NEXT_STEP = {"geometry": "Painting the skin…", "rendermap": "Colouring…", "color": "Rigging…"}


class Session:
    def __init__(self, source: HeadSource, manifest: Manifest, viewer: Viewer) -> None:
        self.source, self.manifest, self.viewer = source, manifest, viewer
        self.history = History(Draft(pack=manifest.digest, controls=Controls(seed=fresh_seed())))
        self.recipe = self.draft.recipe(manifest)
        self.on_edit: list[Callable[[], object]] = []
        self.on_idle: list[Callable[[Lane], Awaitable[None]]] = []
        self._client = ui.context.client
        # Refinements have a lane of their own, so that an edit never waits for one to stop.
        self._urgent, self._idle = Lane(source), Lane(source)
        self._edit = 0
        self._worn: dict[str, dict[str, Any]] = {}
        self._refined = self._plain = False
        self._client.on_delete(self._cancel)

    @property
    def draft(self) -> Draft:
        return self.history.present

    async def begin(self, draft: Draft | None) -> None:
        """Start from a draft, or else from the one that this tab or this browser last had."""
        script = f'sessionStorage.getItem("{STORAGE_KEY}") ?? (%s ? null : localStorage.getItem("{STORAGE_KEY}"))'
        stored = await self._client.run_javascript(script % json.dumps(bool(draft)), timeout=BROWSER_SECONDS)
        # What was stored with another pack is passed over.
        with suppress(HeadsmithError):
            if stored:
                resumed = Draft.from_json(stored)
                resumed.recipe(self.manifest)
                draft = resumed
        self._plain = await self.viewer.canvas.run_method("isPlain", timeout=BROWSER_SECONDS)
        self.history = History(draft or self.draft)
        self._refresh()

    def change(self, edit: Callable[[Draft], Draft]) -> None:
        """Make one step that can be undone. A refused one changes nothing."""
        with self.telling():
            draft = edit(self.draft)
            draft.recipe(self.manifest)
            self.history.record(draft)
        self._refresh()

    def set(self, key: Key, value: Any) -> None:
        self.change(lambda draft: draft.set(key, value))

    def drag(self, key: Key, value: Any) -> None:
        """Show the shape alone, while a slider is still held. One that then rests counts as released."""
        recipe = self.draft.set(key, value).recipe(self.manifest)
        if recipe != self.recipe:
            self._start(partial(self._sculpt, recipe, partial(self.set, key, value)))

    def undo(self) -> None:
        self.history.undo()
        self._refresh()

    def redo(self) -> None:
        self.history.redo()
        self._refresh()

    def wake(self, after_seconds: float = 0) -> None:
        """Do the work that waits for a pause, from its start."""
        self._idle.start(self._persist(partial(self._refine, after_seconds)))

    @contextmanager
    def telling(self) -> Iterator[None]:
        """Turns an error into a passing message."""
        try:
            yield
        except HeadsmithError as error:
            with self._client:
                ui.notify(str(error), type="negative", multi_line=True, close_button=True, timeout=NOTICE_MILLISECONDS)

    def _refresh(self) -> None:
        self.recipe, self._refined = self.draft.recipe(self.manifest), False
        text = json.dumps(self.draft.model_dump_json())
        self._client.run_javascript(
            f'for (const each of [sessionStorage, localStorage]) each["{STORAGE_KEY}"] = {text}'
        )
        for update in self.on_edit:
            update()
        self._start(self._build)

    def _start(self, job: Callable[[], Awaitable[None]]) -> None:
        self._edit += 1
        self._idle.cancel()
        self._urgent.start(self._persist(job))

    def _cancel(self) -> None:
        self._urgent.cancel()
        self._idle.cancel()

    async def _persist(self, job: Callable[[], Awaitable[None]]) -> None:
        """Run a job, again and again while the server is away."""
        while True:
            try:
                await job()
            except UnavailableError as error:
                self.viewer.report(f"Lost the server: {error}. Your settings are kept, and the studio keeps trying.")
                await asyncio.sleep(RETRY_SECONDS)
                continue
            except HeadsmithError as error:
                self.viewer.report(str(error))
            except Exception:
                logging.getLogger(__name__).exception("a head failed")
                self.viewer.report("This head could not be made. The studio's terminal says why.")
            else:
                self.viewer.report("")
            self.viewer.status.text = ""
            return

    async def _sculpt(self, recipe: Recipe, settle: Callable[[], None]) -> None:
        self._worn.clear()
        async with self._urgent.stream(recipe, DRAGGING) as results:
            self.viewer.show(self._edit, await anext(results))
        # The last word from a slider may be a drag and not its release, which must not leave the head unfinished.
        await asyncio.sleep(SETTLE_SECONDS)
        settle()

    async def _build(self) -> None:
        """Previews are coarse, so each goes on the head only where the edit has changed what it shows."""
        self.viewer.status.text = "Sculpting…"
        wanted = {stage: self.recipe.model_dump(exclude=fields) for stage, fields in UNSEEN_FIELDS.items()}
        self._worn = {stage: fields for stage, fields in self._worn.items() if fields == wanted[stage]}
        async with self._urgent.stream(self.recipe, QUICK) as results:
            async for result in results:
                if isinstance(result, Head):
                    self.viewer.show(self._edit, result)
                else:
                    self.viewer.show(self._edit, result, on_head=result.stage not in self._worn)
                    self.viewer.status.text = NEXT_STEP[result.stage]
        self._worn = wanted
        self.wake(IDLE_SECONDS)

    async def _refine(self, after_seconds: float) -> None:
        await self._urgent.finish()
        await asyncio.sleep(after_seconds)
        if not (self._refined or self._plain):
            self.viewer.status.text = "Adding fine detail…"
            self.viewer.show(self._edit, await self._idle.generate(self.recipe, FULL), stage="full")
            self._refined, self.viewer.status.text = True, ""
        for work in self.on_idle:
            await work(self._idle)
