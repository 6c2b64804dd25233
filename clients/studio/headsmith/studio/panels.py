"""The tabs of controls. They are listed from the pack and the recipe's own fields, so a studio's pack needs no code."""

from functools import partial
from pathlib import Path
from typing import get_args

from nicegui import ui

from headsmith.core import palette
from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.details import Details, TattooSite, read_tattoo
from headsmith.core.grooming import Grooming
from headsmith.core.recipe import Recipe
from headsmith.studio.draft import Draft, with_share
from headsmith.studio.expressions import EXPRESSIONS
from headsmith.studio.session import Session
from headsmith.studio.widgets import SLIM_SLIDER, color_row, file_button, heading, icon_button, slider_row, title

# A feature goes under the first heading that has a word of its name, or else under "Head".
FEATURE_GROUPS = {
    "Brows and eyes": {"brow", "eye", "eyelid"},
    "Nose": {"nose", "nostril"},
    "Mouth": {"mouth", "lip", "cupids"},
    "Jaw and chin": {"jaw", "chin"},
    "Ears": {"ear"},
}
HAIR_DETAILS = ("scalp_hair", "hair_curl", "balding", "stubble", "greying")


def control_tabs(session: Session) -> None:
    panels = {
        "Person": ("person", _person),
        "Face": ("face", _features),
        "Skin": ("grain", _skin),
        "Hair": ("content_cut", _hair),
        "Colour": ("palette", _colors),
        "Pose": ("mood", _expression),
    }
    with ui.tabs().props("no-caps active-color=primary indicator-color=primary") as tabs:
        for name, (icon, _) in panels.items():
            ui.tab(name, icon=icon)
    with ui.tab_panels(tabs, value="Person", animated=False):
        for name, (_, fill) in panels.items():
            with ui.tab_panel(name):
                fill(session)


def _person(session: Session) -> None:
    heading("Cohort")
    years = YOUNGEST_YEARS, OLDEST_YEARS
    slider_row(session, ("age",), lambda recipe: recipe.cohort.age, span=years, step=1, shapes=True)
    slider_row(session, ("gender",), lambda recipe: recipe.cohort.gender, name="Female to male", shapes=True)
    if session.manifest.ancestries:
        heading("Ancestry")
        for name in session.manifest.ancestries:
            _ancestry_row(session, name)
        ui.label("Click a name to choose it alone, or drag to mix.").classes("dim")
    heading("How it works")
    ui.label(
        "The seed draws every control that you leave alone. One that you set turns amber and stays as you set it, "
        "whichever variation you choose, until you reset it."
    ).classes("dim")


def _ancestry_row(session: Session, name: str) -> None:
    def shares(share: float) -> dict[str, float]:
        return with_share(session.recipe.cohort.ancestry, name, share, session.manifest.ancestries)

    def read(recipe: Recipe) -> float:
        return recipe.cohort.ancestry.get(name, 0)

    label = slider_row(session, ("ancestry",), read, name=name.title(), convert=shares, shapes=True)
    label.classes("link").on("click", lambda: session.set(("ancestry",), shares(1)))


def _features(session: Session) -> None:
    def group_of(name: str) -> str:
        return next((group for group, words in FEATURE_GROUPS.items() if words & {*name.split("_")}), "Head")

    groups: dict[str, list[str]] = {}
    for name in session.manifest.features:
        groups.setdefault(group_of(name), []).append(name)
    for group, names in groups.items():
        heading(group)
        for name in names:
            read = partial(lambda name, recipe: recipe.features.get(name, 0), name)
            slider_row(session, ("features", name), read, span=(-1, 1), shapes=True)


def _amounts(session: Session, table: str, names: list[str]) -> None:
    for name in names:
        slider_row(session, (table, name), partial(lambda name, recipe: getattr(getattr(recipe, table), name), name))


def _skin(session: Session) -> None:
    heading("Detail")
    _amounts(session, "details", [name for name in Details.model_fields if name not in HAIR_DETAILS])
    heading("Tattoo")
    _tattoo(session)


def _tattoo(session: Session) -> None:
    def ink(draft: Draft, path: Path) -> Draft:
        earlier = draft.controls.tattoo
        placement = earlier.model_dump(exclude={"png_base64"}) if earlier else {}
        return draft.set(("tattoo",), read_tattoo(path, **placement))

    def place(**placement: str | float) -> None:
        if (tattoo := session.recipe.tattoo) and dict(tattoo) | placement != dict(tattoo):
            session.set(("tattoo",), dict(tattoo) | placement)

    file_button(session, "Choose an image", "brush", "image/png,image/jpeg,image/webp", ink)
    with ui.element().classes("line") as placement:
        sites = {site: title(site) for site in get_args(TattooSite)}
        site = ui.select(sites, label="Place", on_change=lambda event: place(site=event.value))
        site.props("dense outlined options-dense").style("flex: 1")
        width = ui.number("Width", suffix="mm", step=5).props("dense outlined").style("width: 100px")
        width.on("change", lambda event: place(width_mm=event.args), [None])
        icon_button("delete", "Remove the tattoo", lambda: session.set(("tattoo",), None))

    def update() -> None:
        placement.visible = session.recipe.tattoo is not None
        if tattoo := session.recipe.tattoo:
            site.value, width.value = tattoo.site, tattoo.width_mm

    session.on_edit.append(update)


def _hair(session: Session) -> None:
    heading("Scalp and beard")
    _amounts(session, "details", list(HAIR_DETAILS))
    heading("Brows and lashes")
    _amounts(session, "grooming", list(Grooming.model_fields))


def _colors(session: Session) -> None:
    color_row(session, "skin", palette.SKIN_SWATCHES)
    for region, colors in {
        "lips": palette.LIP_COLORS,
        "eyes": palette.BROWN_EYES + palette.LIGHT_EYES,
        "brows": (*palette.HAIR_COLORS, palette.RED_HAIR, palette.GREY_HAIR),
        "tongue": palette.TONGUE_COLORS,
    }.items():
        color_row(session, region, {color: color for color in colors})


def _expression(session: Session) -> None:
    """A preview only: the exported head is at rest."""

    def pose() -> None:
        weights = EXPRESSIONS[expression.value] | dict.fromkeys(shapes.value, 1.0)
        session.viewer.canvas.run_method("pose", {name: weight * strength.value for name, weight in weights.items()})

    heading("Expression")
    expression = ui.toggle(list(EXPRESSIONS), value="Neutral", on_change=pose).props("no-caps unelevated")
    with ui.element().classes("control pinned"):
        ui.label("Strength").classes("name")
        strength = ui.slider(min=0, max=1, step=0.01, value=1, on_change=pose).props(SLIM_SLIDER)
    heading("Single shapes")
    shapes = ui.select([], label="Add ARKit shapes", multiple=True, with_input=True, value=[], on_change=pose)
    shapes.props("dense outlined use-chips options-dense")
    session.viewer.canvas.on("shapes", lambda event: shapes.set_options(event.args), [None])
    ui.label("A pose is for looking only: the head is exported at rest.").classes("dim").style("margin-top: 12px")
