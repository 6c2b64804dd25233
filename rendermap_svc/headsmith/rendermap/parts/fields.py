"""Small images that the parts' textures are mixed from, in linear light."""

from functools import cache

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.core.linear_light import linear_to_srgb

Field = Float[np.ndarray, "rows columns"]
Image = Float[np.ndarray, "rows columns 3"]
# OpenCV draws at fixed-point positions with this many bits after the point.
SUBPIXEL_BITS = 4
LINEAR_LEVELS = 2**14


def noise(
    rng: np.random.Generator, shape: tuple[int, int], cells: tuple[int, int]
) -> Float32[np.ndarray, "rows columns"]:
    """Smooth noise with a deviation near 1, and this many cells down and across."""
    coarse = rng.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)


def bell(distance: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(-np.square(distance / width)))


def mix(under: np.ndarray | tuple[float, ...], over: np.ndarray | tuple[float, ...], cover: Field) -> Image:
    """The image lies in memory channel by channel, in which order NumPy works on it several times faster."""
    below, above = np.asarray(under, np.float32), np.asarray(over, np.float32)
    share = np.asarray(cover, np.float32)
    planes = [below[..., channel] + (above[..., channel] - below[..., channel]) * share for channel in range(3)]
    return np.moveaxis(np.stack(planes), 0, -1)


def median_color(image: Image, where: np.ndarray) -> Float32[np.ndarray, " 3"]:
    return np.array([np.median(image[..., channel][where]) for channel in range(3)], np.float32)


def encode_albedo(linear: Image) -> UInt8[np.ndarray, "rows columns 3"]:
    steps = (np.moveaxis(linear, -1, 0) * LINEAR_LEVELS).clip(0, LINEAR_LEVELS - 1).astype(np.uint16)
    return np.asarray(cv2.merge([_srgb_levels().take(plane) for plane in steps]))


@cache
def _srgb_levels() -> UInt8[np.ndarray, " LINEAR_LEVELS"]:
    return encode_levels(linear_to_srgb((np.arange(LINEAR_LEVELS) + 0.5) / LINEAR_LEVELS))


def encode_levels(values: np.ndarray) -> UInt8[np.ndarray, "..."]:
    return np.asarray(np.rint(np.clip(values, 0, 1) * 255), np.uint8)


def encode_bumps(height_mm: Field, texel_mm: tuple[float, float]) -> UInt8[np.ndarray, "rows columns 3"]:
    """The tangent-space normal map, Y+, of a height field whose texels are this tall and wide."""
    down, right = np.gradient(height_mm, *texel_mm)
    normals = np.stack([-right, down, np.ones_like(right)], -1)
    return encode_levels(0.5 + 0.5 * normals / np.sqrt(1 + right**2 + down**2)[..., None])
