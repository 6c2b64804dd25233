"""Following our template's lines, such as the lids' margins, along the edges of another topology."""

import igl
import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Int
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from headsmith.core.errors import InputError
from headsmith.core.surface import vertex_normals
from headsmith.core.template import Template
from headsmith.training.template.anatomy import from_middle
from headsmith.training.template.falloff import Falloff

STRAY_M = 0.0005
"""An edge this far from the line costs double."""
NORMAL_M = 0.0015
"""Facing another way counts like a distance, which tells a lip from the one that it touches."""
SAMPLES_AN_EDGE = 8


class Tracer:
    def __init__(self, wrapped: Template, vertices: Float[np.ndarray, "N 3"], polygons: Int[np.ndarray, "Q 4"]) -> None:
        """`wrapped` is our template on the head that `vertices` and `polygons` make."""
        halves = polygons[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        self._triangles = halves[halves[:, 1] != halves[:, 2]]
        self._vertices, self._wrapped = vertices, wrapped
        self._falloff = Falloff(vertices, polygons)
        self._places = np.c_[vertices, NORMAL_M * vertex_normals(vertices, self._triangles)]
        self._guides = np.c_[wrapped.vertices, NORMAL_M * vertex_normals(wrapped.vertices, wrapped.triangles)]

    def nearest(self, guide: int, barred: Bool[np.ndarray, " N"]) -> int:
        return int(np.where(barred, np.inf, np.linalg.norm(self._vertices - self._guides[guide, :3], axis=1)).argmin())

    def _follow(
        self, name: str, line: Int[np.ndarray, " L"], ends: list[int], barred: Bool[np.ndarray, " N"]
    ) -> list[int]:
        steps = np.linspace(0, len(line) - 1, SAMPLES_AN_EDGE * len(line))
        samples = np.stack([np.interp(steps, np.arange(len(line)), axis) for axis in self._guides[line].T], 1)
        costs = 1 + (KDTree(samples).query(self._places)[0] / STRAY_M) ** 2
        edges = self._falloff.edges.tocoo()
        free = ~barred[edges.row] & ~barred[edges.col]
        weights = (edges.data * (costs[edges.row] + costs[edges.col]))[free]
        graph = sparse.csr_array((weights, (edges.row[free], edges.col[free])), shape=edges.shape)
        _, previous = dijkstra(graph, indices=ends[1], return_predecessors=True)
        path = [ends[0]]
        while path[-1] != ends[1] and previous[path[-1]] >= 0:
            path.append(int(previous[path[-1]]))
        if path[-1] != ends[1] or len(path) < 3:
            raise InputError(f"this topology is too coarse or too broken around the {name.replace('_', ' ')} to rig")
        return path

    def _loop(
        self, name: str, upper: Int[np.ndarray, " U"], lower: Int[np.ndarray, " L"], barred: Bool[np.ndarray, " N"]
    ) -> tuple[Int[np.ndarray, " upper"], Int[np.ndarray, " lower"]]:
        """Two paths that meet only at their ends."""
        ends = [self.nearest(corner, barred) for corner in upper[[0, -1]]]
        first = self._follow(name, upper, ends, barred)
        barred = barred.copy()
        barred[first[1:-1]] = True
        return np.array(first), np.array(self._follow(name, lower, ends, barred))

    def _neck_ring(self) -> Int[np.ndarray, " ring"]:
        throat = self._wrapped.vertices[self._wrapped.landmarks["menton"], 1]
        loops = [np.array(loop) for loop in igl.boundary_loop_all(self._triangles)]
        below = [loop for loop in loops if self._vertices[loop, 1].min() < throat]
        if not below:
            raise InputError("this topology has no opening at the neck: delete the faces that close it")
        ring = max(below, key=lambda loop: np.ptp(self._vertices[loop, 0]))
        return from_middle(ring, self._vertices, 2)

    def paths(self) -> dict[str, Int[np.ndarray, " length"]]:
        guides, nothing = self._wrapped.paths, np.zeros(len(self._vertices), bool)
        crown = self.nearest(self._wrapped.landmarks["crown"], nothing)
        paths = {"neck_ring": self._neck_ring()}

        def trace(name: str, barred: Bool[np.ndarray, " N"]) -> Bool[np.ndarray, " N"]:
            """Adds a pair of paths, and gives what they enclose."""
            upper, lower = f"upper_{name}", f"lower_{name}"
            paths[upper], paths[lower] = self._loop(name, guides[upper], guides[lower], barred)
            return self._falloff.enclosed(np.r_[paths[upper], paths[lower]], crown)

        for side in ("left", "right"):
            trace(f"crease_{side}", trace(f"lashes_{side}", trace(f"lid_{side}", nothing)))
        outline = guides["lip_outline"]
        left, right = (int(pick(self._wrapped.vertices[outline, 0])) for pick in (np.argmax, np.argmin))
        upper, lower = np.r_[outline[right:], outline[: left + 1]], outline[left : right + 1][::-1]
        upper, lower = self._loop("lips", upper, lower, trace("lip", nothing))
        return paths | {"lip_outline": from_middle(np.r_[upper, lower[-2:0:-1]], self._vertices, 1)}
