"""A user's image, laid on the reference head like a transfer, so that it crosses seams and keeps its size."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.details import PAPER_LEVEL, Tattoo, TattooSite
from headsmith.core.surface import smoothstep, unit
from headsmith.rendermap.detail.anatomy import Anatomy, Field

# A point near the middle of each site, in millimetres, and the direction that the site faces.
SITES: dict[TattooSite, tuple[tuple[float, float, float], tuple[float, float, float]]] = {
    "neck_left": ((50, -108, -80), (1, 0, 0.15)),
    "neck_right": ((-50, -108, -80), (-1, 0, 0.15)),
    "throat": ((0, -140, -40), (0, -0.2, 1)),
    "nape": ((0, -108, -135), (0, 0.15, -1)),
    "cheek_left": ((50, -34, 2), (0.8, -0.1, 0.6)),
    "cheek_right": ((-50, -34, 2), (-0.8, -0.1, 0.6)),
    "temple_left": ((63, 2, -14), (1, 0, 0.4)),
    "temple_right": ((-63, 2, -14), (-1, 0, 0.4)),
    "forehead": ((0, 44, 22), (0, 0.25, 1)),
    "scalp_left": ((72, 46, -75), (1, 0.2, 0)),
    "scalp_right": ((-72, 46, -75), (-1, 0.2, 0)),
    "scalp_back": ((0, 30, -166), (0, 0, -1)),
}
INK_SPREAD_MM = 0.16
# Ink lies under the epidermis, so its black is a dark blue-green: the share of each channel that it lets through.
BLACK_INK = (0.25, 0.32, 0.38)


@dataclass(frozen=True, eq=False)
class Ink:
    absorbed: UInt8[np.ndarray, "rows columns 3"]
    """The share of each channel that the ink takes."""
    columns: Field
    """Where each texel looks in `absorbed`, like `rows`."""
    rows: Field
    reach: Field
    """1 on the skin that faces the transfer."""

    @classmethod
    def lay(cls, anatomy: Anatomy, tattoo: Tattoo, size: int) -> Self:
        near, facing = SITES[tattoo.site]
        outward = unit(np.array(facing, np.float32))
        right = unit(np.cross(np.array((0, 1, 0), np.float32), outward))
        offsets = anatomy.positions_mm - np.array(near, np.float32)[:, None, None]
        x, y, height = np.einsum("ij,jrc->irc", np.array([right, np.cross(outward, right), outward]), offsets)
        middle = np.where(anatomy.arrays["covered"], x * x + y * y + 0.1 * height**2, np.inf).argmin()
        drop = height.flat[middle] - height
        # The arc of the circle through the middle and a point stands in for the distance over the skin.
        half_turn = np.arctan2(np.abs(drop), np.hypot(x, y)).clip(1e-3, 1.2)
        unrolled = 2 * half_turn / np.sin(2 * half_turn)

        image = cv2.convertScaleAbs(tattoo.pixels(), alpha=255 / PAPER_LEVEL)
        texel_mm = float(anatomy.span_mm.flat[middle]) / size
        width = max(2, round(tattoo.width_mm / texel_mm))
        # A tall, thin image is narrowed until it is no taller than the atlas.
        scale = min(width / image.shape[1], size / image.shape[0])
        shape = [max(1, round(scale * length)) for length in image.shape[1::-1]]
        image = cv2.resize(255 - image, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
        absorbed = (cv2.GaussianBlur(image, (0, 0), INK_SPREAD_MM / texel_mm) * np.subtract(1, BLACK_INK)).astype(
            np.uint8
        )
        bare = (1 - anatomy["inside"]) * (1 - anatomy["ears"]) * (1 - anatomy["lips"])
        return cls(
            absorbed,
            columns=x * unrolled / texel_mm + (shape[0] - 1) / 2,
            rows=-y * unrolled / texel_mm + (shape[1] - 1) / 2,
            reach=bare * smoothstep(1.05, 0.9, half_turn * smoothstep(10, 25, np.abs(drop))),
        )
