"""Closing the lips."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.geometry.stored import Stored

OVERLAP_M = 0.0003
"""The upper lip sinks this far into the lower, so that no LOD shows a crack between them."""
TAPER_EXPONENT = 0.35
UNDERSIDE_SLOPE = 0.4
UNDERSIDE_DEPTH_M = 0.005
"""Each lip curves away from its line, so where one stands ahead of the other they have further to go."""


def across(
    at: Float[np.ndarray, " A"], places: Float[np.ndarray, " B"], values: Float[np.ndarray, " B"]
) -> Float[np.ndarray, " A"]:
    """The values along one lip or lid, read opposite the points of the other. `places` rise, but for small kinks."""
    return np.asarray(np.interp(at, np.maximum.accumulate(places), values))


@dataclass(frozen=True, eq=False)
class Lips(Stored):
    upper: Int[np.ndarray, " upper"]
    lower: Int[np.ndarray, " lower"]
    """The contact lines, from the right corner to the left."""
    upper_places: Float[np.ndarray, " upper"]
    lower_places: Float[np.ndarray, " lower"]
    """How far across the mean head's mouth each vertex is. Those at one place meet."""
    spread: sparse.csr_array
    """How every vertex follows those of `upper` and then `lower`."""

    def closing(self, vertices: Float[np.ndarray, "V 3"], *, only_overlap: bool = False) -> Float[np.ndarray, " V"]:
        """How far each vertex must rise for the lips to meet, or with `only_overlap`, to pass through no further."""
        upper_x, lower_x = self.upper_places, self.lower_places
        upper_y, lower_y = vertices[self.upper, 1], vertices[self.lower, 1]
        ahead = vertices[self.lower, 2] - across(lower_x, upper_x, vertices[self.upper, 2])
        lower_y = lower_y - UNDERSIDE_SLOPE * abs(ahead).clip(0, UNDERSIDE_DEPTH_M)
        lower_rise = (across(lower_x, upper_x, upper_y) - lower_y) / 2
        if only_overlap:
            lower_rise = np.minimum(lower_rise, 0)
        lower_rise[[0, -1]] = 0
        taper = np.sin(np.pi * (upper_x - upper_x[0]) / (upper_x[-1] - upper_x[0])).clip(0) ** TAPER_EXPONENT
        upper_rise = across(upper_x, lower_x, lower_y + lower_rise) - upper_y - OVERLAP_M * taper
        if only_overlap:
            upper_rise = np.maximum(upper_rise, 0)
        upper_rise[[0, -1]] = 0
        return np.asarray(self.spread @ np.r_[upper_rise, lower_rise])
