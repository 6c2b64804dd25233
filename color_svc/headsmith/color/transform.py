"""G_CT's transform, applied at any size: a tone curve for each region plus the network's smooth shift."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.color.medians import LAYERS, Survey, semantic_map

GRID = 128
"""Rows and columns of the maps that the network sees."""
BAND_CELLS = 8
"""Rows of the grid that are worked on at once, so that a band stays in the processor's cache."""
STEPS_PER_LEVEL = 16
TOE_LEVELS = 4.0
CONTRAST_RETENTION = 0.22
"""At 0, fine contrast scales with brightness; at 1, it keeps its size in levels."""
GAMMA_RANGE = (0.7, 1.35)
STEEPEST_SLOPE = 3.5

Array = TypeVar("Array", bound=Any)
"""A NumPy array here, and a tensor in training."""
Window = tuple[slice, slice]


def tone_curve(levels: Array, source: Array, target: Array) -> Array:
    """A power curve through (source, target), with colour on the last axis.

    A plain gain would flatten the pores of a skin that is darkened, and a plain offset would clip its moles to black.
    """
    source, target = source + TOE_LEVELS, target + TOE_LEVELS
    gamma = (source.sum(-1) / target.sum(-1))[..., None] ** CONTRAST_RETENTION
    gamma = gamma.clip(*GAMMA_RANGE).clip(max=STEEPEST_SLOPE * source / target)
    curved: Array = target * ((levels + TOE_LEVELS) / source) ** gamma - TOE_LEVELS
    return curved


@dataclass(frozen=True, eq=False)
class Canvas:
    """An albedo that is being recoloured. Changes are worked out from `albedo` and added to `result`."""

    albedo: UInt8[np.ndarray, "H W 3"]
    regions: UInt8[np.ndarray, "H W 4"]
    survey: Survey
    result: UInt8[np.ndarray, "H W 3"]

    def recolor_region(self, name: str, target: Float[np.ndarray, " 3"], shift: Float32[np.ndarray, "G G 3"]) -> None:
        """Move one region so that its median is `target`."""
        source, coverage, core = self.survey.medians[name], self.survey.coverage[name], self.survey.cores[name]
        levels = np.arange(256.0)[:, None]
        table = tone_curve(levels, source, target).clip(0, 255) - levels

        share = coverage[core][:, None] / 255
        own = self.unmix((core[0][:, None], core[1][:, None]), source)[:, 0]
        cell = len(self.albedo) // GRID
        at = [((index[:, None] + 0.5) / cell - 0.5).astype(np.float32) for index in core]
        smooth = cv2.remap(shift, at[1], at[0], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[:, 0]
        reached = self.result[core] + share * (np.take_along_axis(table, own, axis=0) + smooth)
        # The offset at which half of the core's texels lie on either side of the target.
        table += np.median((target - reached) / share, axis=0)

        steps, smooth_steps = (
            np.rint(each * STEPS_PER_LEVEL).clip(-8e3, 8e3).astype(np.int16) for each in (table, shift)
        )
        for window, smooth in _bands(coverage, smooth_steps):
            change = cv2.add(cv2.LUT(self.unmix(window, source), steps[None]), smooth)
            weights = cv2.cvtColor(coverage[window], cv2.COLOR_GRAY2RGB).astype(np.int16)
            change = cv2.multiply(change, weights, scale=1 / (255 * STEPS_PER_LEVEL))
            self.result[window] = cv2.add(self.result[window], change, dtype=cv2.CV_8U)

    def paint(self, color_map: UInt8[np.ndarray, "H W 4"], shift: Float32[np.ndarray, "G G 3"]) -> None:
        """Move each texel toward the colour that is painted over it, as far as the paint is opaque."""
        palette = self.survey.palette()
        bare = cv2.bitwise_not(self.survey.coverage["kept"])
        opacity = cv2.multiply(np.ascontiguousarray(color_map[..., 3]), bare, scale=1 / 255)
        for window, smooth in _bands(opacity, shift):
            layers = np.stack([self.survey.coverage[name][window] for name in LAYERS[:-1]], axis=-1)
            source = (layers @ palette[:-1]) / np.maximum(layers.sum(axis=-1, keepdims=True, dtype=np.float32), 1)
            albedo = self.albedo[window].astype(np.float32)
            own = (albedo - semantic_map(self.regions[window], palette) + source).clip(0, 255)
            change = tone_curve(own, source, color_map[window][..., :3].astype(np.float32)) - own + smooth
            self.result[window] = np.rint(albedo + opacity[window][..., None] / np.float32(255) * change).clip(0, 255)

    def unmix(self, texels: Any, color: Float[np.ndarray, " 3"]) -> UInt8[np.ndarray, "rows columns 3"]:
        """Texels as they would be if the region with this median covered them, so that a hair leaves no halo."""
        albedo, regions = self.albedo[texels], self.regions[texels]
        palette = self.survey.palette()
        if np.array_equal(color, palette[0]) and not regions.any():
            return np.asarray(albedo)
        expected = semantic_map(regions, palette)
        return cv2.add(cv2.subtract(albedo, expected, dtype=cv2.CV_16S), (*color, 0), dtype=cv2.CV_8U)


def _bands(coverage: UInt8[np.ndarray, "H W"], field: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """Windows that hold all of the coverage, each with its part of a field on the grid, enlarged."""
    cell = len(coverage) // GRID
    for top in range(0, GRID, BAND_CELLS):
        x, y, width, height = cv2.boundingRect(coverage[top * cell : (top + BAND_CELLS) * cell])
        if not width:
            continue
        y += top * cell
        first_row, first_column = max(y // cell - 1, 0), max(x // cell - 1, 0)
        cells = field[first_row : (y + height - 1) // cell + 2, first_column : (x + width - 1) // cell + 2]
        enlarged = cv2.resize(cells, None, fx=cell, fy=cell, interpolation=cv2.INTER_LINEAR)
        part = enlarged[y - first_row * cell :, x - first_column * cell :][:height, :width]
        yield (slice(y, y + height), slice(x, x + width)), part
