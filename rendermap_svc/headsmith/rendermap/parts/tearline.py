"""The tear line's texture: a wet film that shades the eyeball where the lids meet it, and the pink caruncle."""

import numpy as np
from jaxtyping import UInt8

from headsmith.core.part_layout import TEARLINE_COLUMNS
from headsmith.core.surface import smoothstep
from headsmith.rendermap.parts.fields import encode_albedo, encode_levels, mix

SIZE = 64
# Linear albedos.
SHADOW = (0.035, 0.016, 0.012)
WATERLINE = (0.30, 0.125, 0.105)
CARUNCLE = (0.34, 0.125, 0.105)
PLICA = (0.40, 0.19, 0.165)


def paint_tearline() -> UInt8[np.ndarray, "rows rows 4"]:
    places = (np.arange(SIZE) + 0.5) / SIZE
    outward = np.broadcast_to(places[:, None], (SIZE, SIZE))
    fade = smoothstep(0.95, 0.2, outward)
    rim = 0.9 * smoothstep(0.0, 0.22, outward)
    kinds = {
        "upper": (mix(WATERLINE, SHADOW, smoothstep(0.0, 0.2, outward)), 0.8 * fade**1.3),
        "lower": (mix(WATERLINE, SHADOW, 0.6 * smoothstep(0.2, 0.7, outward)), 0.6 * fade),
        "caruncle": (mix(CARUNCLE, PLICA, smoothstep(0.45, 0.8, outward)), smoothstep(0.97, 0.65, outward) * rim),
    }
    nearest = np.abs(places[:, None] - [np.mean(TEARLINE_COLUMNS[name]) for name in kinds]).argmin(1)
    images = [np.dstack([encode_albedo(color), encode_levels(cover)]) for color, cover in kinds.values()]
    return np.asarray(np.choose(nearest[None, :, None], images), np.uint8)
