"""The colour stage: G_CT (MUNCH 4.3), with each region's median made exact."""

import re
from functools import cached_property

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.color.medians import COLOR_REGIONS, Survey, guess_regions, region_masks, semantic_map
from headsmith.color.transform import GRID, Canvas
from headsmith.core.document import quote
from headsmith.core.errors import InputError, PackError
from headsmith.core.inference import EmbeddedNetwork, Network
from headsmith.core.pack import Pack
from headsmith.core.palette import to_levels
from headsmith.core.regions import PackMasks
from headsmith.core.stages import Recoloring

LARGEST_SIZE = 8192
OPAQUE = 250


class ColorService:
    def __init__(self, pack: Pack, network: Network | None = None) -> None:
        self._pack = pack
        self._given_network = network

    @cached_property
    def _network(self) -> Network:
        return self._given_network or EmbeddedNetwork(self._pack, "color")

    @cached_property
    def masks(self) -> PackMasks:
        return PackMasks.load(self._pack)

    def recolor(self, job: Recoloring) -> UInt8[np.ndarray, "H W 3"]:
        _check(job, self._pack)
        albedo = np.ascontiguousarray(job.albedo)
        regions = guess_regions(albedo, self.masks) if job.regions is None else np.ascontiguousarray(job.regions)
        if job.colors:
            albedo = self._recolor_regions(self._canvas(albedo, regions), job.colors)
        if job.color_map is not None:
            albedo = self._paint(self._canvas(albedo, regions), _fit_color_map(job.color_map, len(albedo)))
        return albedo

    def _canvas(self, albedo: UInt8[np.ndarray, "H W 3"], regions: UInt8[np.ndarray, "H W 4"]) -> Canvas:
        return Canvas(albedo, regions, Survey.of(albedo, regions, self.masks.probe), albedo.copy())

    def _recolor_regions(self, canvas: Canvas, colors: dict[str, str]) -> UInt8[np.ndarray, "H W 3"]:
        targets = canvas.survey.palette()
        wanted = [index for index, name in enumerate(COLOR_REGIONS) if name in colors and name in canvas.survey.cores]
        for index in wanted:
            targets[index] = to_levels(colors[COLOR_REGIONS[index]])
        labels = _labels(canvas)
        shift = self._shift(canvas, labels, targets[labels].astype(np.uint8))
        for index in wanted:
            canvas.recolor_region(COLOR_REGIONS[index], targets[index], shift * (labels == index)[..., None])
        return canvas.result

    def _paint(self, canvas: Canvas, color_map: UInt8[np.ndarray, "H W 4"]) -> UInt8[np.ndarray, "H W 3"]:
        labels = _labels(canvas)
        small = _to_grid(color_map)
        own = canvas.survey.palette()[labels].astype(np.uint8)
        shift = self._shift(canvas, labels, np.where(small[..., 3:] > 0, small[..., :3], own))
        canvas.paint(color_map, shift)
        # Where paint covers most of a region, its median is made exact too.
        for index, name in enumerate(COLOR_REGIONS):
            if (core := canvas.survey.cores.get(name)) is None:
                continue
            opaque = color_map[core][:, 3] >= OPAQUE
            if opaque.mean() > 0.5:
                error = np.median(canvas.result[core][opaque] - color_map[core][opaque, :3].astype(float), axis=0)
                shift = shift - (error * (labels == index)[..., None]).astype(np.float32)
        canvas.paint(color_map, shift)
        return canvas.result

    def _shift(
        self, canvas: Canvas, labels: np.ndarray, target_colors: UInt8[np.ndarray, "G G 3"]
    ) -> Float32[np.ndarray, "G G 3"]:
        """Run the network on the albedo, with hair and ink taken out of it."""
        palette = canvas.survey.palette()
        source_colors = palette[labels]
        bare = _to_grid(canvas.albedo) + source_colors - semantic_map(_to_grid(canvas.regions), palette)
        inputs = {
            "albedo": bare.clip(0, 255).astype(np.uint8),
            "source_colors": source_colors.astype(np.uint8),
            "target_colors": target_colors,
        }
        return np.asarray(self._network.run({name: image[None] for name, image in inputs.items()})["shift"][0])


def _to_grid(image: UInt8[np.ndarray, "H W C"]) -> UInt8[np.ndarray, "G G C"]:
    """The mean of up to 16 texels in each cell."""
    sampled = cv2.resize(image, (4 * GRID, 4 * GRID), interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.resize(sampled, (GRID, GRID), interpolation=cv2.INTER_AREA)


def _labels(canvas: Canvas) -> np.ndarray:
    """The index in `COLOR_REGIONS` of the region that covers most of each cell."""
    coverage = region_masks(_to_grid(canvas.regions))
    return np.asarray(np.argmax([coverage[name] for name in COLOR_REGIONS], axis=0))


def _fit_color_map(color_map: UInt8[np.ndarray, "rows columns 4"], size: int) -> UInt8[np.ndarray, "H W 4"]:
    """Resize with premultiplied colour, so that what lies under clear texels does not bleed in."""
    if color_map.shape[:2] == (size, size):
        return np.ascontiguousarray(color_map)
    method = cv2.INTER_AREA if len(color_map) > size else cv2.INTER_LINEAR
    resized = cv2.resize(cv2.cvtColor(color_map, cv2.COLOR_RGBA2mRGBA), (size, size), interpolation=method)
    return cv2.cvtColor(resized, cv2.COLOR_mRGBA2RGBA)


def _check(job: Recoloring, pack: Pack) -> None:
    if job.pack != pack.digest:
        raise PackError(f"the albedo is in the atlas of pack {quote(job.pack)}, but this is {pack.digest}")
    size = len(job.albedo)
    if job.albedo.shape != (size, size, 3) or size % GRID or not GRID <= size <= LARGEST_SIZE:
        raise InputError(
            f"the albedo has shape {job.albedo.shape}: it must be a square RGB image "
            f"whose side is a multiple of {GRID}, up to {LARGEST_SIZE}"
        )
    if job.regions is not None and job.regions.shape != (size, size, 4):
        raise InputError(f"the regions have shape {job.regions.shape}: this albedo needs {(size, size, 4)}")
    if job.color_map is not None:
        side = len(job.color_map)
        if job.color_map.shape != (side, side, 4) or not 1 <= side <= LARGEST_SIZE:
            raise InputError(
                f"the colour map has shape {job.color_map.shape}: it must be a square RGBA image, up to {LARGEST_SIZE}"
            )
    for name, color in job.colors.items():
        if name not in COLOR_REGIONS:
            raise InputError(f"unknown region {quote(name)}: use {', '.join(COLOR_REGIONS)}")
        if not re.fullmatch("#[0-9a-fA-F]{6}", color):
            raise InputError(f"{name} {quote(color)}: a colour is written #rrggbb")
