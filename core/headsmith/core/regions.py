"""Where the colour regions lie in a pack's atlas, whoever the head is."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.pack import Pack

MASKS_FILE = "regions.png"


@dataclass(frozen=True, eq=False)
class PackMasks:
    """Coverage from 0 to 255."""

    lips: UInt8[np.ndarray, "M M"]
    """With the border that G_R paints."""
    brows: UInt8[np.ndarray, "M M"]
    """Where brows can grow."""
    tongue: UInt8[np.ndarray, "M M"]
    probe: UInt8[np.ndarray, "M M"]
    """The forehead and cheeks, whose median is the skin's colour."""

    @classmethod
    def load(cls, pack: Pack) -> Self:
        stacked = cv2.imdecode(np.frombuffer(pack.read(MASKS_FILE), np.uint8), cv2.IMREAD_GRAYSCALE)
        return cls(*np.split(np.asarray(stacked), 4))

    def to_png(self) -> bytes:
        return cv2.imencode(".png", np.vstack(list(vars(self).values())))[1].tobytes()

    def resized(self, size: int) -> Self:
        method = cv2.INTER_AREA if size < len(self.lips) else cv2.INTER_LINEAR
        return type(self)(*(cv2.resize(mask, (size, size), interpolation=method) for mask in vars(self).values()))
