"""Builds the parts of one head at one LOD."""

from functools import cached_property, lru_cache

from headsmith.core.brow_growth import grow_brows
from headsmith.core.mesh import Material, Primitive
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.core.template import Template
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.parts.brows import BrowBed, brow
from headsmith.geometry.parts.dentition import LOWER_JAW, UPPER_JAW, Jaw
from headsmith.geometry.parts.eyeballs import SIDES, eyeball
from headsmith.geometry.parts.lashes import lashes
from headsmith.geometry.parts.lids import LEVELS, Lids
from headsmith.geometry.parts.mouth import Mouth, teeth
from headsmith.geometry.parts.piece import Piece, assemble
from headsmith.geometry.parts.tearline import caruncle, film
from headsmith.geometry.parts.tongue import tongue
from headsmith.geometry.rigged_skin import RiggedSkin

LAST_BROW_LOD = 1
"""Beyond it, brows are only painted."""
LAST_FULL_LOD = 2
"""Beyond it, only the eyeballs remain."""


class Parts:
    def __init__(self, pack: Pack) -> None:
        self._pack = pack
        self._shell = lru_cache(Jaw.shell)
        self._brow_bed = lru_cache(self._make_brow_bed)

    @cached_property
    def _template(self) -> Template:
        return Template.load(self._pack)

    def build(self, recipe: Recipe, rigged_skin: RiggedSkin, lod: int) -> tuple[Primitive, ...]:
        """A primitive for each part that this LOD has, with a target for each of the skin's shapes."""
        skin, template, sides = rigged_skin, self._template, range(len(SIDES))
        pieces: dict[Material, list[Piece]] = {"eyes": [eyeball(skin, side, lod) for side in sides]}
        if lod <= LAST_FULL_LOD:
            mouth = Mouth.of(template, skin)
            pieces["teeth"] = [teeth(jaw, self._shell(jaw, lod), mouth, skin, recipe) for jaw in (UPPER_JAW, LOWER_JAW)]
            pieces["tongue"] = [tongue(template, mouth, skin, lod)]
            if lod <= LAST_BROW_LOD:
                hairs = grow_brows(recipe)
                pieces["brows"] = [brow(self._brow_bed(lod), hairs, skin, side, lod) for side in sides]
            eyes = [Lids.of(template, skin, side) for side in sides]
            pieces["lashes"] = [lashes(lids, level, recipe, lod) for lids in eyes for level in LEVELS]
            films = [film(lids, level, lod) for lids in eyes for level in LEVELS]
            pieces["tearline"] = [*(caruncle(lids, lod) for lids in eyes), *films]
        return tuple(assemble(material, each, len(skin.shape_names)) for material, each in pieces.items())

    def _make_brow_bed(self, lod: int) -> BrowBed:
        surface = SkinLod.load(self._pack, lod)
        return BrowBed(self._template.vertices, surface.operator, surface.point_triangles)
