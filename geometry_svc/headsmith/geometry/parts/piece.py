"""A piece of a part in all of its poses, and how pieces become one primitive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float, Int

from headsmith.core.mesh import Material, Primitive
from headsmith.core.surface import pack_morphs, strongest_joints, vertex_tangents
from headsmith.geometry.rigged_skin import JOINT_NAMES

MM = 1e-3
# A part stays still in a shape that moves the skin under it less than this.
LEAST_RIDE_M = 0.08 * MM


@dataclass(frozen=True, eq=False)
class Piece:
    """The first pose is the rest pose, and the others are those of `shapes`."""

    shapes: Int[np.ndarray, " P-1"]
    positions: Float[np.ndarray, "P N 3"]
    normals: Float[np.ndarray, "P N 3"]
    uvs: Float[np.ndarray, "N 2"]
    polygons: Int[np.ndarray, "Q 4"]
    weights: Float[np.ndarray, "*N J"]

    def turned_over(self) -> "Piece":
        """With the opposite winding, as a mirror image needs."""
        return replace(self, polygons=reverse_winding(self.polygons))


def reverse_winding(polygons: Int[np.ndarray, "Q 4"]) -> Int[np.ndarray, "Q 4"]:
    """A triangle still repeats its last corner, and a quad keeps its diagonal."""
    return np.where(polygons[:, 2:3] == polygons[:, 3:], polygons[:, [1, 0, 2, 3]], polygons[:, [0, 3, 2, 1]])


def joint_weights(name: str) -> Float[np.ndarray, " J"]:
    """The weights of a vertex that one joint carries."""
    return np.array([joint == name for joint in JOINT_NAMES], float)


def moving_shapes(offsets: Float[np.ndarray, "S ..."], least: float = LEAST_RIDE_M) -> Int[np.ndarray, " A"]:
    return np.flatnonzero((np.abs(offsets) > least).any(axis=tuple(range(1, offsets.ndim))))


def quad_grid(indices: Int[np.ndarray, "*grids rows columns"]) -> Int[np.ndarray, "Q 4"]:
    """The quads between neighbouring vertices. They face one who sees columns run right and rows run up.

    Where a whole row is one vertex, as at a pole, the quads beside it are triangles.
    """
    corners = (indices[..., :-1, :-1], indices[..., :-1, 1:], indices[..., 1:, 1:], indices[..., 1:, :-1])
    quads = np.stack(corners, -1).reshape(-1, 4)
    return np.where(quads[:, :1] == quads[:, 1:2], np.roll(quads, 2, 1), quads)


def tube_indices(rings: int, around: int) -> Int[np.ndarray, "rings+2 around+1"]:
    """The grid of a closed tube whose vertices are one pole, the rings, and the other pole."""
    body = 1 + np.arange(rings)[:, None] * around + np.arange(around + 1) % around
    return np.vstack([np.zeros(around + 1, int), body, np.full(around + 1, 1 + rings * around)])


def triangulate(polygons: Int[np.ndarray, "Q 4"]) -> Int[np.ndarray, "T 3"]:
    halves = polygons[:, [(0, 1, 2), (0, 2, 3)]].reshape(-1, 3)
    return np.asarray(halves[halves[:, 1] != halves[:, 2]])


def assemble(material: Material, pieces: Sequence[Piece], shape_count: int) -> Primitive:
    starts = np.cumsum([0, *(len(piece.uvs) for piece in pieces)])
    shapes = np.unique(np.concatenate([piece.shapes for piece in pieces]))
    offsets = np.zeros((2, len(shapes), starts[-1], 3), np.float32)
    weights = np.empty((starts[-1], len(JOINT_NAMES)), np.float32)
    for piece, start, end in zip(pieces, starts, starts[1:], strict=False):
        weights[start:end] = piece.weights
        for target, poses in zip(offsets, (piece.positions, piece.normals), strict=True):
            target[np.searchsorted(shapes, piece.shapes), start:end] = poses[1:] - poses[0]
    morphs = pack_morphs(*offsets)

    positions = np.concatenate([piece.positions[0] for piece in pieces], dtype=np.float32)
    normals = np.concatenate([piece.normals[0] for piece in pieces], dtype=np.float32)
    uvs = np.concatenate([piece.uvs for piece in pieces], dtype=np.float32)
    polygons = np.concatenate([piece.polygons + start for piece, start in zip(pieces, starts, strict=False)])
    triangles = triangulate(polygons)
    joints, shares = strongest_joints(weights)
    return Primitive(
        material=material,
        positions=positions,
        normals=normals,
        tangents=vertex_tangents(positions, normals, uvs, triangles),
        uvs=uvs,
        triangles=triangles.astype(np.int32),
        polygons=polygons.astype(np.int32),
        joints=joints,
        weights=shares,
        morphs=replace(morphs, starts=morphs.starts[np.searchsorted(shapes, np.arange(shape_count + 1))]),
    )
