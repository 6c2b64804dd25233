"""From the network's clean skin to finished maps at the output size."""

import itertools
from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache, lru_cache, partial

import cv2
import numpy as np

from headsmith.core.background import threads
from headsmith.core.brow_hairs import BrowField
from headsmith.core.maps import RenderMaps
from headsmith.core.recipe import Recipe
from headsmith.rendermap.detail.anatomy import Anatomy
from headsmith.rendermap.detail.blocks import BLOCK_SIDE, Block
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.complexion import mix_complexion
from headsmith.rendermap.detail.compose import Composition
from headsmith.rendermap.detail.fine_lines import cut_fine_lines
from headsmith.rendermap.detail.hair import Hair
from headsmith.rendermap.detail.marks import paint_marks
from headsmith.rendermap.detail.patches import TILE_SHARE, PatchMap, mip_sheet
from headsmith.rendermap.detail.planes import expand
from headsmith.rendermap.detail.tattoo import Ink
from headsmith.rendermap.detail.tiles import SkinKind, shuffle_tile, skin_tile
from headsmith.rendermap.detail.wrinkles import cut_wrinkles
from headsmith.rendermap.network import BaseMaps

# More threads than this only wait for the interpreter's lock.
THREADS = 2
CACHED_TILES = 18
PORE_DEPTH_MM = 0.066
RELIEF_DEPTH_MM = 0.0122
RELIEF_PER_WRINKLES = 0.1


class DetailPainter:
    def __init__(self, anatomy: Anatomy) -> None:
        self.anatomy = anatomy
        self._brows = BrowField(anatomy.template)
        self._patches = cache(partial(PatchMap.lay, anatomy))
        self._blocks = cache(lambda size, top, left: Block.lay(anatomy, self._patches(size), top, left))
        self._skin_tiles = lru_cache(CACHED_TILES)(skin_tile)

    def paint(self, recipe: Recipe, base_maps: Callable[[], BaseMaps], size: int) -> RenderMaps:
        """The skin's maps, without the tongue and the other parts. `base_maps` runs here while other threads paint."""
        with threads(THREADS) as pool:
            composition = self._compose(recipe, base_maps, size, pool)
            albedo, normal, gloss, specular, regions = (
                np.empty((size, size, *channels), np.uint8) for channels in ((3,), (3,), (), (), (4,))
            )
            occlusion = expand(cv2.convertScaleAbs(composition.complexion.occlusion, alpha=255), size)
            maps = RenderMaps(albedo, normal, gloss, specular, occlusion, regions, parts=())
            corners = itertools.product(range(0, size, BLOCK_SIDE), repeat=2)
            list(pool.map(lambda corner: composition.paint(self._blocks(size, *corner), maps), corners))
        return maps

    def _compose(self, recipe: Recipe, base_maps: Callable[[], BaseMaps], size: int, pool: Executor) -> Composition:
        anatomy, details = self.anatomy, recipe.details
        painted = pool.submit(self._layers, recipe, size)
        hair = pool.submit(lambda: Hair.grow(anatomy, recipe, self._brows.hairs(recipe), size))
        sheet = pool.submit(self._skin_sheet, recipe, size)
        base, layers = base_maps(), painted.result()
        fine = [pool.submit(layer.finish) for layer in (layers.creases, layers.melanin, layers.blood)]
        return Composition(
            mix_complexion(anatomy, recipe, base, layers, hair.result()),
            hair.result(),
            sheet.result(),
            pore_mm=PORE_DEPTH_MM * details.pores**0.6,
            relief_mm=RELIEF_DEPTH_MM * (1 + RELIEF_PER_WRINKLES * details.wrinkles),
            creases_mm=fine[0].result(),
            melanin=fine[1].result(),
            blood=fine[2].result(),
            ink=Ink.lay(anatomy, recipe.tattoo, size) if recipe.tattoo else None,
        )

    def _layers(self, recipe: Recipe, size: int) -> Layers:
        layers = Layers(self.anatomy, size)
        for paint in (cut_wrinkles, cut_fine_lines, paint_marks):
            paint(layers, recipe)
        return layers

    def _skin_sheet(self, recipe: Recipe, size: int) -> np.ndarray:
        tile = self._skin_tiles(SkinKind.of(recipe.details), size // TILE_SHARE)
        return mip_sheet(shuffle_tile(tile, recipe.skin_seed))
