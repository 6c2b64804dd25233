"""Decimation that keeps a subset of the vertices, so that lids, lips, the neck ring and the atlas stay where they are.

The error is Garland and Heckbert's (1998) for vertices with attributes: here, their UVs and their places in a few
expressions. Libraries move vertices or ignore seams, and none can be told to keep a lid above an eyeball.
"""

import heapq
from collections.abc import Callable

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Float, Int

from headsmith.core.surface import face_normals, unit, vertex_normals
from headsmith.core.template import Template
from headsmith.training.template.levels import Level

UV_METRES = 0.12
"""A slip of the whole atlas's width counts like this distance."""
EVENNESS = 0.004
"""The cost of mere distance beside that of leaving the surface, which keeps triangles even where skin is flat."""
LINE_WEIGHT = 3.0
LEAST_AGREEMENT = 0.35
"""The cosine between a new triangle's normal and those of the one it replaces and of the surface."""
LEAST_ROUNDNESS = 0.06
"""Twice a triangle's area over the sum of its squared sides; an equilateral one has 0.29."""
THINNING = 0.6
"""A triangle below that may keep this much of the roundness that it had."""
LEAST_UV_AREA = 0.05
"""The share of its area in the atlas that a triangle must keep."""


def _quadrics(simplices: Float[np.ndarray, "T corners D"]) -> Float[np.ndarray, "T D+1 D+1"]:
    """The squared distance from each triangle's plane or each edge's line, as a form in `[*point, 1]`."""
    dimensions = simplices.shape[2]
    basis = np.linalg.qr((simplices[:, 1:] - simplices[:, :1]).transpose(0, 2, 1))[0]
    away = np.eye(dimensions) * (1 + EVENNESS) - basis @ basis.transpose(0, 2, 1)
    relative = np.concatenate([np.broadcast_to(np.eye(dimensions), away.shape), -simplices.mean(1)[..., None]], 2)
    return np.asarray(relative.transpose(0, 2, 1) @ away @ relative)


def _roundness(corners: Float[np.ndarray, "T 3 3"], normals: Float[np.ndarray, "T 3"]) -> Float[np.ndarray, " T"]:
    return np.asarray(np.sqrt((normals**2).sum(1)) / ((corners - corners[:, [1, 2, 0]]) ** 2).sum((1, 2)))


