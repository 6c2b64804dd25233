"""From the network's clean skin to finished maps at the output size."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np

from headsmith.core.brow_hairs import BrowField
from headsmith.core.details import Details
from headsmith.core.maps import RenderMaps
from headsmith.core.recipe import Recipe
from headsmith.rendermap.detail.anatomy import Anatomy
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.complexion import mix_complexion
from headsmith.rendermap.detail.compose import Composition
from headsmith.rendermap.detail.fine_lines import cut_fine_lines
from headsmith.rendermap.detail.hair import Hair, paint_brows
from headsmith.rendermap.detail.marks import paint_marks
from headsmith.rendermap.detail.patches import TILE_SHARE, PatchMap, mip_sheet
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import GRAIN_LEVELS, PORE_LEVELS, hair_tile, skin_tile
from headsmith.rendermap.detail.wrinkles import cut_wrinkles
from headsmith.rendermap.network import BaseMaps

# More threads than this only wait for the interpreter's lock.
THREADS = 2
PORE_DEPTH_MM = 0.055
RELIEF_DEPTH_MM = 0.0105


class DetailPainter:
    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self._brows = BrowField(anatomy.template)
        self._patches = lru_cache(partial(PatchMap.lay, anatomy))

    def paint(self, recipe: Recipe, base_maps: Callable[[], BaseMaps], size: int) -> RenderMaps:
        """The skin's maps, without the tongue and the other parts. `base_maps` runs here while other threads paint."""
        anatomy, details = self.anatomy, recipe.details
        with ThreadPoolExecutor(THREADS) as pool:
            painted = pool.submit(self._layers, recipe, size)
            skin_sheet, hair_sheet = (pool.submit(_sheet, tile, recipe, size) for tile in (skin_tile, hair_tile))
            base, patches, hair = base_maps(), self._patches(size), Hair.grow(anatomy, recipe)
            brows = paint_brows(anatomy, self._brows.hairs(recipe), hair, size)
            layers = painted.result()
            fine = [pool.submit(layer.finish) for layer in (layers.creases, layers.melanin, layers.blood)]
            roughness = (1 - anatomy["inside"]) * (1 + (0.1 + 0.4 * anatomy["crepe"]) * details.wrinkles)
            return Composition(
                anatomy,
                patches,
                mix_complexion(anatomy, recipe, base, layers, hair),
                hair,
                skin_sheet.result(),
                hair_sheet.result(),
                pore_mm=anatomy["pores"] * (PORE_DEPTH_MM / PORE_LEVELS * details.pores**0.6),
                relief_mm=RELIEF_DEPTH_MM / GRAIN_LEVELS * roughness,
                creases_mm=fine[0].result(),
                melanin=fine[1].result(),
                blood=fine[2].result(),
                brows=brows,
                ink=Ink.lay(anatomy, recipe.tattoo, size) if recipe.tattoo else None,
            ).maps(pool)

    def _layers(self, recipe: Recipe, size: int) -> Layers:
        layers = Layers(self.anatomy, size)
        for paint in (cut_wrinkles, cut_fine_lines, paint_marks):
            paint(layers, recipe)
        return layers


def _sheet(tile: Callable[[int, Details, int], np.ndarray], recipe: Recipe, size: int) -> np.ndarray:
    return mip_sheet(tile(recipe.skin_seed, recipe.details, size // TILE_SHARE))
