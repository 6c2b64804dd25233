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
BAND_TEXELS = 2**17
"""How many texels are worked on at once, so that they stay in the processor's cache."""

Texels = tuple[Int[np.ndarray, " N"], Int[np.ndarray, " N"]]
Window = tuple[slice, slice]


@dataclass(frozen=True, eq=False)
class Survey:
    """An albedo's layers: where they lie, where they are purest, and their medians there."""

    windows: dict[str, list[Window]]
    """Parts of bands, which together hold all of a region."""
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
        size = len(albedo)
        rows = BAND_TEXELS // size
        bands = [slice(top, min(top + rows, size)) for top in range(0, size, rows)]
        peaks = region_masks(np.array([regions[band].max(axis=0) for band in bands]))
        windows, cores = {"skin": [(band, slice(0, size)) for band in bands]}, {}
        for channel, name in enumerate(COLOR_REGIONS[1:]):
            windows[name] = _windows(bands, peaks[name])
            if windows[name]:
                cores[name] = _core(regions[..., channel], windows[name], int(peaks[name].max()))

        step = max(1, size // SKIN_LATTICE)
        # One word a texel, which is copied several times faster than four bytes.
        words = np.ascontiguousarray(regions).view(np.uint32)[::step, ::step]
        lattice = region_masks(words.copy().view(np.uint8))
        skin = lattice["skin"]
        probed = skin * (cv2.resize(probe, skin.shape, interpolation=cv2.INTER_NEAREST) > 127)
        for name, mask in (("skin", probed if probed.any() else skin), ("kept", lattice["kept"])):
            if mask.any():
                down, across = _core(mask, [(slice(0, len(mask)),) * 2], int(mask.max()))
                cores[name] = down * step, across * step
        return cls(windows, cores, {name: _median(pick(albedo, core)) for name, core in cores.items()})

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


def pick(image: UInt8[np.ndarray, "H W C"], texels: Texels) -> UInt8[np.ndarray, "N C"]:
    """`image[texels]`, several times faster."""
    return np.asarray(image.reshape(-1, image.shape[2]).take(texels[0] * image.shape[1] + texels[1], axis=0))


def _windows(bands: list[slice], peaks: UInt8[np.ndarray, "bands W"]) -> list[Window]:
    """In each band that a region reaches, the columns from its first to its last."""
    columns = [np.flatnonzero(row) for row in peaks]
    return [(band, slice(int(at[0]), int(at[-1]) + 1)) for band, at in zip(bands, columns, strict=True) if len(at)]


def _core(coverage: UInt8[np.ndarray, "H W"], windows: list[Window], peak: int) -> Texels:
    found = []
    for rows, columns in windows:
        inside = coverage[rows, columns] >= round(CORE_SHARE * peak)
        found.append(np.add(np.divmod(np.flatnonzero(inside), inside.shape[1]), [[rows.start], [columns.start]]))
    texels = np.hstack(found)
    down, across = texels[:, :: 1 + texels.shape[1] // MOST_SAMPLES]
    return down, across


def _median(levels: UInt8[np.ndarray, "N 3"]) -> Float[np.ndarray, " 3"]:
    counts = np.array([np.bincount(channel, minlength=256) for channel in levels.T])
    return np.asarray(np.argmax(2 * counts.cumsum(axis=1) >= len(levels), axis=1), np.float64)
