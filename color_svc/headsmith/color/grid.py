"""The coarse grid on which G_CT works, and the ways to it and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float32, Int, UInt8

from headsmith.color.medians import COLOR_REGIONS, Texels, Window, region_masks, semantic_map

GRID = 128
"""Rows and columns of the maps that the network sees."""
GREEN = 1
SHADING_SIGMA_CELLS = 1.0
LEAST_WEIGHT = 0.02
"""Where hair or a lining leaves less of a cell than this, its shading fades to none."""


@dataclass(frozen=True, eq=False)
class Overview:
    """An albedo on the grid."""

    coverage: dict[str, UInt8[np.ndarray, "G G"]]
    labels: Int[np.ndarray, "G G"]
    """The index in `COLOR_REGIONS` of the region that covers most of each cell."""
    variation: Float32[np.ndarray, "G G 3"]
    """The albedo less its semantic map, in levels."""
    shading: Float32[np.ndarray, "G G"]
    """The variation of green, smoothed, where hair, ink and linings do not hide it."""

    @classmethod
    def of(
        cls,
        albedo: UInt8[np.ndarray, "H W 3"],
        regions: UInt8[np.ndarray, "H W 4"],
        palette: Float32[np.ndarray, "5 3"],
    ) -> Self:
        regions = to_grid(regions)
        coverage = region_masks(regions)
        variation = to_grid(albedo).astype(np.float32) - semantic_map(regions, palette)
        weight = np.square(1 - coverage["kept"] / np.float32(255))
        total, weight = (
            cv2.GaussianBlur(each, (0, 0), SHADING_SIGMA_CELLS) for each in (variation[..., GREEN] * weight, weight)
        )
        shading = total / np.maximum(weight, LEAST_WEIGHT)
        return cls(coverage, np.argmax([coverage[name] for name in COLOR_REGIONS], axis=0), variation, shading)


def to_grid(image: UInt8[np.ndarray, "H W C"]) -> UInt8[np.ndarray, "G G C"]:
    """The mean of 16 texels in each cell."""
    sampled = cv2.resize(image, (2 * GRID, 2 * GRID), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(sampled, (GRID, GRID), interpolation=cv2.INTER_AREA)


def enlarge(field: Float32[np.ndarray, "G G *C"], window: Window, size: int) -> Float32[np.ndarray, "rows columns *C"]:
    """A window of the field, once it is enlarged to `size`."""
    cell = size // GRID
    rows, columns = (
        slice(max(each.start - cell // 2, 0) // cell, (each.stop - 1 + cell // 2) // cell + 1) for each in window
    )
    enlarged = cv2.resize(field[rows, columns], None, fx=cell, fy=cell, interpolation=cv2.INTER_LINEAR)
    top, left = rows.start * cell, columns.start * cell
    return enlarged[window[0].start - top : window[0].stop - top, window[1].start - left : window[1].stop - left]


def sample(fields: Sequence[Float32[np.ndarray, "G G"]], texels: Texels, size: int) -> list[Float32[np.ndarray, "1 N"]]:
    """Some texels of each field, once it is enlarged to `size`."""
    down, across = (((index[None] + 0.5) * GRID / size - 0.5).astype(np.float32) for index in texels)
    return [cv2.remap(field, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for field in fields]
