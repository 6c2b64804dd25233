"""A canvas of soft dabs and strokes that holds the same picture at any size.

A dab is a Gaussian. It is dropped as one point into the two levels of an image pyramid whose blur is nearest its own,
so a wide dab costs no more than a narrow one. A dab narrower than a texel keeps its mass, as in a mip map.
"""

import cv2
import numpy as np
from jaxtyping import Float, Float32

Values = float | np.ndarray

COARSEST_SIDE = 16
BATCH_SEGMENTS = 2**13


class Canvas:
    """Places and widths are in units of the canvas's side, with (0, 0) at its top left corner."""

    def __init__(self, size: int, *, hairlines: bool = False) -> None:
        """With `hairlines`, every mark is as narrow as a texel, and memory that none touches is never used."""
        self.size = size
        self._levels: dict[int, Float32[np.ndarray, "side side"]] = {0: np.zeros((size, size), np.float32)}
        # The variance of a bilinear point at each level, once it is expanded to full size.
        areas = 4.0 ** np.arange(1 if hairlines else (size // COARSEST_SIDE).bit_length())
        self._variances = (areas / 6 + (areas - 1) / 3) / size**2

    def dab(self, centers: Float[np.ndarray, "*dabs 2"], sigmas: Values, peaks: Values) -> None:
        """Add Gaussians with these deviations and heights."""
        x, y, sigmas, peaks = knots(centers, sigmas, peaks).reshape(4, -1)
        dabs = np.stack([x, y, 2 * np.pi * sigmas**2 * peaks])
        self._lay(dabs, dabs, sigmas)

    def stroke(self, points: Float32[np.ndarray, "4 *strokes points"]) -> None:
        """Add ridges of Gaussian section along polylines of `knots`. A segment that ends at NaN is left out."""
        starts, ends = points[..., :-1].reshape(4, -1), points[..., 1:].reshape(4, -1)
        sigmas = (starts[2] + ends[2]) / 2
        areas = (2 * np.pi) ** 0.5 * sigmas * np.hypot(*(ends[:2] - starts[:2]))
        self._lay(np.stack([*starts[:2], areas * starts[3]]), np.stack([*ends[:2], areas * ends[3]]), sigmas)

    def _lay(self, starts: Float32[np.ndarray, "3 K"], ends: Float32[np.ndarray, "3 K"], sigmas: np.ndarray) -> None:
        """Segments, as x, y and mass at each end."""
        levels = np.interp(np.square(sigmas), self._variances, np.arange(len(self._variances))).astype(np.float32)
        least = np.minimum(starts[:2], ends[:2]).min(axis=0)
        most = np.maximum(starts[:2], ends[:2]).max(axis=0)
        shown = (least * self.size > 0.51) & ((starts[2] != 0) | (ends[2] != 0))
        for level in range(int(np.ceil(levels.max(initial=0, where=shown))) + 1):
            side, shares = self.size >> level, 1 - np.abs(levels - level)
            chosen = np.flatnonzero(shown & (shares > 0) & (most * side < side - 1))
            scale = np.array([[side], [side], [side**2]], np.float32)
            for first in range(0, len(chosen), BATCH_SEGMENTS):
                batch = chosen[first : first + BATCH_SEGMENTS]
                start, end = starts.take(batch, axis=1) * scale, ends.take(batch, axis=1) * scale
                change = end - start
                start[:2] -= 0.5 / 2**level
                self._drop(level, start, change, shares[batch])

    def _drop(self, level: int, starts: np.ndarray, changes: np.ndarray, shares: np.ndarray) -> None:
        """Spread segments over one level, as bilinear points at most a texel apart."""
        side = self.size >> level
        if level not in self._levels:
            self._levels[level] = np.zeros((side, side), np.float32)
        counts = np.floor(np.hypot(changes[0], changes[1])) + 1
        repeats = counts.astype(np.intp)
        steps = changes / counts
        starts += steps / 2
        starts[2] *= shares / counts
        steps[2] *= shares / counts
        taken = (np.arange(repeats.sum()) - (repeats.cumsum() - repeats).repeat(repeats)).astype(np.float32)
        x, y, masses = starts.repeat(repeats, axis=1) + taken * steps.repeat(repeats, axis=1)

        columns, rows = np.floor(x), np.floor(y)
        texels, first = self._levels[level].reshape(-1), rows.astype(np.intp) * side + columns.astype(np.intp)
        below, right = masses * (y - rows), x - columns
        for offset, mass in ((0, masses - below), (side, below)):
            moved = mass * right
            np.add.at(texels[offset:], first, mass - moved)
            np.add.at(texels[offset + 1 :], first, moved)

    def finish(self) -> Float32[np.ndarray, "size size"]:
        """The picture. The canvas is spent."""
        coarsest = max(self._levels)
        picture = self._levels.pop(coarsest)
        for level in reversed(range(coarsest)):
            picture = np.asarray(cv2.pyrUp(picture))
            picture += self._levels.pop(level, 0)
        return picture


def knots(points: Float[np.ndarray, "*places 2"], sigmas: Values, peaks: Values) -> Float32[np.ndarray, "4 *places"]:
    """The x, y, deviation and height at each place."""
    stacked = np.empty((4, *points.shape[:-1]), np.float32)
    stacked[0], stacked[1], stacked[2], stacked[3] = points[..., 0], points[..., 1], sigmas, peaks
    return stacked
