"""A head's materials in glTF's terms, from which every file format and engine preset is derived."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import cv2
import numpy as np

from headsmith.core.maps import PartMaps, RenderMaps
from headsmith.core.mesh import Material
from headsmith.export.png import ImageMaker

Slot = Literal["albedo", "normal", "orm"]
"""`orm` holds occlusion, roughness and metal, with the strength of the specular reflection in alpha."""

# Hair cards are seen from both sides.
TWO_SIDED: tuple[Material, ...] = ("brows", "lashes")

# Linear RGBA and roughness of a head without maps: grey clay, with darker hair and an almost clear tear line.
CLAY = ((0.42, 0.40, 0.38, 1.0), 0.55)
CLAY_PARTS: dict[Material, tuple[tuple[float, float, float, float], float]] = {
    "eyes": ((0.55, 0.55, 0.55, 1.0), 0.15),
    "teeth": ((0.7, 0.68, 0.62, 1.0), 0.3),
    "brows": ((0.1, 0.09, 0.08, 0.25), 0.7),
    "lashes": ((0.05, 0.05, 0.05, 0.25), 0.7),
    "tearline": ((1.0, 1.0, 1.0, 0.1), 0.1),
}


@dataclass(frozen=True, eq=False)
class Surface:
    """The look of one material. The numbers multiply the textures."""

    atlas: Material
    """The material whose textures these are: the tongue uses the skin's."""
    textures: dict[Slot, ImageMaker] = field(default_factory=dict)
    color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    roughness: float = 1.0
    specular: float = 1.0
    blended: bool = False
    """Hairs are blended, since a cut-off turns them to grain. Being of much one colour, they need no sorting."""
    two_sided: bool = False

    def texture_name(self, slot: Slot) -> str:
        return f"{self.atlas}_{slot}"


Surfaces = dict[Material, Surface]


def head_surfaces(materials: Iterable[Material], maps: RenderMaps | None, albedo: ImageMaker | None = None) -> Surfaces:
    """The surface of each material. One that has no maps is clay. `albedo` takes the place of the skin's."""
    painted: Surfaces = {}
    if maps is not None:
        skin = _skin(maps, albedo or (lambda: maps.albedo))
        painted = {"skin": skin, "tongue": skin, **{part.material: _part(part) for part in maps.parts}}
    return {name: replace(painted.get(name) or _clay(name), two_sided=name in TWO_SIDED) for name in materials}


def named_textures(surfaces: Surfaces) -> dict[str, ImageMaker]:
    return {each.texture_name(slot): make for each in surfaces.values() for slot, make in each.textures.items()}


def _skin(maps: RenderMaps, albedo: ImageMaker) -> Surface:
    def orm() -> np.ndarray:
        return cv2.merge([maps.occlusion, ~maps.gloss, np.zeros_like(maps.gloss), maps.specular])

    return Surface("skin", {"albedo": albedo, "normal": lambda: maps.normal, "orm": orm})


def _part(part: PartMaps) -> Surface:
    textures: dict[Slot, ImageMaker] = {"albedo": lambda: part.albedo}
    if (normal := part.normal) is not None:
        textures["normal"] = lambda: normal
    blended = part.albedo.shape[2] == 4
    return Surface(part.material, textures, roughness=part.roughness, specular=part.specular, blended=blended)


def _clay(material: Material) -> Surface:
    color, roughness = CLAY_PARTS.get(material, CLAY)
    return Surface(material, color=color, roughness=roughness, blended=color[3] < 1)
