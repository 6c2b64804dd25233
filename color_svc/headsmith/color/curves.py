"""How a level changes when its region goes from one colour to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import cv2
import numpy as np
from jaxtyping import Float, Float32, UInt8

from headsmith.color.grid import GREEN
from headsmith.core.palette import LUMA

TOE_LEVELS = 4.0
CONTRAST_RETENTION = 0.22
"""At 0, the curve's contrast scales with brightness; at 1, it keeps its size in levels. G_CT is trained with this."""
GRAIN_TOLERANCE_LEVELS = 1.85
"""How much shallower or deeper than it was a typical pore or line may become."""
MOST_DETAIL_RETENTION = 0.5
"""The most of the curve's change of contrast that is undone. With more, dark skin speckles and light skin blurs."""
DEEPEST_DETAIL_LEVELS = 40.0
"""A mole or a freckle is kept only to this depth, or on dark skin it would be a black speck."""
GAMMA_RANGE = (0.7, 1.35)
STEEPEST_SLOPE = 3.5

Array = TypeVar("Array", bound=Any)
"""A NumPy array here, and a tensor in training."""
Plane = Float32[np.ndarray, "rows columns"]
Levels = UInt8[np.ndarray, "rows columns"]


def tone_curve(levels: Array, source: Array, target: Array) -> Array:
    """A power curve through (source, target), with colour on the last axis.

    A plain gain would flatten the pores of a skin that is darkened, and a plain offset would clip its moles to black.
    """
    source, target = source + TOE_LEVELS, target + TOE_LEVELS
    gamma = (source.sum(-1) / target.sum(-1))[..., None] ** CONTRAST_RETENTION
    gamma = gamma.clip(*GAMMA_RANGE).clip(max=STEEPEST_SLOPE * source / target)
    curved: Array = target * ((levels + TOE_LEVELS) / source) ** gamma - TOE_LEVELS
    return curved


def detail_gain(
    source: Float[np.ndarray, "*batch 3"], target: Float[np.ndarray, "*batch 3"], grain_levels: float
) -> Float[np.ndarray, "*batch 3"]:
    """What each level of fine detail adds to the tone curve, so that pores and lines keep more of their depth.

    Broad shading cannot keep its depth, or it would clip on dark skin and wash out on light skin. Detail is read from
    green and added in the target's hue: channel by channel, dark skin would be flecked with red and green.
    """
    slopes = tone_curve(source + 0.5, source, target) - tone_curve(source - 0.5, source, target)
    slope = slopes @ np.array(LUMA, slopes.dtype)
    leeway = GRAIN_TOLERANCE_LEVELS / grain_levels
    most = np.abs(slope ** (1 - MOST_DETAIL_RETENTION) - slope)
    change = (slope.clip(1 - leeway, 1 + leeway) - slope).clip(-most, most)
    hue = target + TOE_LEVELS
    return np.asarray(hue * (change / (hue @ np.array(LUMA, hue.dtype)))[..., None])


@dataclass(frozen=True, eq=False)
class Curves:
    """The tone curve and the gain on detail from one colour to another, as tables of the change at each level."""

    tables: Float32[np.ndarray, "3 256"]
    depths: Float32[np.ndarray, " 256"]
    gain: Float32[np.ndarray, " 3"]

    @classmethod
    def between(cls, source: Float[np.ndarray, " 3"], target: Float[np.ndarray, " 3"], grain_levels: float) -> Self:
        levels, gain = np.arange(256.0)[:, None], detail_gain(source, target, grain_levels)
        tables = tone_curve(levels, source, target).clip(0, 255) - levels
        depths = shallow(levels[:, 0] - source[GREEN])
        return cls(*(np.ascontiguousarray(each, np.float32) for each in (tables.T, depths, gain)))

    def changes(self, planes: Sequence[Levels]) -> list[Plane]:
        changes = [cv2.LUT(plane, table) for plane, table in zip(planes, self.tables, strict=True)]
        if self.gain.any():
            depth = cv2.LUT(planes[GREEN], self.depths)
            for change, gain in zip(changes, self.gain.tolist(), strict=True):
                cv2.scaleAdd(depth, gain, change, change)
        return changes


def shallow(depths: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    """Depths, softly limited to `DEEPEST_DETAIL_LEVELS`."""
    return np.asarray(DEEPEST_DETAIL_LEVELS * np.tanh(depths / DEEPEST_DETAIL_LEVELS))
