"""A grid of other heads to choose from, which differ in whatever is not locked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

from nicegui import ui

from headsmith.core.options import Options
from headsmith.core.recipe import Recipe
from headsmith.core.resolve import fresh_seed
from headsmith.studio.draft import Draft, Lock
from headsmith.studio.lane import Lane
from headsmith.studio.session import Session
from headsmith.studio.widgets import heading, icon_button, mark

TILES = 8
THUMBNAIL = Options(size=512, lods=(1,), shapes="none")
LOCK_HINTS = {
    "cohort": "Keep age, gender and ancestry",
    "shape": "Keep the face, and try other skins",
    "skin": "Keep the skin, and try other faces",
}


@dataclass
class Tile:
    button: ui.element
    canvas: ui.element
    seed: int
    drawn: Recipe | None = None


class Variations:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._locks: frozenset[Lock] = frozenset()
        with ui.element().classes("line"):
            heading("Variations")
            icon_button("refresh", "Other variations", self._shuffle)
        with ui.element().classes("wrap"):
            self._chips = {lock: self._chip(lock) for lock in get_args(Lock)}
        with ui.element().classes("tiles"):
            self._tiles = [self._tile(number) for number in range(TILES)]
        self._update()
        session.on_edit.append(self._update)
        session.on_idle.append(self._draw)

    def roll(self) -> None:
        """Draw again whatever is not locked."""
        self._session.change(self._rolled(fresh_seed()))

    def _rolled(self, seed: int) -> Callable[[Draft], Draft]:
        return lambda draft: draft.rolled(self._locks, seed)

    def _recipe(self, tile: Tile) -> Recipe:
        return self._rolled(tile.seed)(self._session.draft).recipe(self._session.manifest)

    def _chip(self, lock: Lock) -> ui.chip:
        chip = (
            ui.chip(lock.title(), on_click=partial(self._toggle, lock)).props("dense outline").tooltip(LOCK_HINTS[lock])
        )
        chip.props["data-lock"] = lock
        return chip

    def _tile(self, number: int) -> Tile:
        with ui.element("button").props(f'aria-label="Variation {number + 1}"') as button:
            tile = Tile(button, ui.element("canvas"), fresh_seed())
        button.on("click", lambda: self._session.change(self._rolled(tile.seed)))
        return tile

    def _toggle(self, lock: Lock) -> None:
        """Shape and skin each need the cohort held, and with both held nothing would be left to vary."""
        if lock in self._locks:
            self._locks = frozenset() if lock == "cohort" else self._locks - {lock}
        else:
            self._locks = frozenset({lock, "cohort"})
        self._shuffle()

    def _shuffle(self) -> None:
        for tile in self._tiles:
            tile.seed = fresh_seed()
        self._update()
        self._session.wake()

    def _update(self) -> None:
        for lock, chip in self._chips.items():
            held = lock in self._locks
            chip.props.update(icon="lock" if held else "lock_open", color="primary" if held else "grey-6")
        for tile in self._tiles:
            recipe = self._recipe(tile)
            mark(tile.button, "stale", recipe != tile.drawn)
            mark(tile.button, "chosen", recipe == self._session.recipe)

    async def _draw(self, lane: Lane) -> None:
        for tile in self._tiles:
            if (recipe := self._recipe(tile)) != tile.drawn:
                head = await lane.generate(recipe, THUMBNAIL)
                tile.drawn = None
                await self._session.viewer.photograph(head, tile.canvas)
                tile.drawn = recipe
                mark(tile.button, "stale", False)