class Decimator:
    """Collapses the cheapest edge, one end onto the other. A wedge is a vertex with one of its UVs."""

    def __init__(
        self,
        template: Template,
        poses: Float[np.ndarray, "V D"],
        importance: Float[np.ndarray, " V"],
        lines: list[Int[np.ndarray, " length"]],
        allowed: Callable[[Int[np.ndarray, "T 3"]], bool],
    ) -> None:
        """`poses` starts with the rest positions. `lines` keep their course, and `allowed` may veto new triangles."""
        self._rest, self._allowed = poses[:, :3], allowed
        self._locked: set[int] = set()
        self._normals = vertex_normals(self._rest, template.triangles)
        pairs, wedges = np.unique(
            np.c_[template.triangles.ravel(), template.triangle_uvs.ravel()], axis=0, return_inverse=True
        )
        self._vertex, self._uvs = pairs[:, 0], template.uvs[pairs[:, 1]].astype(float)
        self._wedges = wedges.reshape(-1, 3)
        self._alive = np.ones(len(self._wedges), bool)
        features = np.c_[poses[self._vertex], self._uvs * UV_METRES]
        self._features = np.c_[features, np.ones(len(features))]

        sizes = np.linalg.norm(face_normals(self._rest, template.triangles), axis=1) ** 0.25
        forms = _quadrics(features[self._wedges]) * (sizes * importance[template.triangles].mean(1))[:, None, None]
        self._forms = np.zeros((len(features), *forms.shape[1:]))
        np.add.at(self._forms, self._wedges, forms[:, None])
        for line in lines:
            edges = np.searchsorted(self._vertex, np.c_[line[:-1], line[1:]])
            weights = LINE_WEIGHT * np.median(sizes) * importance[line[1:], None, None]
            np.add.at(self._forms, edges, (_quadrics(features[edges]) * weights)[:, None])

        self._faces: list[set[int]] = [set() for _ in poses]
        for face, triangle in enumerate(template.triangles.tolist()):
            for vertex in triangle:
                self._faces[vertex].add(face)
        self._versions = [0] * len(poses)
        self._heap: list[tuple[float, int, int, int]] = []

    def remove(self, vertices: Bool[np.ndarray, " V"]) -> None:
        """Cut these vertices out, with their triangles."""
        for face in np.flatnonzero(vertices[self._vertex[self._wedges]].any(1) & self._alive).tolist():
            self._drop(face)

    def reduce(self, triangle_count: int, locked: Int[np.ndarray, " count"]) -> Level:
        """Go on until this many triangles are left, or until no collapse is safe. `locked` vertices stay."""
        self._locked = set(locked.tolist())
        self._heap.clear()
        for vertex in range(len(self._faces)):
            self._offer(vertex)
        left = self._alive.sum()
        while left > triangle_count and self._heap:
            _, vertex, onto, version = heapq.heappop(self._heap)
            if (
                version == self._versions[vertex]
                and (moves := self._moves(vertex, onto))
                and self._safe(vertex, onto, moves)
            ):
                left -= self._collapse(vertex, onto, moves)
        wedges = self._wedges[self._alive][:, [0, 1, 2, 2]]
        corners = np.arange(wedges.size).reshape(-1, 4)[:, :3]
        return Level(sparse.eye_array(len(self._rest), format="csr"), self._vertex[wedges], self._uvs[wedges], corners)

    def _neighbours(self, vertex: int) -> set[int]:
        return set(self._vertex[self._wedges[list(self._faces[vertex])]].ravel().tolist()) - {vertex}

    def _moves(self, vertex: int, onto: int) -> dict[int, int]:
        """The wedge that each of the vertex's own becomes, by the triangles on the edge."""
        moves = {}
        for face in self._faces[vertex] & self._faces[onto]:
            wedges = dict(zip(self._vertex[self._wedges[face]].tolist(), self._wedges[face].tolist(), strict=True))
            moves[wedges[vertex]] = wedges[onto]
        return moves

    def _offer(self, vertex: int) -> None:
        self._versions[vertex] += 1
        if vertex not in self._locked:
            for onto in self._neighbours(vertex):
                moves = self._moves(vertex, onto).items()
                cost = sum(self._features[new] @ self._forms[old] @ self._features[new] for old, new in moves)
                heapq.heappush(self._heap, (float(cost), vertex, onto, self._versions[vertex]))

    def _safe(self, vertex: int, onto: int, moves: dict[int, int]) -> bool:
        shared, neighbours = self._faces[vertex] & self._faces[onto], self._neighbours(vertex)
        on_border = len(neighbours) != len(self._faces[vertex])
        if (on_border and len(shared) != 1) or len(neighbours & self._neighbours(onto)) != len(shared):
            return False
        before = self._wedges[list(self._faces[vertex] - shared)]
        after = before.copy()
        for old, new in moves.items():
            after[before == old] = new
        triangles = self._vertex[after]
        if not len(after) or (triangles == vertex).any() or any(set(t) <= self._locked for t in triangles.tolist()):
            return False
        sides = self._uvs[np.stack([before, after])]
        areas = np.linalg.det(sides[:, :, 1:] - sides[:, :, :1])
        old_normals, normals = face_normals(self._rest, self._vertex[before]), face_normals(self._rest, triangles)
        was_round = _roundness(self._rest[self._vertex[before]], old_normals)
        return bool(
            (areas[1] / areas[0] > LEAST_UV_AREA).all()
            and ((unit(normals) * unit(old_normals)).sum(1) > LEAST_AGREEMENT).all()
            and ((unit(normals) * unit(self._normals[triangles].sum(1))).sum(1) > LEAST_AGREEMENT).all()
            and (_roundness(self._rest[triangles], normals) > np.minimum(LEAST_ROUNDNESS, THINNING * was_round)).all()
            and self._allowed(triangles)
        )

    def _drop(self, face: int) -> None:
        self._alive[face] = False
        for vertex in self._vertex[self._wedges[face]]:
            self._faces[vertex].discard(face)

    def _collapse(self, vertex: int, onto: int, moves: dict[int, int]) -> int:
        shared = self._faces[vertex] & self._faces[onto]
        for face in shared:
            self._drop(face)
        for face in self._faces[vertex]:
            self._wedges[face] = [moves.get(wedge, wedge) for wedge in self._wedges[face].tolist()]
        for old, new in moves.items():
            self._forms[new] += self._forms[old]
        self._faces[onto] |= self._faces[vertex]
        self._faces[vertex] = set()
        for changed in (vertex, onto, *self._neighbours(onto)):
            self._offer(changed)
        return len(shared)
