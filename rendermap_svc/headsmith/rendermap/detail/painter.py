"""From the network's clean skin to finished maps at the output size."""

from functools import lru_cache, partial

from headsmith.core.brow_hairs import BrowField
from headsmith.core.maps import RenderMaps
from headsmith.core.recipe import Recipe
from headsmith.rendermap.detail.anatomy import Anatomy
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.complexion import mix_complexion
from headsmith.rendermap.detail.compose import Composition
from headsmith.rendermap.detail.fine_lines import cut_fine_lines
from headsmith.rendermap.detail.hair import Hair, paint_brows
from headsmith.rendermap.detail.marks import paint_marks
from headsmith.rendermap.detail.patches import TILE_SHARE, PatchMap
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import GRAIN_LEVELS, PORE_LEVELS, hair_tile, skin_tile
from headsmith.rendermap.detail.wrinkles import cut_wrinkles
from headsmith.rendermap.network import BaseMaps

PORE_DEPTH_MM = 0.055
RELIEF_DEPTH_MM = 0.0105


class DetailPainter:
    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self._brows = BrowField(anatomy.template)
        self._patches = lru_cache(partial(PatchMap.lay, anatomy))

    def paint(self, recipe: Recipe, base: BaseMaps, size: int) -> RenderMaps:
        """The skin's maps, without the tongue and the other parts."""
        anatomy, details, patches = self.anatomy, recipe.details, self._patches(size)
        layers = Layers(anatomy, size)
        cut_wrinkles(layers, recipe)
        cut_fine_lines(layers, recipe)
        paint_marks(layers, recipe)
        hair = Hair.grow(anatomy, recipe)
        roughness = (1 - anatomy["inside"]) * (1 + (0.1 + 0.4 * anatomy["crepe"]) * details.wrinkles)
        return Composition(
            anatomy,
            patches,
            mix_complexion(anatomy, recipe, base, layers, hair),
            hair,
            skin_sheet=patches.sheet(skin_tile(recipe.skin_seed, details, size // TILE_SHARE)),
            hair_sheet=patches.sheet(hair_tile(recipe.skin_seed, details, size // TILE_SHARE)),
            pore_mm=anatomy["pores"] * (PORE_DEPTH_MM / PORE_LEVELS * details.pores**0.6),
            relief_mm=RELIEF_DEPTH_MM / GRAIN_LEVELS * roughness,
            creases_mm=layers.creases.finish(),
            melanin=layers.melanin.finish(),
            blood=layers.blood.finish(),
            brows=paint_brows(anatomy, self._brows.hairs(recipe), hair, size),
            ink=Ink.lay(anatomy, recipe.tattoo, size) if recipe.tattoo else None,
        ).maps()
