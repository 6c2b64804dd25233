"""What a camera sees of a mesh: the depth t_m and mask M that steer the sampler, and any value at the vertices."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Float32, Int

from headsmith.core.raster import cover


@dataclass(frozen=True, eq=False)
class MeshView:
    size: int
    pixels: Int[np.ndarray, " covered"]
    """Flat indices, row by row."""
    triangle_ids: Int[np.ndarray, " covered"]
    weights: sparse.csr_array
    """From values at the vertices to values at those pixels."""

    @classmethod
    def draw(
        cls, seen: Float32[np.ndarray, "N 3"], triangles: Int[np.ndarray, "T 3"], size: int, *, two_sided: bool = False
    ) -> Self:
        """`seen` is from `Camera.project`. Triangles are drawn from far to near, which suits ones so small."""
        corners = np.ascontiguousarray(triangles.T)
        xs, ys, depths = np.ascontiguousarray(seen.T).take(corners, 1)
        (ax, bx), (ay, by) = xs[1:] - xs[0], ys[1:] - ys[0]
        areas = ax * by - ay * bx
        # Many triangles fall between two rows or two columns of pixels.
        wide, tall = (np.ptp(np.rint(each * size), axis=0) > 0 for each in (xs, ys))
        order = np.flatnonzero(wide & tall & (areas != 0 if two_sided else areas < 0))
        order = order[(-depths.sum(0)[order]).argsort()]
        image = cover(seen[:, :2].take(triangles[order], 0), size).ravel()
        pixels = np.flatnonzero(image >= 0)
        ids = order[image[pixels]]
        rows, columns = (np.array(divmod(pixels, size), np.float32) + 0.5) / size
        x0, y0, ax, ay, bx, by, areas = np.array([xs[0], ys[0], ax, ay, bx, by, areas]).take(ids, 1)
        x, y = columns - x0, rows - y0
        second, third = (np.array([x * by - y * bx, ax * y - ay * x]) / areas).clip(0, 1)
        shares, starts = (
            np.stack([1 - second - third, second, third], 1),
            np.arange(0, 3 * len(ids) + 1, 3, dtype=np.int32),
        )
        weights = sparse.csr_array((shares.ravel(), triangles.take(ids, 0).ravel(), starts), (len(ids), len(seen)))
        return cls(size, pixels, ids, weights)

    def interpolate(self, values: Float[np.ndarray, "N C"]) -> Float32[np.ndarray, "covered C"]:
        return np.asarray(self.weights @ values.astype(np.float32, copy=False))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Values at the covered pixels as a flat picture, with zeros elsewhere."""
        picture = np.zeros((self.size**2, *values.shape[1:]), values.dtype)
        picture[self.pixels] = values
        return picture

    def mask(self, chosen: Bool[np.ndarray, " T"]) -> Bool[np.ndarray, " size*size"]:
        return self.spread(chosen[self.triangle_ids])
