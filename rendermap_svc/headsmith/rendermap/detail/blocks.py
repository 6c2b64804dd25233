"""The output, cut into squares that stay in the cache, each with all that is the same there on every head."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float32, Int8, UInt8

from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field
from headsmith.rendermap.detail.patches import PatchMap
from headsmith.rendermap.detail.planes import Plane

BLOCK_SIDE = 256
FULL_GRAIN = 127
INNER_LIP_LOSS = 0.2

Slices = tuple[slice, slice]
Levels = UInt8[np.ndarray, "rows columns"]


@dataclass(frozen=True)
class Window:
    """A square of the output. Planes cover its `surround`, which has one more texel of the fields on each side."""

    size: int
    own: Slices
    surround: Slices
    own_in_surround: Slices

    @classmethod
    def at(cls, size: int, top: int, left: int) -> Self:
        margin = size // FIELD_SIZE

        def spans(start: int) -> tuple[slice, slice, slice]:
            first, end = max(start - margin, 0), start + BLOCK_SIDE
            return slice(start, end), slice(first, min(end + margin, size)), slice(start - first, end - first)

        return cls(size, *zip(spans(top), spans(left), strict=True))

    def crop(self, layer: np.ndarray) -> np.ndarray:
        """The part of a layer of any size that lies here."""
        (rows, columns), factor = self.surround, self.size // len(layer)
        return layer[rows.start // factor : rows.stop // factor, columns.start // factor : columns.stop // factor]

    def enlarge(self, part: np.ndarray) -> Plane:
        """What `crop` gave, at the output's scale. It is never the same array."""
        rows, columns = self.surround
        return np.asarray(cv2.resize(part, (columns.stop - columns.start, rows.stop - rows.start)))

    def expand(self, layer: Float32[np.ndarray, "side side"]) -> Plane:
        return self.enlarge(self.crop(layer))

    def view(self, layer: Float32[np.ndarray, "side side"]) -> Plane:
        """As `expand`, for a plane that is only read."""
        return self.crop(layer) if len(layer) == self.size else self.expand(layer)

    def touches(self, field: Field) -> bool:
        return cv2.hasNonZero(self.crop(field))

    def levels(self, plane: Plane, scale: float = 255, zero: float = 0) -> Levels:
        """The square's own texels, as bytes."""
        return np.asarray(cv2.convertScaleAbs(plane[self.own_in_surround], alpha=scale, beta=zero))


@dataclass(frozen=True, eq=False)
class Block:
    window: Window
    lookups: Float32[np.ndarray, "2 rows columns"]
    """The column and the row in a `mip_sheet`."""
    grain: Int8[np.ndarray, "rows columns"]
    """The strength of the skin's grain, up to `FULL_GRAIN`, like that of its `pores`."""
    pores: Int8[np.ndarray, "rows columns"]
    metric: list[Plane]
    """A `Window.crop` of `Anatomy.inverse_metric`."""
    lips: Levels | None
    """The cover of the lips, where the block has lips or linings. `unlined` is the cover of all but the linings."""
    unlined: Levels | None

    @classmethod
    def lay(cls, anatomy: Anatomy, patches: PatchMap, top: int, left: int) -> Self:
        window = Window.at(patches.size, top, left)
        cells, clear = window.crop(anatomy.arrays["cells"]), window.enlarge(1 - window.crop(anatomy["plain"]))
        lips, inside, buried = (window.crop(anatomy[name]) for name in ("lips", "inside", "buried"))
        strength = np.minimum(patches.away_from_edges(cells), clear) * FULL_GRAIN
        regions: list[Levels | None] = [None, None]
        if lips.any() or inside.any():
            # The linings of the mouth and the eyes keep their colour. Short of full cover, the shaded inner lips are
            # left out when the lips' colour is measured.
            unlined = 1 - inside * (1 - lips)
            lit_lips = lips * (1 - INNER_LIP_LOSS * buried) * unlined
            regions = [window.levels(window.enlarge(part)) for part in (lit_lips, unlined)]
        return cls(
            window,
            patches.lookups(cells, window.surround),
            (strength * window.enlarge(1 - inside)).astype(np.int8),
            (strength * window.expand(anatomy["pores"])).astype(np.int8),
            [window.crop(field).copy() for field in anatomy.inverse_metric],
            *regions,
        )

    def look_up(self, sheet: UInt8[np.ndarray, "height width 4"]) -> UInt8[np.ndarray, "rows columns 4"]:
        columns, rows = self.lookups
        return np.asarray(cv2.remap(sheet, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))
