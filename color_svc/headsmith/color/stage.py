"""The colour stage: G_CT (MUNCH 4.3), with each region's median made exact."""

import re
from functools import cached_property

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.color.grid import GRID, to_grid
from headsmith.color.lips import lip_fade
from headsmith.color.medians import COLOR_REGIONS, Survey, guess_regions
from headsmith.color.transform import Canvas
from headsmith.core.document import quote
from headsmith.core.errors import InputError, PackError
from headsmith.core.inference import EmbeddedNetwork, Network
from headsmith.core.pack import Pack
from headsmith.core.palette import to_levels
from headsmith.core.regions import PackMasks
from headsmith.core.stages import Recoloring

LARGEST_SIZE = 8192
SKIN_SHIFT_SIGMA_CELLS = 1.2
"""G_CT works cell by cell, and would speckle the skin where it saw little of it in training."""


class ColorService:
    def __init__(self, pack: Pack, network: Network | None = None) -> None:
        self._pack = pack
        self._network = network or EmbeddedNetwork(pack, "color")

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
        sources, targets, labels = canvas.survey.palette(), canvas.survey.palette(), canvas.overview.labels
        for name in colors.keys() & canvas.survey.cores:
            targets[COLOR_REGIONS.index(name)] = to_levels(colors[name])
        shifts = self._shift(canvas, targets[labels])
        for index in np.flatnonzero((targets != sources).any(axis=1)):
            name, shift = COLOR_REGIONS[index], shifts * (labels == index)[..., None]
            if name == "skin":
                shift = cv2.GaussianBlur(shift, (0, 0), SKIN_SHIFT_SIGMA_CELLS)
            elif name == "lips":
                shift += lip_fade(canvas.overview, sources, targets)
            canvas.recolor_region(name, targets[index], shift)
        return canvas.result

    def _paint(self, canvas: Canvas, color_map: UInt8[np.ndarray, "H W 4"]) -> UInt8[np.ndarray, "H W 3"]:
        small, own = to_grid(color_map), canvas.survey.palette()[canvas.overview.labels]
        canvas.paint(color_map, self._shift(canvas, np.where(small[..., 3:] > 0, small[..., :3], own)))
        return canvas.result

    def _shift(self, canvas: Canvas, target_colors: Float32[np.ndarray, "G G 3"]) -> Float32[np.ndarray, "G G 3"]:
        """Run the network on the albedo, with hair and ink taken out of it."""
        source_colors = canvas.survey.palette()[canvas.overview.labels]
        images = {
            "albedo": (source_colors + canvas.overview.variation).clip(0, 255),
            "source_colors": source_colors,
            "target_colors": target_colors,
        }
        inputs = {name: image.astype(np.uint8)[None] for name, image in images.items()}
        return np.asarray(self._network.run(inputs)["shift"][0])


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
