"""Finding and easing the folds that a linear shape model leaves where triangles are small, as at the lips' corners."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int

from headsmith.core.surface import face_normals
from headsmith.geometry.lod import SkinLod
from headsmith.geometry.stored import Stored

LEAST_COSINE = 0.1
LEAST_AREA = 0.03
"""A triangle is folding once it has turned or shrunk this far from the mean head's."""
LEAST_SHARE = 0.15
SWEEPS = 4


@dataclass(frozen=True, eq=False)
class Folds(Stored):
    rest: Float[np.ndarray, "V 3"]
    """The mean head, rigged."""
    blur: sparse.csr_array
    """Each vertex part of the way to the mean of its neighbours. The neck ring stays."""

    def normals(self, lod: SkinLod) -> Float[np.ndarray, "T 3"]:
        return face_normals(lod.operator @ self.rest, lod.point_triangles)

    def find(
        self, vertices: Float[np.ndarray, "V 3"], lod: SkinLod, rest_normals: Float[np.ndarray, "T 3"]
    ) -> Int[np.ndarray, " count"]:
        """The control vertices of a LOD's triangles that are folding."""
        normals = face_normals(lod.operator @ vertices.astype(np.float32), lod.point_triangles)
        rest_squares = np.einsum("ti,ti->t", rest_normals, rest_normals)
        least = np.sqrt(np.einsum("ti,ti->t", normals, normals) * rest_squares) * LEAST_COSINE
        folding = np.einsum("ti,ti->t", normals, rest_normals) < np.maximum(least, LEAST_AREA * rest_squares)
        if not folding.any():
            return np.zeros(0, int)
        rows = lod.operator[lod.point_triangles[folding].ravel()]
        return np.asarray(rows.indices[rows.data > LEAST_SHARE])

    def eased(
        self, vertices: Float[np.ndarray, "V 3"], folding: Int[np.ndarray, " count"], rings: int
    ) -> Float[np.ndarray, "V 3"]:
        """With those vertices, and some rings around them, shaped more like the mean head's."""
        folding = np.unique(folding)
        for _ in range(rings):
            folding = np.unique(self.blur[folding].indices)
        own, blur = vertices - self.rest, self.blur[folding]
        for _ in range(SWEEPS * (1 + rings) ** 2):
            own[folding] = blur @ own
        return np.asarray(self.rest + own)
