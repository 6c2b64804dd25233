"""One level of detail of the skin: a fixed mesh whose points are a sparse linear function of the control vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int, Int32

from headsmith.core.mesh import Morphs, Primitive
from headsmith.core.pack import Pack
from headsmith.core.surface import (
    LEAST_NORMAL_OFFSET,
    corner_sums,
    cross_planes,
    face_normals,
    strongest_joints,
    unit,
    vertex_tangents,
)
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.geometry.stored import Stored

LODS_WITH_SHAPES = (0, 1, 2)
LEAST_MOVE_M = 1.5e-5
BATCH = 7
"""Shapes that are worked out together. Those that follow each other move the same part of the face."""


@dataclass(frozen=True, eq=False)
class SkinLod(Stored):
    """Points are welded. The primitive's vertices are points split at the UV seams."""

    operator: sparse.csr_array
    """From control vertices to points."""
    points: Int32[np.ndarray, " N"]
    """The point of each vertex."""
    uvs: Float32[np.ndarray, "N 2"]
    triangles: Int32[np.ndarray, "T 3"]
    polygons: Int32[np.ndarray, "Q 4"]
    ring: Int32[np.ndarray, " ring"]
    """The points of the neck ring."""

    @classmethod
    def load(cls, pack: Pack, lod: int) -> Self:
        return cls.from_arrays(pack.arrays(f"skin_lod{lod}"))

    @cached_property
    def point_triangles(self) -> Int32[np.ndarray, "T 3"]:
        return np.asarray(self.points[self.triangles])

    @cached_property
    def ring_vertices(self) -> Int32[np.ndarray, " ring"]:
        """One vertex for each point of the ring."""
        points, firsts = np.unique(self.points, return_index=True)
        return firsts[np.searchsorted(points, self.ring)].astype(np.int32)

    @cached_property
    def _sums(self) -> sparse.csc_array:
        return corner_sums(self.point_triangles, self.operator.shape[0])

    @cached_property
    def _reach(self) -> sparse.csr_array:
        return abs(self.operator)

    def primitive(
        self, skin: RiggedSkin, ring: Float[np.ndarray, "ring 3"], ring_normals: Float[np.ndarray, "ring 3"]
    ) -> Primitive:
        points = self.operator @ skin.vertices
        points[self.ring] = ring
        sums = self._sums @ face_normals(points, self.point_triangles)
        normals = unit(sums)
        normals[self.ring] = ring_normals
        positions, vertex_normals = points.take(self.points, 0), normals.take(self.points, 0)
        joints, weights = strongest_joints((self.operator @ skin.weights).take(self.points, 0))
        return Primitive(
            material="skin",
            positions=positions,
            normals=vertex_normals,
            tangents=vertex_tangents(positions, vertex_normals, self.uvs, self.triangles),
            uvs=self.uvs,
            triangles=self.triangles,
            polygons=self.polygons,
            joints=joints,
            weights=weights,
            morphs=self._morphs(skin.shape_offsets, points, sums),
        )

    def _morphs(
        self,
        shape_offsets: Float32[np.ndarray, "S V 3"],
        points: Float32[np.ndarray, "P 3"],
        sums: Float32[np.ndarray, "P 3"],
    ) -> Morphs:
        empty = np.zeros((0, 3), np.float32)
        batches = [(np.zeros(1, int), np.zeros(0, int), empty, empty)] + [
            self._morph_batch(shape_offsets[start : start + BATCH], points, sums)
            for start in range(0, len(shape_offsets), BATCH)
        ]
        counts, vertices, positions, normals = (np.concatenate(part) for part in zip(*batches, strict=True))
        return Morphs(counts.cumsum(dtype=np.int32), vertices.astype(np.int32), positions.copy("C"), normals.copy("C"))

    def _morph_batch(
        self,
        shape_offsets: Float32[np.ndarray, "S V 3"],
        points: Float32[np.ndarray, "P 3"],
        sums: Float32[np.ndarray, "P 3"],
    ) -> tuple[Int[np.ndarray, " S"], Int[np.ndarray, " K"], Float32[np.ndarray, "K 3"], Float32[np.ndarray, "K 3"]]:
        """Each shape's count of entries, and their vertices and offsets.

        Normals are recomputed over just the triangles that the batch moves. Arrays have a column for each shape, and
        one more for the rest pose.
        """
        controls = np.zeros((3, shape_offsets.shape[1], len(shape_offsets) + 1), np.float32)
        controls[..., :-1] = shape_offsets.T
        reached = self._reach @ np.asarray(shape_offsets.any(0)).any(1).astype(np.float32) > 0
        triangles = self.point_triangles[self._sums.T @ reached.astype(np.float32) > 0]
        inside = np.bincount(triangles.ravel(), minlength=len(points)) > 0
        near, numbers = np.flatnonzero(inside), inside.cumsum() - 1
        triangles, operator = numbers.take(triangles), self.operator[near]

        offsets = np.stack([operator @ axis for axis in controls])
        moved = np.einsum("aps,aps->ps", offsets, offsets) > LEAST_MOVE_M**2
        offsets *= moved
        posed = offsets + points.take(near, 0).T[..., None].repeat(offsets.shape[2], 2)
        first, second, third = (posed.take(corner, 1) for corner in triangles.T)
        second -= first
        third -= first
        adding = corner_sums(triangles, len(near))
        faces = np.stack([(adding @ axis).T for axis in cross_planes(second, third)])
        normals = faces + (sums.take(near, 0).T - faces[:, -1])[:, None]
        normals /= np.sqrt(np.einsum("asp,asp->sp", normals, normals)).clip(1e-20)
        turns = normals[:, :-1] - normals[:, -1:]

        kept = moved.T[:-1] | (np.einsum("asp,asp->sp", turns, turns) > LEAST_NORMAL_OFFSET**2)
        inside[self.ring] = False
        vertices = np.flatnonzero(inside.take(self.points))
        places = numbers.take(self.points.take(vertices))
        kept = kept.take(places, 1)
        shapes, chosen = kept.nonzero()
        places = places.take(chosen)
        position_offsets = offsets.reshape(3, -1).take(places * offsets.shape[2] + shapes, 1).T
        return (
            kept.sum(1),
            vertices.take(chosen),
            position_offsets,
            turns.reshape(3, -1).take(shapes * len(near) + places, 1).T,
        )
