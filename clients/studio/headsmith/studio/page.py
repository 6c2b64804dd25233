"""The page: a bar of actions, controls on the left, the head in the middle and variations on the right."""

from pathlib import Path

from nicegui import events, ui

from headsmith.core.manifest import Manifest
from headsmith.core.recipe import Recipe
from headsmith.orchestrator.source import HeadSource
from headsmith.studio.draft import Draft
from headsmith.studio.export_dialog import export_dialog
from headsmith.studio.panels import control_tabs
from headsmith.studio.session import Session
from headsmith.studio.shelf import Shelf
from headsmith.studio.variations import Variations
from headsmith.studio.viewer import Viewer
from headsmith.studio.widgets import file_button, icon_button

AMBER = "#e8a552"
CONNECT_SECONDS = 60.0


async def studio_page(source: HeadSource, manifest: Manifest, shelf: Shelf, first: Draft | None) -> None:
    ui.colors(primary=AMBER, dark="#1e2024")
    ui.add_css(Path(__file__).with_name("studio.css"))
    bar, controls = ui.element().classes("bar line"), ui.element().classes("controls")
    session = Session(source, manifest, Viewer(shelf))
    with controls:
        control_tabs(session)
    with ui.element().classes("variations"):
        variations = Variations(session)
    with bar:
        ui.label("Headsmith").classes("wordmark")
        _seed_box(session)
        ui.button("Re-roll", icon="casino", color=None, on_click=variations.roll).props("flat no-caps")
        _history_buttons(session)
        ui.space()
        file_button(
            session, "Open a recipe", "folder_open", ".json", lambda _, path: Draft.of(Recipe.read(path), manifest)
        )
        ui.button("Export", icon="ios_share", on_click=export_dialog(session, shelf).open).props("no-caps unelevated")
    await ui.context.client.connected(CONNECT_SECONDS)
    await session.begin(first)


def _seed_box(session: Session) -> None:
    box = ui.input(prefix="Seed").props("dense outlined aria-label=Seed")
    box.on("change", lambda event: session.change(lambda draft: draft.with_seed(event.args)), [None])
    session.on_edit.append(lambda: box.set_value(str(session.recipe.seed)))


def _history_buttons(session: Session) -> None:
    undo, redo = icon_button("undo", "Undo", session.undo), icon_button("redo", "Redo", session.redo)
    icon_button("restart_alt", "Reset every control", lambda: session.change(Draft.released))

    def update() -> None:
        undo.enabled, redo.enabled = bool(session.history.past), bool(session.history.future)

    def press(event: events.KeyEventArguments) -> None:
        if event.action.keydown and (event.modifiers.ctrl or event.modifiers.meta) and event.key.name.lower() == "z":
            (session.redo if event.modifiers.shift else session.undo)()

    session.on_edit.append(update)
    ui.keyboard(press, ignore=["input", "textarea"])
