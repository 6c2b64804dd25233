"""The rows that the panels are made of. Each shows the recipe's value, and marks it when it was set by hand."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nicegui import events, ui

from headsmith.core.errors import InputError
from headsmith.core.recipe import Recipe
from headsmith.studio.draft import Draft, Key
from headsmith.studio.session import Session

DRAG_SECONDS = 0.2
SLIM_SLIDER = "dense thumb-size=14px track-size=3px"


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def heading(text: str) -> None:
    ui.label(text).classes("heading")


def mark(element: ui.element, style: str, wanted: bool) -> None:
    """Give an element a CSS class, or take it away."""
    element.classes(add=style if wanted else None, remove=None if wanted else style)


def icon_button(icon: str, hint: str, action: Callable[[], Any]) -> ui.button:
    button = ui.button(icon=icon, color=None, on_click=action).props("flat dense round").tooltip(hint)
    button.props["aria-label"] = hint
    return button


def file_button(session: Session, label: str, icon: str, kinds: str, edit: Callable[[Draft, Path], Draft]) -> None:
    """A plain button that asks for one file, and edits the head with it."""

    async def take(event: events.UploadEventArguments) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "upload"

            def apply(draft: Draft) -> Draft:
                try:
                    return edit(draft, path)
                except InputError as error:
                    raise InputError(str(error).replace(str(path), event.file.name)) from None

            await event.file.save(path)
            session.change(apply)

    upload = ui.upload(on_upload=take, auto_upload=True).props(f'accept="{kinds}"').style("display: none")
    upload.on("finish", upload.reset)
    button = ui.button(label, icon=icon, color=None).props("flat no-caps")
    # A browser opens its file dialog only from within a click, so this cannot go through the server.
    button.on("click", js_handler=f"() => getElement({upload.id}).$refs.qRef.pickFiles()")


def slider_row(
    session: Session,
    key: Key,
    read: Callable[[Recipe], float],
    *,
    name: str = "",
    span: tuple[float, float] = (0, 1),
    step: float = 0.01,
    convert: Callable[[float], Any] = float,
    shapes: bool = False,
) -> ui.label:
    """A slider, with its name. One that `shapes` the face shows its effect while it is dragged."""
    name = name.replace("_", " ") or title(key[-1])
    with ui.element().classes("control") as row:
        label = ui.label(name).classes("name")
        slider = ui.slider(min=span[0], max=span[1], step=step, value=span[0]).props(SLIM_SLIDER)
        amount = ui.label().classes("amount")
        _release_button(session, key, row, name)
    row.props["data-control"] = slider.props["aria-label"] = name

    def label_value(value: float | None) -> None:
        amount.text = f"{value:.{0 if step >= 1 else 2}f}"

    slider.on_value_change(lambda event: label_value(event.value))
    slider.on("change", lambda event: session.set(key, convert(event.args)), [None])
    if shapes:
        slider.on(
            "update:model-value", lambda event: session.drag(key, convert(event.args)), [None], throttle=DRAG_SECONDS
        )

    def update() -> None:
        slider.value = read(session.recipe)
        label_value(slider.value)

    session.on_edit.append(update)
    return label


def color_row(session: Session, region: str, swatches: Mapping[str, str]) -> None:
    choose = partial(session.set, (region,))
    with ui.element().classes("control colour") as row:
        with ui.element("button").classes("swatch").props(f'aria-label="Pick the {region} colour"') as well:
            picker = ui.color_picker(on_pick=lambda event: choose(event.color))
        ui.label(title(region)).classes("name")
        text = ui.input().props(f'dense outlined aria-label="{title(region)} colour"')
        _release_button(session, (region,), row, title(region))
    text.on("change", lambda event: choose(event.args), [None])
    with ui.element().classes("wrap"):
        for name, color in swatches.items():
            swatch = ui.element("button").classes("swatch").style(f"background: {color}")
            swatch.props(f'title="{name}"').on("click", partial(choose, color))

    def update() -> None:
        text.value = getattr(session.recipe.colors, region)
        well.style(f"background: {text.value}")
        picker.set_color(text.value)

    session.on_edit.append(update)


def _release_button(session: Session, key: Key, row: ui.element, name: str) -> None:
    icon_button("restart_alt", f"Reset {name.lower()}", lambda: session.set(key, None)).props("size=8px").classes(
        "release"
    )

    def update() -> None:
        mark(row, "pinned", session.draft.is_set(key))

    session.on_edit.append(update)
