"""One level of detail of the skin: a fixed mesh whose points are a sparse linear function of the control vertices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int32

from headsmith.core.mesh import Primitive
from headsmith.core.pack import Pack
from headsmith.core.surface import corner_sums, face_normals, strongest_joints, unit, vertex_tangents
from headsmith.geometry.rigged_skin import RiggedSkin
from headsmith.geometry.skin_morphs import SkinMorphs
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
    def _morphs(self) -> SkinMorphs:
        return SkinMorphs(self.operator, self.point_triangles, self.points, self.ring)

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
