"""Points bound to the nearest place on a mesh, to read that mesh's values there."""

import igl
import numpy as np
import scipy.sparse as sparse
import trimesh.triangles
from jaxtyping import Float, Int


def bind(
    points: Float[np.ndarray, "P 3"], vertices: Float[np.ndarray, "V 3"], triangles: Int[np.ndarray, "T 3"]
) -> sparse.csr_array:
    """The matrix from values at the vertices to values at the points."""
    vertices = vertices.astype(float)
    _, nearest, places = igl.point_mesh_squared_distance(points.astype(float), vertices, triangles.astype(np.int64))
    corners = triangles[nearest]
    shares = np.nan_to_num(trimesh.triangles.points_to_barycentric(vertices[corners], places), nan=1 / 3).clip(0)
    shares /= shares.sum(1, keepdims=True)
    starts = np.arange(0, corners.size + 1, 3)
    return sparse.csr_array((shares.ravel(), corners.ravel(), starts), shape=(len(points), len(vertices)))
