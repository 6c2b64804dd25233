"""A canvas of soft dabs and strokes that holds the same picture at any size.

A dab is a Gaussian. It is dropped as one point into the two levels of an image pyramid whose blur is nearest its own,
so a wide dab costs no more than a narrow one. A dab narrower than a texel keeps its mass, as in a mip map.
"""

import cv2
import numpy as np
from jaxtyping import Float, Float32

Values = float | np.ndarray
Segments = Float32[np.ndarray, "7 K"]
"""The x, y and mass at the middle of each; how much the three change along it; and its deviation. All in texels."""

COARSEST_SIDE = 16
SNAP = (0.05, 0.75)
"""Outside these shares of the way between two levels, the nearer one alone serves, for half of the work."""
BATCH_POINTS = 2**14


class Canvas:
    """Places and widths are in units of the canvas's side, with (0, 0) at its top left corner."""

    def __init__(self, size: int, *, hairlines: bool = False) -> None:
        """With `hairlines`, every mark is as narrow as a texel."""
        self.size = size
        self._coarsest = 0 if hairlines else (size // COARSEST_SIDE).bit_length() - 1
        self._segments: list[Segments] = [np.empty((7, 0), np.float32)]

    def dab(self, points: Float32[np.ndarray, "4 *dabs"]) -> None:
        """Add a Gaussian at each of some `knots`."""
        x, y, sigmas, peaks = points.reshape(4, -1)
        segments = np.zeros((7, len(x)), np.float32)
        segments[0], segments[1], segments[6] = x * self.size, y * self.size, sigmas * self.size
        segments[2] = 2 * np.pi * np.square(segments[6]) * peaks
        self._keep(segments)

    def stroke(self, points: Float32[np.ndarray, "4 *strokes points"]) -> None:
        """Add ridges of Gaussian section along polylines of `knots`. A segment that ends at NaN is left out."""
        # End to end, the lines are one long row, which NumPy walks far faster than many short ones.
        row = points.reshape(4, -1) * np.array([[self.size], [self.size], [self.size], [1]], np.float32)
        middles, changes = (row[:, 1:] + row[:, :-1]) / 2, row[:, 1:] - row[:, :-1]
        areas = (2 * np.pi) ** 0.5 * middles[2] * _lengths(changes)
        areas[np.arange(1, np.prod(points.shape[1:-1], dtype=int)) * points.shape[-1] - 1] = 0
        self._keep(np.stack([*middles[:2], areas * middles[3], *changes[:2], areas * changes[3], middles[2]]))

    def _keep(self, segments: Segments) -> None:
        room = np.abs(segments[:2] - self.size / 2) + np.abs(segments[3:5]) / 2 < self.size / 2 - 0.51
        self._segments.append(segments.compress(room[0] & room[1] & (np.abs(segments[2]) > 0), axis=1))

    def finish(self) -> Float32[np.ndarray, "size size"]:
        """The picture."""
        segments = np.concatenate(self._segments, axis=1)
        # Once it is expanded to full size, a bilinear point at a level has a variance of 4**level / 2 - 1 / 3.
        areas = (2 * np.square(segments[6]) + 2 / 3).clip(1, 4**self._coarsest)
        finer = np.floor(np.log2(areas) / 2)
        beyond = (areas / np.exp2(2 * finer) - 1) / 3
        levels = finer + ((beyond - SNAP[0]) / (SNAP[1] - SNAP[0])).clip(0, 1)
        top = min(int(np.ceil(levels.max(initial=0))), self._coarsest)
        picture = np.zeros((self.size >> top, self.size >> top), np.float32)
        for level in range(top, -1, -1):
            if level < top:
                picture = np.asarray(cv2.pyrUp(picture))
            _lay(picture, segments, 1 - np.abs(levels - level), scale=0.5**level)
        return picture


def _lengths(steps: Float32[np.ndarray, "axes K"]) -> Float32[np.ndarray, " K"]:
    return np.asarray(np.sqrt(np.square(steps[0]) + np.square(steps[1])))


def _lay(picture: Float32[np.ndarray, "side side"], segments: Segments, shares: np.ndarray, scale: float) -> None:
    """Spread a share of each segment over one level of the pyramid, as points at most a texel apart."""
    chosen = np.flatnonzero(shares > 0)
    part = segments[:6].take(chosen, axis=1)
    part[:2] -= 0.5
    part *= scale
    part[2::3] *= scale * shares.take(chosen)
    room = part[:2] + np.abs(part[3:5]) / 2 < len(picture) - 1.001
    counts = (_lengths(part[3:5]).astype(np.uint16) + 1) * (room[0] & room[1])
    order, ends = counts.argsort(kind="stable"), np.bincount(counts).cumsum().tolist()
    for count in range(1, len(ends)):
        along = ((np.arange(count, dtype=np.float32) + 0.5) / count - 0.5)[:, None]
        for first in range(ends[count - 1], ends[count], BATCH_POINTS // count):
            batch = part.take(order[first : min(first + BATCH_POINTS // count, ends[count])], axis=1)
            batch[2::3] /= count
            _drop(picture, *(batch[:3, None] + along * batch[3:, None]).reshape(3, -1))


def _drop(picture: Float32[np.ndarray, "side side"], x: np.ndarray, y: np.ndarray, masses: np.ndarray) -> None:
    """Share each point's mass between the four texels around it."""
    side, columns, rows = len(picture), np.floor(x), np.floor(y)
    texels, first = picture.reshape(-1), (rows * side + columns).astype(np.int32).astype(np.intp)
    below, right = masses * (y - rows), x - columns
    for offset, mass in ((0, masses - below), (side, below)):
        moved = mass * right
        np.add.at(texels[offset:], first, mass - moved)
        np.add.at(texels[offset + 1 :], first, moved)


def knots(points: Float[np.ndarray, "*places 2"], sigmas: Values, peaks: Values) -> Float32[np.ndarray, "4 *places"]:
    """The x, y, deviation and height at each place."""
    stacked = np.empty((4, *points.shape[:-1]), np.float32)
    stacked[0], stacked[1], stacked[2], stacked[3] = points[..., 0], points[..., 1], sigmas, peaks
    return stacked
