"""The square of a picture that the reconstructor looks at. Places are in pixels, from the picture's corner."""

import cmath
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

CROP_METRES = 0.225
"""The side of a crop, on a head of the mean size."""


@dataclass(frozen=True)
class Crop:
    centre: complex
    half_side: complex
    """From the centre to the middle of the crop's right edge."""

    @classmethod
    def around(cls, points: Float[np.ndarray, "K 3"], mean: Float[np.ndarray, "K 3"], roll: float = 0.0) -> Self:
        """About a head's landmarks, whose depth is in pixels too. `mean` has the mean head's, in metres."""
        pixels_per_metre = np.sqrt(points.var(0).sum() / mean.var(0).sum())
        return cls(complex(*points[:, :2].mean(0)), cmath.rect(CROP_METRES / 2 * pixels_per_metre, roll))

    def moved(self, shift: complex, turn: complex) -> Self:
        """`shift` is in half sides. `turn` has the logarithm of the growth, and the roll in radians."""
        return type(self)(self.centre + shift * self.half_side, self.half_side * cmath.exp(turn))

    def to_picture(self, points: Float[np.ndarray, "K 3"]) -> Float32[np.ndarray, "K 3"]:
        """From the crop's own coordinates, which run from -1 to 1."""
        places = self.centre + self.half_side * (points[:, 0] + 1j * points[:, 1])
        return np.column_stack([places.real, places.imag, abs(self.half_side) * points[:, 2]]).astype(np.float32)

    def from_picture(self, points: Float[np.ndarray, "K 3"]) -> Float32[np.ndarray, "K 3"]:
        """Depths come out relative to their mean."""
        depths = points[:, 2] - points[:, 2].mean()
        return type(self)(-self.centre / self.half_side, 1 / self.half_side).to_picture(np.c_[points[:, :2], depths])

    def cut(self, picture: UInt8[np.ndarray, "rows columns C"], size: int) -> UInt8[np.ndarray, "size size C"]:
        """The picture's edge pixels go on beyond it. A crop of over twice `size` pixels will alias."""
        step = 2 * self.half_side / size
        first = self.centre + (step / 2 - self.half_side) * (1 + 1j) - (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)
