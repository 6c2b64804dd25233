"""Where each texel looks in a person's grain tiles.

The skin is cut into ragged patches about a centimetre across. Each shows its own part of the tile, turned to the
grain of the skin there. Patches are laid on the head, not in the atlas, so they run across seams, keep their size in
millimetres, and never repeat on a grid.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float32, Int32, UInt8, UInt16

from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy
from headsmith.rendermap.detail.planes import Plane, expand

TILE_MM = 51.2
TILE_SHARE = 4
"""An output is this many times as wide as the sharpest mip of its tiles."""
MIPS = 7
MIP_RATIO = 2**-0.5
# Bilinear lookups blur, so a mip's texels are this much smaller than the atlas's.
MIP_SHARPNESS = 0.8
EDGE_FADE_UV = 0.0007

Cells = Int32[np.ndarray, "rows columns"]


def mip_sides(size: int) -> np.ndarray:
    return np.asarray(np.rint(size / TILE_SHARE * MIP_RATIO ** np.arange(MIPS)).astype(int))


def mip_sheet(tile: UInt8[np.ndarray, "side side 4"]) -> UInt8[np.ndarray, "rows columns 4"]:
    """A tile's mips, side by side."""
    mips = [tile]
    for side in mip_sides(len(tile) * TILE_SHARE)[1:].tolist():
        mips.append(expand(mips[max(0, len(mips) - 2)], side))
    return np.hstack([cv2.copyMakeBorder(mip, 0, len(tile) - len(mip), 0, 0, cv2.BORDER_REPLICATE) for mip in mips])


@dataclass(frozen=True, eq=False)
class PatchMap:
    """A cell is the part of one patch on one triangle. There the lookup is an affine function of the UVs."""

    size: int
    cell_patches: UInt16[np.ndarray, " cells"]
    coefficients: Float32[np.ndarray, "3 2 cells"]
    """What u, v and 1 each add to the column and the row in a `mip_sheet`."""

    @classmethod
    def lay(cls, anatomy: Anatomy, size: int) -> Self:
        frames, sides = anatomy.arrays["patch_frames"], mip_sides(size)
        wanted = TILE_MM * size / (MIP_SHARPNESS * anatomy.arrays["patch_spans_mm"])
        mips = np.abs(np.log(sides / wanted[:, None])).argmin(axis=1)
        to_sheet = frames * (sides[mips] / TILE_MM).astype(np.float32)[:, None, None]
        to_sheet[:, 0, 3] += (np.cumsum(sides) - sides)[mips]

        chosen = to_sheet[anatomy.arrays["cell_patches"]]
        affine = chosen[..., :3] @ anatomy.triangle_maps[anatomy.arrays["cell_triangles"]]
        affine[..., 2] += chosen[..., 3] - 0.5
        return cls(size, anatomy.arrays["cell_patches"].astype(np.uint16), affine.transpose(2, 1, 0).copy())

    def lookups(self, cells: Cells, window: tuple[slice, slice]) -> Float32[np.ndarray, "2 height width"]:
        """The column and the row in a `mip_sheet`, over a window of the output that holds these cells."""
        factor = self.size // FIELD_SIZE
        v, u = ((np.arange(span.start, span.stop, dtype=np.float32) + 0.5) / self.size for span in window)
        stacked = self.coefficients.take(cells, axis=2).reshape(-1, cells.shape[1])
        widened = cv2.resize(stacked, None, fx=factor, fy=1, interpolation=cv2.INTER_NEAREST)
        by_u, by_v, origin = widened.reshape(3, 2, len(cells), 1, len(u))
        return np.asarray(by_u * u + origin + by_v * v.reshape(-1, factor, 1)).reshape(2, len(v), len(u))

    def away_from_edges(self, cells: Cells) -> Plane:
        """Below 1 where patches meet. The grain must dip there, or their steps would show in the normals."""
        factor, cross = self.size // FIELD_SIZE, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        patches = cv2.resize(self.cell_patches.take(cells), None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        inner = (cv2.morphologyEx(patches, cv2.MORPH_GRADIENT, cross) == 0).view(np.uint8)
        fade_texels = EDGE_FADE_UV * self.size
        distances = inner + np.float32(0.5)
        for _ in range(1, round(fade_texels)):
            inner = cv2.erode(inner, cross)
            distances += inner
        return np.asarray(distances / fade_texels)
