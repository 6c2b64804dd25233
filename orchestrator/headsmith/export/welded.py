"""A head as one polygon mesh whose UV seams are closed, which is how sculpting tools and USD hold it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Int32

from headsmith.core.mesh import HeadMesh


@dataclass(frozen=True, eq=False)
class WeldedMesh:
    """Split vertices are those of all the primitives in turn. Points are what is left of them once seams close."""

    mesh: HeadMesh
    point_of_split: Int32[np.ndarray, " N"]
    split_of_point: Int32[np.ndarray, " points"]
    polygons: tuple[Int32[np.ndarray, "Q 4"], ...]
    """For each primitive, in split vertices. A triangle repeats its last corner."""
    starts: Int32[np.ndarray, " primitives"]
    """The first split vertex of each primitive."""

    @classmethod
    def weld(cls, mesh: HeadMesh) -> Self:
        starts = np.cumsum([0, *(len(each.positions) for each in mesh.primitives)], dtype=np.int32)[:-1]
        twins = []
        for start, primitive in zip(starts, mesh.primitives, strict=True):
            # Closed lips touch but face each other, so the normal keeps them apart. Adding 0 clears the sign of -0.
            rows = np.hstack([primitive.positions, primitive.normals]) + np.float32(0)
            _, first, group = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), True, True)
            twins.append(start + first[group])
        # In order of first appearance, which is the same for every head.
        split_of_point, point_of_split = np.unique(np.concatenate(twins), return_inverse=True)
        polygons = tuple(start + each.polygons for start, each in zip(starts, mesh.primitives, strict=True))
        return cls(mesh, point_of_split.astype(np.int32), split_of_point.astype(np.int32), polygons, starts)

    def on_splits(self, attribute: str) -> np.ndarray:
        return np.concatenate([getattr(primitive, attribute) for primitive in self.mesh.primitives])

    def on_points(self, attribute: str) -> np.ndarray:
        return self.on_splits(attribute).take(self.split_of_point, axis=0)

    def upright_uvs(self) -> np.ndarray:
        """Of the split vertices, with (0, 0) at the bottom left as in OBJ and USD."""
        u, v = self.on_splits("uvs").T
        return np.stack([u, 1 - v], axis=1)


def real_corners(polygons: Int32[np.ndarray, "Q 4"]) -> np.ndarray:
    """False for the corner that a triangle repeats."""
    real = np.ones(polygons.shape, bool)
    real[:, 3] = polygons[:, 3] != polygons[:, 2]
    return real
