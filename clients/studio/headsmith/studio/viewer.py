"""The middle of the page: the head, the tools to look at it with, and its maps."""

from contextlib import suppress
from functools import partial

from nicegui import ui

from headsmith.core.file_names import GLB_FILE
from headsmith.export.preview import GEOMETRY_FILE
from headsmith.orchestrator.source import Head, Preview
from headsmith.studio.shelf import Shelf

VIEWS = ("Front", "Quarter", "Side", "Eyes", "Mouth")
MAPS = ("albedo", "normal", "gloss", "specular")
PHOTOGRAPH_SECONDS = 30.0
# The previews that go straight onto three.js's material.
SLOTS = {"albedo": "map", "normal": "normalMap"}


class HeadCanvas(ui.element, component="viewer.js"):
    """Its methods are in `viewer.js`."""


class Viewer:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._map_addresses: dict[str, str] = {}
        self._open_map: str | None = None
        with ui.element().classes("stage"):
            self.canvas = HeadCanvas()
            self._flat = ui.element("img").classes("flat-map").on("click", partial(self._open, None))
            self._flat.visible = False
            self._tools()
            with ui.element().classes("maps"):
                self._thumbnails = {name: self._thumbnail(name) for name in MAPS}
            self.status = ui.label().classes("status")
            self._problem = ui.label().classes("problem").props("role=alert")

    def show(self, edit: int, result: Preview | Head, *, on_head: bool = True, stage: str = "quick") -> None:
        """Show a stage's result among the maps, and on the head unless that already wears something as good."""
        files = result.files
        maps = {name: self._shelf.put(f"{name}.png", files[f"{name}.png"]) for name in MAPS if f"{name}.png" in files}
        if isinstance(result, Head):
            self.canvas.run_method("showMesh", edit, stage, self._shelf.put(GLB_FILE, files[GLB_FILE]))
        elif on_head and result.stage == "geometry":
            self.canvas.run_method("showMesh", edit, result.stage, self._shelf.put(GLB_FILE, files[GEOMETRY_FILE]))
        elif on_head:
            slots = {slot: maps[name] for name, slot in SLOTS.items() if name in maps}
            self.canvas.run_method("showMaps", edit, result.stage, slots)
        self._map_addresses |= maps
        for name, address in maps.items():
            self._thumbnails[name].props["src"] = address
        self._open(self._open_map)

    async def photograph(self, head: Head, onto: ui.element) -> None:
        """Draw another head on a small canvas. Waiting for it keeps a slow browser from falling behind."""
        address = self._shelf.put(GLB_FILE, head.files[GLB_FILE])
        with suppress(TimeoutError):
            await self.canvas.run_method("photograph", address, onto.id, timeout=PHOTOGRAPH_SECONDS)

    def report(self, problem: str) -> None:
        """Show a message over the head until an empty one clears it."""
        self._problem.text = problem

    def _tools(self) -> None:
        with ui.element().classes("tools"):
            for view in VIEWS:
                ui.button(view, color=None, on_click=partial(self._look, view)).props("flat dense no-caps")
            ui.separator().props("vertical")
            ui.switch("Clay", on_change=lambda event: self.canvas.run_method("showClay", event.value)).props("dense")
            ui.separator().props("vertical")
            ui.icon("light_mode")
            light = ui.slider(min=-180, max=180, value=0).props("dense aria-label=Light").tooltip("Turn the light")
            light.on_value_change(lambda event: self.canvas.run_method("turnLight", event.value))

    def _look(self, view: str) -> None:
        self._open(None)
        self.canvas.run_method("look", view)

    def _thumbnail(self, name: str) -> ui.element:
        with ui.element("button").on("click", lambda: self._open(None if self._open_map == name else name)):
            image = ui.element("img").props('alt=""')
            ui.label(name.title())
        return image

    def _open(self, name: str | None) -> None:
        self._open_map = name
        self._flat.visible = name in self._map_addresses
        if name in self._map_addresses:
            self._flat.props.update(src=self._map_addresses[name], alt=f"The {name} map")
