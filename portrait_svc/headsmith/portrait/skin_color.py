"""The skin colour in a picture.

The reconstructor cannot tell dim light from dark skin, so it leans toward a middle tone, and would lighten everyone
who is dark. The picture's own pixels, taken as ordinarily exposed, do not.
"""

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.linear_light import LUMINANCE, linear_to_srgb, srgb_to_linear

LIT_QUANTILES = (0.55, 0.9)
"""Below lie shade, brows, lips and eyes. Above lie highlights."""
USUAL_LIGHT = 0.85
"""Lit skin in a picture, over its own colour, in sRGB."""
SHEEN = 0.01
"""White light that the surface of any skin reflects, in linear light. It would grey a dark colour."""
FULL_SATURATION = 0.15
"""Toward black and white, the hue is the reconstructor's."""


def with_seen_skin(guessed: Float[np.ndarray, "4 3"], pixels: Float[np.ndarray, "K 3"]) -> Float32[np.ndarray, "4 3"]:
    """`FACE_COLORS`, with the skin as the pixels at the inner landmarks show it, and the lips in step with it."""
    first, last = (round(share * len(pixels)) for share in LIT_QUANTILES)
    lit = srgb_to_linear(pixels[(pixels @ LUMINANCE).argsort()[first:last]].mean(0))
    seen = linear_to_srgb(lit - min(SHEEN, lit.min() / 2)) / USUAL_LIGHT + 1e-3
    in_guessed_hue = guessed[0] * (seen @ LUMINANCE) / (guessed[0] @ LUMINANCE)
    skin = in_guessed_hue + min(1, np.ptp(seen) / seen.max() / FULL_SATURATION) * (seen - in_guessed_hue)
    return np.asarray(np.vstack([guessed[:2] * skin / guessed[0], guessed[2:]]).clip(0, 1), np.float32)
