"""Where each texel looks in a person's grain tiles.

The skin is cut into ragged patches about a centimetre across. Each shows its own part of the tile, turned to the
grain of the skin there. Patches are laid on the head, not in the atlas, so they run across seams, keep their size in
millimetres, and never repeat on a grid.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, expand

TILE_MM = 51.2
TILE_SHARE = 4
"""An output is this many times as wide as the sharpest mip of its tiles."""
MIPS = 7
MIP_RATIO = 2**-0.5
# Bilinear lookups blur, so a mip's texels are this much smaller than the atlas's.
MIP_SHARPNESS = 0.8
EDGE_FADE_UV = 0.0007


def mip_sides(size: int) -> np.ndarray:
    return np.asarray(np.rint(size / TILE_SHARE * MIP_RATIO ** np.arange(MIPS)).astype(int))


def mip_sheet(tile: UInt8[np.ndarray, "side side 4"]) -> UInt8[np.ndarray, "rows columns 4"]:
    """A tile's mips, side by side."""
    mips = [tile]
    for side in mip_sides(len(tile) * TILE_SHARE)[1:].tolist():
        mips.append(expand(mips[max(0, len(mips) - 2)], side))
    return np.hstack([np.pad(mip, ((0, len(tile) - len(mip)), (0, 0), (0, 0)), mode="edge") for mip in mips])


def _grain(anatomy: Anatomy, size: int) -> UInt8[np.ndarray, "H W"]:
    coarse = anatomy.arrays["cell_patches"].astype(np.uint16).take(anatomy.arrays["cells"])
    patches = cv2.resize(coarse, (size, size), interpolation=cv2.INTER_NEAREST)
    steps = cv2.morphologyEx(patches, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    distances = cv2.distanceTransform((steps == 0).view(np.uint8), cv2.DIST_L1, 3, dstType=cv2.CV_8U)
    per_texel = 255 / (EDGE_FADE_UV * size)
    away_from_edges = cv2.convertScaleAbs(distances, alpha=per_texel, beta=per_texel / 2)
    not_plain = expand(cv2.convertScaleAbs(1 - anatomy["plain"], alpha=255), size)
    return np.asarray(cv2.min(away_from_edges, not_plain))


@dataclass(frozen=True, eq=False)
class PatchMap:
    size: int
    lookups: Float32[np.ndarray, "2 H W"]
    """The column and the row in a `mip_sheet`."""
    grain: UInt8[np.ndarray, "H W"]
    """The strength of the skin's grain. It dips where patches meet, or their steps would show in the normals."""

    @classmethod
    def lay(cls, anatomy: Anatomy, size: int) -> Self:
        frames, sides = anatomy.arrays["patch_frames"], mip_sides(size)
        wanted = TILE_MM * size / (MIP_SHARPNESS * anatomy.arrays["patch_spans_mm"])
        mips = np.abs(np.log(sides / wanted[:, None])).argmin(axis=1)
        to_sheet = frames * (sides[mips] / TILE_MM).astype(np.float32)[:, None, None]
        to_sheet[:, 0, 3] += (np.cumsum(sides) - sides)[mips]

        # A cell is the part of one patch on one triangle. There the lookup is an affine function of the UVs.
        chosen = to_sheet[anatomy.arrays["cell_patches"]]
        affine = chosen[..., :3] @ anatomy.triangle_maps[anatomy.arrays["cell_triangles"]]
        affine[..., 2] += chosen[..., 3] - 0.5
        factor, steps = size // FIELD_SIZE, (np.arange(size, dtype=np.float32) + 0.5) / size
        coefficients = np.ascontiguousarray(affine.transpose(2, 1, 0))[:, :, None]
        lookups = np.empty((2, FIELD_SIZE, factor, size), np.float32)
        for row, v in enumerate(steps.reshape(FIELD_SIZE, factor, 1)):
            by_u, by_v, origin = coefficients.take(anatomy.arrays["cells"][row], axis=3).repeat(factor, axis=3)
            np.add(by_u * steps + origin, by_v * v, out=lookups[:, row])
        return cls(size, lookups.reshape(2, size, size), _grain(anatomy, size))

    def look_up(self, sheet: UInt8[np.ndarray, "rows columns 4"], window: tuple[slice, slice]) -> Sequence[np.ndarray]:
        """The sheet's four channels over a part of the atlas."""
        columns, rows = self.lookups[:, *window]
        return cv2.split(cv2.remap(sheet, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))
