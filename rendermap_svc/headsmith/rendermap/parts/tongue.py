"""The tongue's rectangle of the skin atlas.

Its columns run around the tongue, with the top surface in the middle, and its rows from the root down to the tip.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.linear_light import hex_to_linear
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import Image, bell, encode_albedo, encode_bumps, encode_levels, mix, noise

LENGTH_MM = 70.0
GIRTH_MM = 75.0
# The top surface ends this far from the middle column, where the rectangle's edge is 1.
EDGE = 0.66
PAPILLA_MM = 0.7
CACHED_SIZES = 4


class TongueMaps(NamedTuple):
    albedo: UInt8[np.ndarray, "rows columns 3"]
    normal: UInt8[np.ndarray, "rows columns 3"]
    gloss: UInt8[np.ndarray, "rows columns"]
    occlusion: UInt8[np.ndarray, "rows columns"]


def paint_tongue(rows: int, columns: int, color: str) -> TongueMaps:
    """A furred top with a groove and red papillae, and a smooth, veined underside. Its median is `color`."""
    tint, maps = _uncolored(rows, columns)
    return TongueMaps(encode_albedo(tint * hex_to_linear(color).astype(np.float32)), *maps)


@lru_cache(CACHED_SIZES)
def _uncolored(rows: int, columns: int) -> tuple[Image, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The albedo over its median, and the other maps."""
    rng = stream(0, "tongue")
    shape = (rows, columns)
    forward = np.linspace(0, 1, rows, dtype=np.float32)[:, None]
    aside = np.abs(np.linspace(-1, 1, columns, dtype=np.float32))[None]
    top = smoothstep(EDGE + 0.06, EDGE - 0.12, aside)

    def grain(cell_mm: float) -> np.ndarray:
        return noise(rng, shape, (min(rows, round(LENGTH_MM / cell_mm)), min(columns, round(GIRTH_MM / cell_mm))))

    blotches, fur, buds = grain(6.0), grain(PAPILLA_MM / 2), smoothstep(1.1, 1.9, grain(PAPILLA_MM)) * top
    groove = bell(aside + 0.006 * blotches, 0.035) * smoothstep(0.97, 0.8, forward)
    coat = (
        smoothstep(0.55, 0.1, aside + 0.05 * blotches)
        * smoothstep(1.02, 0.7, forward)
        * (0.8 + 0.25 * fur + 0.2 * grain(1.6))
    )
    veins = bell(aside - 0.88 + 0.012 * blotches, 0.025) * smoothstep(0.95, 0.7, forward)

    tint = mix((0.92, 0.8, 0.84), (1.0, 1.35, 1.3), 0.7 * coat)
    tint = mix(tint, (1.05, 0.66, 0.68), 0.7 * buds)
    tint = mix(tint, (0.55, 0.62, 0.95), 0.6 * veins)
    tint *= (1 + 0.06 * blotches + 0.08 * fur * top - 0.3 * groove)[..., None]
    tint *= (0.12 + 0.88 * smoothstep(0.0, 0.55, forward))[..., None]
    tint /= np.median(tint[:, :: 1 + columns // 64], axis=(0, 1))

    height_mm = cv2.GaussianBlur(0.05 * fur * top + 0.14 * buds - 0.5 * groove + 0.12 * blotches, (3, 3), 0.6)
    normal = encode_bumps(height_mm, (LENGTH_MM / rows, GIRTH_MM / columns))
    gloss = encode_levels(0.8 - 0.08 * top - 0.12 * coat)
    occlusion = encode_levels((0.08 + 0.82 * smoothstep(0.15, 1.0, forward)) * (0.6 + 0.4 * top))
    return tint, (normal, gloss, occlusion)
