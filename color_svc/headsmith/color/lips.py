"""What keeps a strong lip colour from reading as lipstick."""

import cv2
import numpy as np
from jaxtyping import Float32

from headsmith.color.curves import tone_curve
from headsmith.color.grid import GREEN, Overview

BORDER_SIGMA_CELLS = 0.9
BORDER_FADE = 1.3
"""How much of the colour fades for each share of a cell's surroundings that is skin."""
MOTTLE_SIGMA_CELLS = 1.5
MOTTLE_FADE = 1.5
"""How much of the colour fades for each share by which a cell is paler than its surroundings."""
MOST_FADE = 0.7


def lip_fade(
    overview: Overview, sources: Float32[np.ndarray, "5 3"], targets: Float32[np.ndarray, "5 3"]
) -> Float32[np.ndarray, "G G 3"]:
    """A shift toward the skin's colour, at the border of the lips and in their pale patches.

    It acts only on what contrast with the skin the lips gain, so natural lips keep the border that G_R gave them.
    """
    (old_skin, old_lips), (skin, lips) = sources[:2], targets[:2]
    before, after = (float(np.linalg.norm(each - skin)) for each in (tone_curve(old_lips, old_skin, skin), lips))
    gained = 1 - before / after if after > before else 0.0
    border = cv2.GaussianBlur(overview.coverage["skin"] / np.float32(255), (0, 0), BORDER_SIGMA_CELLS)
    green = overview.variation[..., GREEN] / max(old_lips[GREEN], 1)
    pallor = green - cv2.GaussianBlur(green, (0, 0), MOTTLE_SIGMA_CELLS)
    fade = (BORDER_FADE * border + MOTTLE_FADE * pallor).clip(0, MOST_FADE)
    return np.asarray(fade[..., None] * (gained * (skin - lips)))
