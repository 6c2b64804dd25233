"""Keeping the inside of the mouth behind the cheeks and the chin, which on a narrow face it would pierce."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.geometry.stored import Stored


@dataclass(frozen=True, eq=False)
class Cavity(Stored):
    wall: Int[np.ndarray, " C"]
    heights: sparse.csr_array
    """From the flattened vertices to the wall's height above the outer skin that is nearest on the mean head."""
    outward: Float[np.ndarray, "C 3"]
    least_depths: Float[np.ndarray, " C"]
    spread: sparse.csr_array
    """How the wall shares out a push, so that it stays smooth."""

    def push(self, poses: Float[np.ndarray, "*S V 3"]) -> Float[np.ndarray, "*S C 3"]:
        """How the wall must move."""
        excess = ((self.heights @ poses.reshape(*poses.shape[:-2], -1).T).T + self.least_depths).clip(0)
        return np.asarray(-self.outward * np.maximum(excess, (self.spread @ excess.T).T)[..., None])
