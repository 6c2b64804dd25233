"""The render-map stage (MUNCH 4.2): G_R's skin, the seeded detail over it, and the textures of the parts."""

from dataclasses import replace
from functools import cached_property, partial
from typing import get_args

import cv2
import numpy as np
from jaxtyping import Float32

from headsmith.core.background import start
from headsmith.core.errors import InputError, PackError
from headsmith.core.inference import EmbeddedNetwork, Network
from headsmith.core.maps import REGION_CHANNELS, RenderMaps
from headsmith.core.options import Size
from headsmith.core.pack import Pack
from headsmith.core.recipe import Recipe
from headsmith.rendermap.detail.anatomy import Anatomy
from headsmith.rendermap.detail.painter import DetailPainter
from headsmith.rendermap.network import base_maps
from headsmith.rendermap.parts.painter import PartPainter
from headsmith.rendermap.parts.tongue import paint_tongue

DETAIL_VERSION = 1
TONGUE_GUTTER_UV = 0.006
TONGUE_SPECULAR = 0.75


class RenderMapService:
    def __init__(self, pack: Pack, network: Network | None = None) -> None:
        if pack.manifest.detail_version != DETAIL_VERSION:
            raise PackError(
                f"the pack at {pack.folder} needs detail version {pack.manifest.detail_version}, "
                f"but this release paints version {DETAIL_VERSION}: upgrade Headsmith"
            )
        self._pack = pack
        self._given_network = network
        self._parts = PartPainter(pack)

    @cached_property
    def _network(self) -> Network:
        return self._given_network or EmbeddedNetwork(self._pack, "rendermap")

    @cached_property
    def _detail(self) -> DetailPainter:
        return DetailPainter(Anatomy.load(self._pack))

    def render(self, recipe: Recipe, shape_map: Float32[np.ndarray, "rows rows 3"], size: Size) -> RenderMaps:
        recipe.check(self._pack.manifest)
        if size not in get_args(Size):
            raise InputError(f"size {size}: it must be one of {', '.join(map(str, get_args(Size)))}")
        base = partial(base_maps, self._network, self._pack.manifest, recipe, shape_map)
        parts = start(self._parts.paint, recipe, size)
        maps = self._detail.paint(recipe, base, size)
        _add_tongue(maps, self._detail.anatomy.template.tongue_box, recipe.colors.tongue)
        return replace(maps, parts=parts.result())


def _add_tongue(maps: RenderMaps, box: Float32[np.ndarray, "2 2"], color: str) -> None:
    """Paint the tongue's rectangle of the atlas, and a gutter around it."""
    size = len(maps.albedo)
    first, last = np.rint(box[:, ::-1] * size).astype(int)
    height, width = (last - first).tolist()
    tongue = paint_tongue(height, width, color)
    gutter = round(TONGUE_GUTTER_UV * size)
    (top, left), (bottom, right) = np.minimum(first, gutter).tolist(), np.minimum(size - last, gutter).tolist()
    area = slice(first[0] - top, last[0] + bottom), slice(first[1] - left, last[1] + right)
    for name, image in tongue._asdict().items():
        getattr(maps, name)[area] = cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_REPLICATE)
    maps.specular[area] = TONGUE_SPECULAR * maps.occlusion[area]
    maps.regions[area] = [255 * (name == "tongue") for name in REGION_CHANNELS]
