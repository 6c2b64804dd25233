"""Between sRGB and linear light (IEC 61966-2-1), both from 0 to 1."""

import numpy as np
from jaxtyping import Float

from headsmith.core.palette import to_levels

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def srgb_to_linear(srgb: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    return np.asarray(np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4))


def linear_to_srgb(linear: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    return np.asarray(np.where(linear < 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055))


def hex_to_linear(color: str) -> Float[np.ndarray, " 3"]:
    return srgb_to_linear(to_levels(color) / 255)
