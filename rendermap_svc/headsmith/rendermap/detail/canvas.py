"""A canvas of soft dabs and strokes that holds the same picture at any size.

A dab is a Gaussian. It is dropped as one point into the two levels of an image pyramid whose blur is nearest its own,
so a wide dab costs no more than a narrow one. A dab narrower than a texel keeps its mass, as in a mip map.
"""

import cv2
import numpy as np
from jaxtyping import Float, Float32

Values = float | np.ndarray

COARSEST_SIDE = 16
# A stroke is laid as dabs at most this many of their own deviations apart, and no closer than the second, in texels.
DAB_SPACING = 1.3
CLOSEST_DABS = 0.9


class Canvas:
    """Places and widths are in units of the canvas's side, with (0, 0) at its top left corner."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._sides = size >> np.arange((size // COARSEST_SIDE).bit_length(), dtype=np.int32)
        self._starts = np.r_[0, np.cumsum(self._sides**2)].astype(np.int32)
        self._texels = np.zeros(self._starts[-1], np.float32)
        self._coarsest = 0
        # The variance of a bilinear point at each level, once it is expanded to full size.
        areas = 4.0 ** np.arange(len(self._sides))
        self._variances = areas / 6 + (areas - 1) / 3

    def dab(self, centers: Float[np.ndarray, "*dabs 2"], sigmas: Values, peaks: Values) -> None:
        """Add Gaussians with these deviations and heights."""
        sigmas = np.broadcast_to(sigmas, centers.shape[:-1]) * self.size
        self._drop(centers.reshape(-1, 2) * self.size, sigmas.ravel(), (2 * np.pi * sigmas**2 * peaks).ravel())

    def stroke(self, points: Float[np.ndarray, "*strokes points 2"], sigmas: Values, peaks: Values) -> None:
        """Add ridges of Gaussian section along polylines. A segment that ends at NaN is left out."""
        knots = np.empty((4, *points.shape[:-1]), np.float32)
        knots[0], knots[1], knots[2], knots[3] = points[..., 0], points[..., 1], sigmas, peaks
        knots[:3] *= self.size
        starts, changes = knots[..., :-1].reshape(4, -1), np.diff(knots).reshape(4, -1)
        lengths = np.nan_to_num(np.hypot(changes[0], changes[1]))
        spacings = np.fmax(DAB_SPACING * starts[2], CLOSEST_DABS)
        counts = np.ceil(lengths / spacings).astype(np.int32)
        counts[(starts[3] == 0) & (changes[3] == 0)] = 0
        each = counts.repeat(counts).astype(np.float32)
        along = (np.arange(len(each)) - (counts.cumsum() - counts).repeat(counts) + 0.5).astype(np.float32) / each
        dabs = starts.repeat(counts, axis=1) + along * changes.repeat(counts, axis=1)
        masses = (2 * np.pi) ** 0.5 * dabs[2] * dabs[3] * lengths.repeat(counts) / each
        self._drop(dabs[:2].T, dabs[2], masses)

    def _drop(self, centers: Float[np.ndarray, "dabs 2"], sigmas: Values, masses: Values) -> None:
        x, y = centers.T.astype(np.float32) - 0.5
        levels = np.interp(np.square(sigmas), self._variances, np.arange(len(self._sides))).astype(np.float32)
        finer = levels.astype(np.int32)
        coarser = (masses * (levels - finer)).astype(np.float32)
        self._drop_at(finer, x, y, (masses - coarser).astype(np.float32))
        split = np.flatnonzero(coarser)
        self._drop_at(finer[split] + 1, x[split], y[split], coarser[split])

    def _drop_at(self, levels: np.ndarray, x: np.ndarray, y: np.ndarray, masses: np.ndarray) -> None:
        self._coarsest = int(levels.max(initial=self._coarsest))
        sides = self._sides.take(levels)
        scales = sides.astype(np.float32) / self.size
        x, y = x * scales, y * scales
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < sides - 1)
        columns, rows = np.floor(x), np.floor(y)
        masses = masses * scales**2 * inside
        first = (self._starts.take(levels) + rows.astype(np.int32) * sides + columns.astype(np.int32)) * inside
        below, right = masses * (y - rows), x - columns
        for start, mass in ((first, masses - below), (first + sides, below)):
            moved = mass * right
            np.add.at(self._texels, start, mass - moved)
            np.add.at(self._texels, start + 1, moved)

    def finish(self) -> Float32[np.ndarray, "size size"]:
        """The picture. The canvas is spent."""
        levels = [
            self._texels[start:][: side**2].reshape(side, side)
            for start, side in zip(self._starts, self._sides, strict=False)
        ]
        for level in range(self._coarsest, 0, -1):
            levels[level - 1] += cv2.pyrUp(levels[level])
        return levels[0]
