"""Queries against a triangle mesh: nearest points, rays and samples."""

from dataclasses import dataclass
from functools import cached_property

import igl
import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import sparse

from headsmith.core.surface import face_normals, unit, vertex_normals

TINY = 1e-30
RAY_STRETCH = 1e6
"""libigl lets a ray through any triangle whose area times the ray's length is under 1e-6: a square millimetre."""


@dataclass(frozen=True, eq=False)
class Spots:
    """Points on a surface."""

    triangles: Int[np.ndarray, " N"]
    barycentrics: Float[np.ndarray, "N 3"]

    def of(self, corner_values: Float[np.ndarray, "T 3 C"]) -> Float[np.ndarray, "N C"]:
        """Interpolate what is given at the corners of each triangle."""
        return np.asarray(np.einsum("nk,nkc->nc", self.barycentrics, corner_values[self.triangles]))

    def __getitem__(self, rows: Bool[np.ndarray, " N"] | Int[np.ndarray, " K"]) -> "Spots":
        return Spots(self.triangles[rows], self.barycentrics[rows])


class Surface:
    def __init__(self, vertices: Float[np.ndarray, "V 3"], triangles: Int[np.ndarray, "T 3"]) -> None:
        self.vertices = np.ascontiguousarray(vertices, float)
        self.triangles = np.ascontiguousarray(triangles, np.int64)

    @cached_property
    def _tree(self) -> "igl.AABB":
        tree = igl.AABB()
        tree.init(self.vertices, self.triangles)
        return tree

    @cached_property
    def _crosses(self) -> Float[np.ndarray, "T 3"]:
        return face_normals(self.vertices, self.triangles)

    @cached_property
    def areas(self) -> Float[np.ndarray, " T"]:
        return np.asarray(np.linalg.norm(self._crosses, axis=1) / 2)

    @cached_property
    def vertex_areas(self) -> Float[np.ndarray, " V"]:
        return np.bincount(self.triangles.ravel(), np.repeat(self.areas / 3, 3), len(self.vertices)).astype(float)

    @cached_property
    def triangle_normals(self) -> Float[np.ndarray, "T 3"]:
        return unit(self._crosses)

    @cached_property
    def normals(self) -> Float[np.ndarray, "V 3"]:
        return vertex_normals(self.vertices, self.triangles)

    @cached_property
    def rim(self) -> Float[np.ndarray, " V"]:
        """1 at the vertices on an open edge."""
        rim = np.zeros(len(self.vertices))
        rim[igl.boundary_facets(self.triangles)[0]] = 1
        return rim

    def at(self, spots: Spots, values: Float[np.ndarray, "V ..."]) -> Float[np.ndarray, "N ..."]:
        """Interpolate what is given at each vertex."""
        return np.asarray(np.einsum("nk,nk...->n...", spots.barycentrics, values[self.triangles[spots.triangles]]))

    def points(self, spots: Spots) -> Float[np.ndarray, "N 3"]:
        return self.at(spots, self.vertices)

    def matrix(self, spots: Spots) -> "sparse.csr_array":
        """`at` as a matrix of N rows and V columns."""
        count = len(spots.triangles)
        entries = (spots.barycentrics.ravel(), self.triangles[spots.triangles].ravel(), 3 * np.arange(count + 1))
        return sparse.csr_array(entries, shape=(count, len(self.vertices)))

    def nearest(self, points: Float[np.ndarray, "N 3"]) -> Spots:
        _, triangles, feet = self._tree.squared_distance(self.vertices, self.triangles, np.array(points, float))
        corners = [np.ascontiguousarray(corner) for corner in self.vertices[self.triangles[triangles].T]]
        shares = np.nan_to_num(igl.barycentric_coordinates(feet, *corners)).reshape(-1, 3).clip(0, 1) + TINY
        return Spots(triangles, shares / shares.sum(1, keepdims=True))

    def distances(self, points: Float[np.ndarray, "N 3"]) -> Float[np.ndarray, " N"]:
        return np.asarray(np.linalg.norm(self.points(self.nearest(points)) - points, axis=1))

    def cast(
        self, origins: Float[np.ndarray, "N 3"], directions: Float[np.ndarray, "*N 3"]
    ) -> tuple[Spots, Float[np.ndarray, " N"]]:
        """Where each ray first hits, and how far along it that is: infinitely far if it misses."""
        directions = np.array(np.broadcast_to(directions, origins.shape), float, order="C") * RAY_STRETCH
        triangles, lengths, shares = self._tree.intersect_ray_first(
            self.vertices, self.triangles, np.array(origins, float, order="C"), directions
        )
        shares = np.where(triangles[:, None] < 0, 0, shares)
        return Spots(triangles, np.c_[1 - shares.sum(1), shares]), np.where(
            triangles < 0, np.inf, lengths * RAY_STRETCH
        )

    def sample(self, count: int, density: Float[np.ndarray, " T"] | float = 1.0) -> Spots:
        """Points spread evenly by area, the same each time."""
        steps = np.arange(count) + 0.5
        mass = np.cumsum(self.areas * density)
        triangles = np.searchsorted(mass, steps / count * mass[-1])
        radial, around = (np.outer([0.7548776662, 0.5698402910], steps) % 1.0).reshape(2, -1)
        radial = np.sqrt(radial)
        return Spots(triangles, np.stack([1 - radial, radial * (1 - around), radial * around], axis=1))


def weld(vertices: Float[np.ndarray, "V 3"], tolerance: float) -> Int[np.ndarray, " V"]:
    """For each vertex, the first one at the same place: files split vertices at seams, and STL at every corner."""
    cells = np.ascontiguousarray(np.rint(vertices / tolerance).astype(np.int64))
    _, firsts, groups = np.unique(cells.view("V24").ravel(), return_index=True, return_inverse=True)
    return firsts[groups]


def pieces(triangles: Int[np.ndarray, "T 3"]) -> Int[np.ndarray, " T"]:
    """A label for each triangle, shared by all that are joined to it."""
    count = int(triangles.max()) + 1
    links = (np.ones(triangles.size, bool), (triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()))
    labels = sparse.csgraph.connected_components(sparse.coo_array(links, shape=(count, count)), directed=False)[1]
    return np.asarray(labels[triangles[:, 0]])
