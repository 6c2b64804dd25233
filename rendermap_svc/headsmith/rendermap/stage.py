"""The render-map stage (MUNCH 4.2): G_R's skin, the seeded detail over it, and the textures of the parts."""

from dataclasses import replace
from functools import cached_property, partial
from typing import get_args

import numpy as np
from jaxtyping import Float32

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
        maps = self._detail.paint(recipe, base, size)
        _add_tongue(maps, self._detail.anatomy.template.tongue_box, recipe.colors.tongue)
        return replace(maps, parts=self._parts.paint(recipe, size))


def _add_tongue(maps: RenderMaps, box: Float32[np.ndarray, "2 2"], color: str) -> None:
    """Paint the tongue's rectangle of the atlas, and a gutter around it."""
    size = len(maps.albedo)
    first, last = np.rint(box[:, ::-1] * size).astype(int)
    height, width = (last - first).tolist()
    tongue = paint_tongue(height, width, color)
    gutter = round(TONGUE_GUTTER_UV * size)
    rows, columns = (np.arange(max(a - gutter, 0), min(b + gutter, size)) for a, b in zip(first, last, strict=True))
    area = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    for name, image in tongue._asdict().items():
        getattr(maps, name)[area] = image.take(rows - first[0], 0, mode="clip").take(columns - first[1], 1, mode="clip")
    maps.specular[area] = TONGUE_SPECULAR * maps.occlusion[area]
    maps.regions[area] = [255 * (name == "tongue") for name in REGION_CHANNELS]
