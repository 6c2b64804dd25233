"""The blendshapes of one LOD of the skin, with normals recomputed over just the triangles that they move."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float32, Int, Int32

from headsmith.core.mesh import Morphs
from headsmith.core.surface import LEAST_NORMAL_OFFSET, corner_sums, cross_planes

LEAST_MOVE_M = 1.5e-5
BATCH = 7
"""Shapes that are worked out together. Those that follow each other move the same part of the face."""
KEPT_PATCHES = 24
"""A batch moves the same control vertices on most heads, so a few patches serve a whole crowd."""


@dataclass(frozen=True, eq=False)
class _Patch:
    """The triangles that a batch moves. `operator`, `triangles` and `places` number the points as `points` does."""

    points: Int[np.ndarray, " near"]
    operator: sparse.csr_array
    triangles: Int[np.ndarray, "3 T"]
    adding: sparse.csc_array
    vertices: Int32[np.ndarray, " movable"]
    places: Int[np.ndarray, " movable"]
    """The point of each of `vertices`."""


class SkinMorphs:
    """Its arguments are those of a `SkinLod`."""

    def __init__(
        self,
        operator: sparse.csr_array,
        point_triangles: Int32[np.ndarray, "T 3"],
        points: Int32[np.ndarray, " N"],
        ring: Int32[np.ndarray, " ring"],
    ) -> None:
        self._patch = lru_cache(KEPT_PATCHES)(partial(_patch, operator, point_triangles, points, ring))

    def __call__(
        self,
        shape_offsets: Float32[np.ndarray, "S V 3"],
        points: Float32[np.ndarray, "P 3"],
        sums: Float32[np.ndarray, "P 3"],
    ) -> Morphs:
        """`points` are at rest, and `sums` are their normals before they are made unit."""
        empty = np.zeros((0, 3), np.float32)
        batches = [(np.zeros(1, int), np.zeros(0, np.int32), empty, empty)] + [
            self._batch(shape_offsets[start : start + BATCH], points, sums)
            for start in range(0, len(shape_offsets), BATCH)
        ]
        counts, vertices, positions, normals = (np.concatenate(part) for part in zip(*batches, strict=True))
        return Morphs(counts.cumsum(dtype=np.int32), vertices, positions.copy("C"), normals.copy("C"))

    def _batch(
        self,
        shape_offsets: Float32[np.ndarray, "S V 3"],
        points: Float32[np.ndarray, "P 3"],
        sums: Float32[np.ndarray, "P 3"],
    ) -> tuple[Int[np.ndarray, " S"], Int32[np.ndarray, " K"], Float32[np.ndarray, "K 3"], Float32[np.ndarray, "K 3"]]:
        """Each shape's count of entries, and their vertices and offsets.

        Arrays have a column for each shape, and one more for the rest pose.
        """
        controls = np.zeros((3, shape_offsets.shape[1], len(shape_offsets) + 1), np.float32)
        controls[..., :-1] = shape_offsets.T
        x, y, z = np.asarray((shape_offsets != 0).any(0)).T
        patch = self._patch((x | y | z).tobytes())

        offsets = np.stack([patch.operator @ axis for axis in controls])
        moved = np.einsum("aps,aps->ps", offsets, offsets) > LEAST_MOVE_M**2
        offsets *= moved
        posed = offsets + points.take(patch.points, 0).T[..., None].repeat(offsets.shape[2], 2)
        first, second, third = (posed.take(corner, 1) for corner in patch.triangles)
        second -= first
        third -= first
        normals = np.array([(patch.adding @ axis).T for axis in cross_planes(second, third)], order="C")
        normals += (sums.take(patch.points, 0).T - normals[:, -1])[:, None]
        normals /= np.sqrt(np.einsum("asp,asp->sp", normals, normals)).clip(1e-20)
        turns = normals[:, :-1] - normals[:, -1:]

        kept = moved.T[:-1] | (np.einsum("asp,asp->sp", turns, turns) > LEAST_NORMAL_OFFSET**2)
        kept = kept.take(patch.places, 1)
        chosen = [np.flatnonzero(row) for row in kept]
        counts = np.array([len(each) for each in chosen])
        shapes, entries = np.arange(len(counts)).repeat(counts), np.concatenate(chosen)
        places = patch.places.take(entries)
        return (
            counts,
            patch.vertices.take(entries),
            offsets.reshape(3, -1).take(places * offsets.shape[2] + shapes, 1).T,
            turns.reshape(3, -1).take(shapes * len(patch.points) + places, 1).T,
        )


def _patch(
    operator: sparse.csr_array,
    point_triangles: Int32[np.ndarray, "T 3"],
    points: Int32[np.ndarray, " N"],
    ring: Int32[np.ndarray, " ring"],
    moving: bytes,
) -> _Patch:
    """`moving` holds a flag for each control vertex."""
    reached = abs(operator) @ np.frombuffer(moving, bool).astype(np.float32) > 0
    triangles = point_triangles[reached.take(point_triangles.T).any(0)]
    inside = np.bincount(triangles.ravel(), minlength=len(reached)) > 0
    near, numbers = np.flatnonzero(inside), inside.cumsum() - 1
    triangles = numbers.take(triangles)
    inside[ring] = False
    vertices = np.flatnonzero(inside.take(points)).astype(np.int32)
    adding, places = corner_sums(triangles, len(near)), numbers.take(points.take(vertices))
    return _Patch(near, operator[near], triangles.T.copy(), adding, vertices, places)
