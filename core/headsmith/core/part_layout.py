"""Where things lie in the textures of parts: the geometry stage lays UVs by it, and the render-map stage paints by it.

UVs are glTF's: (0, 0) is the top left corner of the image.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

IRIS_RADIUS_MM = 5.85
PUPIL_RADIUS_MM = 1.8
# The eye is a disc about its pupil, with the temple to the right. The iris gets half of the disc's width.
EYE_DISTANCES_MM = (0.0, 6.6, 19.0, 30.0)
EYE_UV_RADII = (0.0, 0.27, 0.46, 0.495)

# Half of each dental arch runs across the teeth's texture, from the midline at the left.
ARCH_TEXTURE_MM = 60.0
GUM_ROWS = (0.77, 0.99)
# A tooth's rows run from the middle of its biting surface, past its edge (0) and its neck (1), to its root.
CROWN_SPAN = (-0.3, 1.3)

# The tear line's rows run from the lid to the eyeball; its columns hold the upper lid, the lower lid and the caruncle.
TEARLINE_COLUMNS = {"upper": (0.03, 0.34), "lower": (0.41, 0.72), "caruncle": (0.78, 0.97)}


@dataclass(frozen=True)
class Arch:
    """The crowns of one side of a jaw, from the central incisor to the second molar, at their mean adult sizes."""

    widths_mm: tuple[float, ...]
    heights_mm: tuple[float, ...]
    depths_mm: tuple[float, ...]
    rows: tuple[float, float]

    @property
    def contacts_mm(self) -> Float[np.ndarray, " 8"]:
        """How far along the arch each tooth meets the next."""
        return np.cumsum((0.0, *self.widths_mm))

    def across(self, along_mm: Float[np.ndarray, "*N"]) -> Float[np.ndarray, "*N"]:
        """Where on its own tooth a place along the arch lies, from -1 nearest the midline to 1."""
        count = np.interp(np.abs(along_mm), self.contacts_mm, np.arange(len(self.contacts_mm)))
        return np.asarray(2 * (count % 1) - 1)

    def gum_line(self, along_mm: Float[np.ndarray, "*N"]) -> Float[np.ndarray, "*N"]:
        """The share of the crown's height that the gum leaves bare: all in the middle, and less between teeth."""
        papilla = np.interp(np.abs(along_mm), (0, 20, 45), (0.40, 0.36, 0.22))
        return np.asarray(1 - papilla * np.abs(self.across(along_mm)) ** 2.4)

    def uvs(self, along_mm: Float[np.ndarray, "*N"], height: Float[np.ndarray, "*N"]) -> Float[np.ndarray, "*N 2"]:
        return np.stack(np.broadcast_arrays(arch_column(along_mm), np.interp(height, CROWN_SPAN, self.rows)), -1)


UPPER_ARCH = Arch(
    widths_mm=(8.6, 6.6, 7.6, 7.0, 6.7, 10.2, 9.4),
    heights_mm=(10.2, 8.6, 9.8, 8.0, 7.2, 6.4, 6.0),
    depths_mm=(6.8, 6.0, 7.8, 9.0, 9.0, 11.0, 10.8),
    rows=(0.01, 0.36),
)
LOWER_ARCH = Arch(
    widths_mm=(5.3, 5.9, 6.8, 7.0, 7.1, 11.0, 10.4),
    heights_mm=(8.2, 8.3, 8.8, 7.7, 7.4, 6.8, 6.4),
    depths_mm=(5.6, 6.0, 7.2, 7.6, 8.2, 10.2, 10.0),
    rows=(0.39, 0.74),
)


def arch_column(along_mm: Float[np.ndarray, "*N"]) -> Float[np.ndarray, "*N"]:
    """The U of a place along an arch. The margin keeps a repeating sampler from reaching the far edge."""
    return np.asarray(0.02 + 0.96 * np.abs(along_mm) / ARCH_TEXTURE_MM)


@dataclass(frozen=True)
class CardAtlas:
    """Hair cards side by side, with roots at the bottom: `variants` cards of each kind."""

    hairs: tuple[int, ...]
    """How many hairs each kind of card holds."""
    variants: int

    def width(self, hairs: int) -> float:
        """The width of a card, in thicknesses of one of its hairs at the root."""
        return 3.5 * hairs - 0.5

    def columns(self, hairs: int, variant: Int[np.ndarray, " N"]) -> Float[np.ndarray, "N 2"]:
        """The left and right U of cards. Each is as wide in the atlas as on the head, so all hairs are as sharp."""
        widths = [self.width(count) for count in self.hairs]
        kind = self.hairs.index(hairs)
        left = self.variants * sum(widths[:kind]) + variant * widths[kind]
        return np.asarray(np.stack([left, left + widths[kind]], -1) / (self.variants * sum(widths)))


CARD_ROWS = (0.97, 0.03)
"""The V of a card's root and tip."""
BROW_CARDS = CardAtlas(hairs=(1, 2), variants=8)
"""A variant is one of `brow_growth.brow_shades`."""
LASH_CARDS = CardAtlas(hairs=(1, 2, 3, 5, 14), variants=4)
