"""Exporting the head for an engine, as a ZIP of the folder that `headsmith generate` would write."""

import io
import zipfile
from typing import get_args

from nicegui import ui

from headsmith.core.options import Lod, Options, Size
from headsmith.core.recipe import RECIPE_FILE
from headsmith.orchestrator.source import Head
from headsmith.studio.lane import Lane
from headsmith.studio.session import Session
from headsmith.studio.shelf import Shelf
from headsmith.studio.widgets import heading

ENGINES = {"gltf": "Blender, Godot", "unity": "Unity", "unreal": "Unreal"}
SHAPES = {"arkit": "52 ARKit", "visemes": "With visemes", "none": "None"}
EXTRAS = {"obj": "OBJ with quads", "usd": "USD", "masks": "Region masks"}
LODS = {lod: str(lod) for lod in get_args(Lod)} | {"all": "All four"}


def zip_head(head: Head, folder: str) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in head.files.items():
            writer.writestr(f"{folder}/{name}", content)
    return archive.getvalue()


def export_dialog(session: Session, shelf: Shelf) -> ui.dialog:
    lane, defaults = Lane(session.source), Options()

    def choice(name: str, options: dict[object, str] | dict[str, str], value: object) -> ui.toggle:
        heading(name)
        return ui.toggle(options, value=value).props("no-caps unelevated")

    def download(name: str, content: bytes) -> None:
        ui.download.from_url(shelf.put(name, content), name)
        dialog.close()

    async def export() -> None:
        options = Options.parse(
            engine=engine.value,
            size=size.value,
            lods=get_args(Lod) if lod.value == "all" else (lod.value,),
            shapes=shapes.value,
            extras=[name for name, box in extras.items() if box.value],
        )
        button.props["loading"] = True
        try:
            with session.telling():
                head = await lane.generate(session.recipe, options)
                name = f"head-{head.recipe.seed}"
                download(f"{name}.zip", zip_head(head, name))
        finally:
            button.props["loading"] = False

    def save_recipe() -> None:
        download(RECIPE_FILE, session.recipe.to_json().encode())

    with ui.dialog() as dialog, ui.card().classes("export").props("flat"):
        engine = choice("Engine", ENGINES, defaults.engine)
        size = choice("Texture size", {size: str(size) for size in get_args(Size)}, defaults.size)
        lod = choice("Level of detail", LODS, defaults.lods[0])
        shapes = choice("Blendshapes", SHAPES, defaults.shapes)
        heading("Also")
        extras = {name: ui.checkbox(label).props("dense") for name, label in EXTRAS.items()}
        with ui.element().classes("line"):
            ui.button("Recipe only", color=None, on_click=save_recipe).props("flat no-caps")
            button = ui.button("Download", icon="download", on_click=export).props("no-caps unelevated")
    return dialog
