"""Drawing a mesh into its atlas: which point of the surface each texel shows, and values baked through that."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Float32, Int, Int32

from headsmith.core.template import Template

BAND_TEXELS = 2**18
"""Barycentric coordinates are found for this many texels at a time, to stay in the cache."""


def _runs(lengths: Int[np.ndarray, " count"]) -> tuple[Int[np.ndarray, " total"], Int[np.ndarray, " total"]]:
    """For runs laid end to end, the run that each element is in, and its place there."""
    owners = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    return owners, np.arange(len(owners), dtype=np.int32) - (lengths.cumsum() - lengths).astype(np.int32)[owners]


def cover(corners: Float[np.ndarray, "T 3 2"], size: int) -> Int32[np.ndarray, "size size"]:
    """The triangle over the centre of each texel, or -1. `corners` are UVs; where triangles overlap, the last wins."""
    points = corners.astype(float) * size - 0.5
    points = np.take_along_axis(points, points[..., 1].argsort(1)[..., None], 1)
    first, last = np.ceil(points[:, ::2, 1]).clip(0, size).astype(int).T
    triangles, rows = _runs(last - first)
    rows += first[triangles]
    top, middle, bottom = points[triangles].transpose(1, 0, 2)

    def crossing(start: Float[np.ndarray, "spans 2"], end: Float[np.ndarray, "spans 2"]) -> Int[np.ndarray, " spans"]:
        x = start[:, 0] + (rows - start[:, 1]) * (end[:, 0] - start[:, 0]) / (end[:, 1] - start[:, 1])
        return np.asarray(np.ceil(x).clip(0, size).astype(int))

    above = (rows < middle[:, 1])[:, None]
    long, short = crossing(top, bottom), crossing(np.where(above, top, middle), np.where(above, middle, bottom))
    spans, columns = _runs(abs(long - short))
    image = np.full(size * size, -1, np.int32)
    image[(rows * size + np.minimum(long, short))[spans] + columns] = triangles[spans]
    return image.reshape(size, size)


@dataclass(frozen=True, eq=False)
class AtlasRaster:
    """A texel in a gutter repeats the nearest covered one, so every baked map has its gutters filled."""

    triangle_ids: Int32[np.ndarray, "H W"]
    barycentrics: Float32[np.ndarray, "H W 3"]
    covered: Bool[np.ndarray, "H W"]
    nearest: Int32[np.ndarray, "H W"]
    """The flat index of the nearest covered texel: `image.reshape(H * W, -1)[nearest]` fills any image's gutters."""
    triangles: Int32[np.ndarray, "T 3"]
    vertex_count: int

    @classmethod
    def of(cls, template: Template, size: int) -> Self:
        return cls.draw(template.uvs[template.triangle_uvs], template.triangles, size)

    @classmethod
    def draw(cls, corner_uvs: Float[np.ndarray, "T 3 2"], triangles: Int[np.ndarray, "T 3"], size: int) -> Self:
        """Any triangles in any atlas."""
        ids = cover(corner_uvs, size)
        covered = ids >= 0
        _, labels = cv2.distanceTransformWithLabels(
            (~covered).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        nearest = np.flatnonzero(covered).astype(np.int32)[np.asarray(labels, np.int32) - 1]
        ids = ids.ravel()[nearest]

        points = corner_uvs.astype(float) * size - 0.5
        to_barycentric = np.linalg.pinv((points[:, 1:] - points[:, :1]).transpose(0, 2, 1))
        table = np.c_[points[:, 0], to_barycentric.reshape(-1, 4)].astype(np.float32).T.copy()
        barycentrics = np.empty((size * size, 3), np.float32)
        for start in range(0, size * size, BAND_TEXELS):
            band = slice(start, start + BAND_TEXELS)
            rows, columns = np.divmod(nearest.ravel()[band], size)
            x0, y0, a, b, c, d = table.take(ids.ravel()[band], 1)
            x, y = columns.astype(np.float32) - x0, rows.astype(np.float32) - y0
            second, third = a * x + b * y, c * x + d * y
            barycentrics[band] = np.stack([1 - second - third, second, third], 1)
        return cls(
            ids,
            barycentrics.reshape(size, size, 3),
            covered,
            nearest,
            triangles.astype(np.int32),
            int(triangles.max()) + 1,
        )

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """From values at the vertices to values at the texels, row by row."""
        return self._matrix(self.triangles, self.vertex_count)

    def _matrix(self, indices: Int32[np.ndarray, "T 3"], count: int) -> sparse.csr_array:
        columns = indices.take(self.triangle_ids.ravel(), 0).ravel()
        starts = np.arange(0, len(columns) + 1, 3, dtype=np.int32)
        return sparse.csr_array((self.barycentrics.ravel(), columns, starts), shape=(self.covered.size, count))

    def _apply(self, matrix: sparse.csr_array, values: np.ndarray) -> Float32[np.ndarray, "H W *channels"]:
        texels = matrix @ values.reshape(len(values), -1).astype(np.float32)
        return np.asarray(texels).reshape(*self.covered.shape, *values.shape[1:])

    def bake(self, values: Float[np.ndarray, "V *channels"]) -> Float32[np.ndarray, "H W *channels"]:
        """A map of values given at the vertices."""
        return self._apply(self.matrix, values[: self.vertex_count])

    def bake_corners(self, values: Float[np.ndarray, "T 3 *channels"]) -> Float32[np.ndarray, "H W *channels"]:
        """A map of values given at each triangle's corners, such as another atlas's UVs."""
        corners = np.arange(self.triangles.size, dtype=np.int32).reshape(-1, 3)
        return self._apply(self._matrix(corners, corners.size), values.reshape(corners.size, *values.shape[2:]))
