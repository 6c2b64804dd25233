"""Region medians and semantic colour maps (MUNCH 4.3)."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float, Float32, Int, UInt8

from headsmith.core.maps import REGION_CHANNELS
from headsmith.core.regions import PackMasks

COLOR_REGIONS = ("skin", "lips", "brows", "tongue")
LAYERS = ("skin", *REGION_CHANNELS)
CORE_SHARE = 0.9
"""A region is measured where its coverage is at least this share of its peak."""
MOST_SAMPLES = 20_000
SKIN_LATTICE = 512
"""Skin and hair cover so much that they are sampled on a lattice of at most this many rows."""
BROW_CONTRAST = (0.2, 0.5)
"""Within the pack's brow mask, a texel goes from skin to hair as it differs from the skin by these shares."""

Texels = tuple[Int[np.ndarray, " N"], Int[np.ndarray, " N"]]


@dataclass(frozen=True, eq=False)
class Survey:
    """An albedo's layers: how much of each texel they cover, where they are purest, and their medians there."""

    coverage: dict[str, UInt8[np.ndarray, "H W"]]
    cores: dict[str, Texels]
    medians: dict[str, Float[np.ndarray, " 3"]]
    """sRGB levels. A layer that covers nothing is left out."""

    @classmethod
    def of(
        cls,
        albedo: UInt8[np.ndarray, "H W 3"],
        regions: UInt8[np.ndarray, "H W 4"],
        probe: UInt8[np.ndarray, "M M"],
    ) -> Self:
        coverage = region_masks(regions)
        cores = {name: _core(coverage[name]) for name in COLOR_REGIONS[1:]}
        step = max(1, len(albedo) // SKIN_LATTICE)
        skin, kept = (np.ascontiguousarray(coverage[name][::step, ::step]) for name in ("skin", "kept"))
        probed = skin * (cv2.resize(probe, skin.shape, interpolation=cv2.INTER_NEAREST) > 127)
        for name, mask in (("skin", probed if probed.any() else skin), ("kept", kept)):
            rows, columns = _core(mask)
            cores[name] = rows * step, columns * step
        cores = {name: core for name, core in cores.items() if len(core[0])}
        return cls(coverage, cores, {name: _median(albedo[core]) for name, core in cores.items()})

    def palette(self) -> Float32[np.ndarray, "5 3"]:
        """The median of each of `LAYERS`."""
        return np.array([self.medians.get(name, np.zeros(3)) for name in LAYERS], np.float32)


def region_medians(
    albedo: UInt8[np.ndarray, "H W 3"], regions: UInt8[np.ndarray, "H W 4"] | None, masks: PackMasks
) -> dict[str, Float[np.ndarray, " 3"]]:
    """The sRGB median, from 0 to 255, of the skin (forehead and cheeks), lips, brows and tongue."""
    medians = Survey.of(albedo, guess_regions(albedo, masks) if regions is None else regions, masks.probe).medians
    return {name: medians[name] for name in COLOR_REGIONS if name in medians}


def region_masks(regions: UInt8[np.ndarray, "H W 4"]) -> dict[str, UInt8[np.ndarray, "H W"]]:
    """A grey image for each of `LAYERS`."""
    others = [np.asarray(channel) for channel in cv2.split(regions)]
    skin = cv2.bitwise_not(cv2.add(cv2.add(others[0], others[1]), cv2.add(others[2], others[3])))
    return dict(zip(LAYERS, [skin, *others], strict=True))


def semantic_map(regions: UInt8[np.ndarray, "H W 4"], palette: Float[np.ndarray, "5 3"]) -> UInt8[np.ndarray, "H W 3"]:
    """Each of `LAYERS` in its flat colour, mixed by coverage."""
    return cv2.transform(regions, np.column_stack([(palette[1:] - palette[0]).T / 255, palette[0]]))


def guess_regions(albedo: UInt8[np.ndarray, "H W 3"], masks: PackMasks) -> UInt8[np.ndarray, "H W 4"]:
    """Regions for an albedo that came without any: the pack's masks, with brow hairs told from skin by brightness."""
    masks = masks.resized(len(albedo))
    grey = cv2.cvtColor(albedo, cv2.COLOR_RGB2GRAY)
    skin = max(1.0, float(np.median(grey[masks.probe > 127])))
    hair = np.interp(np.abs(np.arange(256) / skin - 1), BROW_CONTRAST, (0, 255)).astype(np.uint8)
    brows = cv2.min(cv2.LUT(grey, hair), cv2.add(masks.brows, masks.brows))
    return cv2.merge([masks.lips, brows, masks.tongue, np.zeros_like(grey)])


def _core(coverage: UInt8[np.ndarray, "H W"]) -> Texels:
    left, top, width, height = cv2.boundingRect(coverage)
    box = coverage[top : top + height, left : left + width]
    found = np.flatnonzero(box >= int(CORE_SHARE * box.max(initial=0) + 0.5))
    rows, columns = np.divmod(found[:: 1 + len(found) // MOST_SAMPLES], max(width, 1))
    return rows + top, columns + left


def _median(levels: UInt8[np.ndarray, "N 3"]) -> Float[np.ndarray, " 3"]:
    counts = np.array([np.bincount(channel, minlength=256) for channel in levels.T])
    return np.asarray(np.argmax(2 * counts.cumsum(axis=1) >= len(levels), axis=1), np.float64)
