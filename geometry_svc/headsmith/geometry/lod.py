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
    face_normals,
    strongest_joints,
    unit,
    vertex_tangents,
)
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.geometry.stored import Stored

LODS_WITH_SHAPES = (0, 1, 2)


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
        return self.points[self.triangles]

    @cached_property
    def ring_vertices(self) -> Int32[np.ndarray, " ring"]:
        """One vertex for each point of the ring."""
        points, firsts = np.unique(self.points, return_index=True)
        return firsts[np.searchsorted(points, self.ring)].astype(np.int32)

    @cached_property
    def _sums(self) -> sparse.csc_array:
        return corner_sums(self.point_triangles, self.operator.shape[0])

    def primitive(
        self, skin: RiggedSkin, ring: Float[np.ndarray, "ring 3"], ring_normals: Float[np.ndarray, "ring 3"]
    ) -> Primitive:
        points = self.operator @ skin.vertices
        points[self.ring] = ring
        faces = face_normals(points, self.point_triangles)
        sums = self._sums @ faces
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
            morphs=self._morphs(skin.shape_offsets, points, faces, sums),
        )

    def _morphs(
        self,
        shape_offsets: Float32[np.ndarray, "S V 3"],
        points: Float32[np.ndarray, "P 3"],
        faces: Float32[np.ndarray, "T 3"],
        sums: Float32[np.ndarray, "P 3"],
    ) -> Morphs:
        """Each shape's normals are recomputed, over just the triangles that it moves."""
        normals, corners = unit(sums), self.point_triangles.T.copy()
        empty = np.zeros((0, 3), np.float32)
        vertices: list[Int[np.ndarray, " K"]] = [np.zeros(0, int)]
        position_offsets, normal_offsets = [empty], [empty]
        for control_offsets in shape_offsets:
            offsets = self.operator @ control_offsets
            moved = (offsets[:, 0] != 0) | (offsets[:, 1] != 0) | (offsets[:, 2] != 0)
            touched = np.flatnonzero(moved.take(corners[0]) | moved.take(corners[1]) | moved.take(corners[2]))
            triangles = self.point_triangles.take(touched, 0)
            changes = face_normals(points + offsets, triangles) - faces.take(touched, 0)
            turned = np.zeros(len(points), bool)
            turned[triangles.ravel()] = True
            turned[self.ring] = False
            chosen = np.flatnonzero(turned.take(self.points))
            at = self.points.take(chosen)
            posed = sums + corner_sums(triangles, len(points)) @ changes
            turns = unit(posed.take(at, 0)) - normals.take(at, 0)
            kept = np.flatnonzero(moved.take(at) | (np.einsum("ki,ki->k", turns, turns) > LEAST_NORMAL_OFFSET**2))
            vertices.append(chosen.take(kept))
            position_offsets.append(offsets.take(at.take(kept), 0))
            normal_offsets.append(turns.take(kept, 0))
        return Morphs(
            starts=np.cumsum([len(chosen) for chosen in vertices], dtype=np.int32),
            vertices=np.concatenate(vertices, dtype=np.int32),
            position_offsets=np.concatenate(position_offsets),
            normal_offsets=np.concatenate(normal_offsets),
        )

    def stitched(self, nearest: Int[np.ndarray, " ring"], count: int) -> "SkinLod":
        """This LOD with a ring of exactly the `count` points of a body's opening, so that no crack opens there.

        Each point of our ring becomes its `nearest` one of those. A triangle on the ring then fans out over the
        points that it passes, or vanishes if its two ends fall together.
        """
        first = self.operator.shape[0]
        places = np.full(first, -1)
        places[self.ring] = np.arange(len(self.ring))
        on_ring = places[self.points]
        points = np.where(on_ring < 0, self.points, first + nearest[on_ring]).tolist()
        uvs = self.uvs.tolist()
        rows = dict(zip(nearest.tolist(), self.operator[self.ring].toarray(), strict=True))

        def rim_edges(faces: Int32[np.ndarray, "F corners"]) -> np.ndarray:
            starts, ends = on_ring[faces], on_ring[np.roll(faces, -1, 1)]
            return np.asarray((starts >= 0) & (ends >= 0) & ((starts - ends) % len(self.ring) == 1))

        rim, fans = rim_edges(self.triangles), []
        for triangle, corner in np.argwhere(rim):
            end, start, apex = np.roll(self.triangles[triangle], -corner).tolist()
            steps = (points[end] - points[start]) % count
            line = [start]
            for step in range(1, steps):
                share, place = step / steps, (points[start] - first + step) % count
                line.append(len(points))
                points.append(first + place)
                uvs.append((1 - share) * self.uvs[start] + share * self.uvs[end])
                rows[place] = rows[points[start] - first]
            line.append(end)
            fans += [(line[step + 1], line[step], apex) for step in range(steps)]

        reshaped = rim_edges(self.polygons).any(1)
        within = (self.triangles[:, None, :, None] == self.polygons[reshaped][:, None]).any(3).all(2).any(1)
        loose = np.r_[self.triangles[within & ~rim.any(1)], fans]
        used, triangles = np.unique(np.r_[self.triangles[~within], loose], return_inverse=True)
        polygons = np.searchsorted(used, np.r_[self.polygons[~reshaped], loose[:, [0, 1, 2, 2]]])
        return SkinLod(
            operator=sparse.vstack([self.operator, sparse.csr_array([rows[place] for place in range(count)])], "csr"),
            points=np.array(points, np.int32)[used],
            uvs=np.array(uvs, np.float32)[used],
            triangles=triangles.reshape(-1, 3).astype(np.int32),
            polygons=polygons.astype(np.int32),
            ring=np.arange(first, first + count, dtype=np.int32),
        )
