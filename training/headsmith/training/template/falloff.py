"""Distances along a mesh, and weights that carry the motion of a few handles into the skin around them."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Int
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.sparse.linalg import splu

from headsmith.core.surface import smoothstep

SHORTEST_EDGE_M = 1e-4
LEAST_SHARE = 2e-3


class Falloff:
    def __init__(
        self, vertices: Float[np.ndarray, "V 3"], polygons: Int[np.ndarray, "Q 4"], *, even: bool = False
    ) -> None:
        """Short edges are the stiffer ones, unless all are to be `even`."""
        self.count = len(vertices)

        def lengths(step: int) -> sparse.csr_array:
            pairs = np.c_[polygons.ravel(), np.roll(polygons, step, 1).ravel()]
            starts, ends = np.unique(np.r_[pairs, pairs[:, ::-1]], axis=0).T
            spans = np.linalg.norm(vertices[starts] - vertices[ends], axis=1).clip(SHORTEST_EDGE_M) * (starts != ends)
            matrix = sparse.csr_array((spans, (starts, ends)), shape=(self.count, self.count))
            matrix.eliminate_zeros()
            return matrix

        self.edges = lengths(1)
        self._routes = self.edges.maximum(lengths(2))
        stiffness = self.edges.sign() if even else self.edges.power(-2.0)
        self._laplacian = sparse.csr_array(sparse.diags_array(stiffness.sum(1)) - stiffness)

    def distances(self, sources: Int[np.ndarray, " count"]) -> Float[np.ndarray, " V"]:
        """To the nearest source, along edges and diagonals."""
        return np.asarray(dijkstra(self._routes, indices=np.unique(sources), min_only=True))

    def enclosed(self, loop: Int[np.ndarray, " length"], outside: int) -> Bool[np.ndarray, " V"]:
        """The vertices that a closed line parts from the vertex `outside`."""
        free = ~np.isin(np.arange(self.count), loop)
        labels = np.full(self.count, -1)
        labels[free] = connected_components(self.edges[free][:, free], directed=False)[1]
        return np.asarray(free & (labels != labels[outside]))

    def blend(self, handles: Int[np.ndarray, " H"]) -> Float[np.ndarray, "V H"]:
        """Harmonic shares of each handle, which add up to 1. Of a vertex that is named twice, the last counts."""
        shares = np.zeros((self.count, len(handles)))
        shares[handles] = np.eye(len(handles))
        free = ~shares.any(1) & np.isfinite(self.distances(handles))
        shares[free] = splu(self._laplacian[free][:, free].tocsc()).solve(-(self._laplacian[free] @ shares))
        return shares

    def spread(self, handles: Int[np.ndarray, " H"], near: float, far: float) -> sparse.csr_array:
        """Vertices follow the handles fully as far as `near`, and not at all beyond `far`."""
        shares = self.blend(handles)
        shares[shares < LEAST_SHARE] = 0
        fade = smoothstep(far, near, self.distances(handles))
        return sparse.csr_array(shares * (fade / shares.sum(1).clip(LEAST_SHARE))[:, None])

    def smooth(
        self, values: Float[np.ndarray, "V channels"], length: Float[np.ndarray, " V"] | float
    ) -> Float[np.ndarray, "V channels"]:
        """Values blurred over about `length`, which may differ from vertex to vertex."""
        blur = sparse.diags_array(np.broadcast_to(length, self.count) ** 2) @ self._laplacian
        return np.asarray(splu((sparse.eye_array(self.count) + blur).tocsc()).solve(values))
