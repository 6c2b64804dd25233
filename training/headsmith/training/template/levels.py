"""A level of detail while it is being made, and its packing for the geometry stage."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.geometry.lod import SkinLod


@dataclass(frozen=True, eq=False)
class Level:
    operator: sparse.csr_array
    """From control vertices to points, of which the control vertices are the first."""
    polygons: Int[np.ndarray, "Q 4"]
    corner_uvs: Float[np.ndarray, "Q 4 2"]
    corners: Int[np.ndarray, "T 3"]
    """Triangles, as indices into `polygons.ravel()`."""

    def packed(self, neck_ring: Int[np.ndarray, " ring"]) -> SkinLod:
        """Without unused points, and split at the seams."""
        used, points = np.unique(self.polygons, return_inverse=True)
        keys = np.c_[points.ravel(), self.corner_uvs.reshape(-1, 2).astype(np.float32)]
        vertices, indices = np.unique(keys, axis=0, return_inverse=True)
        return SkinLod(
            operator=self.operator[used].astype(np.float32),
            points=vertices[:, 0].astype(np.int32),
            uvs=vertices[:, 1:].astype(np.float32),
            triangles=indices.ravel()[self.corners].astype(np.int32),
            polygons=indices.reshape(-1, 4).astype(np.int32),
            ring=np.searchsorted(used, neck_ring).astype(np.int32),
        )
