"""Normals, tangents and neighbourhoods of meshes, and the packing of blendshapes."""

# Otherwise jaxtyping builds new classes each time that an inner function is defined.
from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Float32, Int, UInt8

from headsmith.core.mesh import Morphs

Planes = Sequence[np.ndarray] | np.ndarray

LEAST_WEIGHT = 1e-3
LEAST_OFFSET_M = 2e-5
LEAST_NORMAL_OFFSET = 0.012
"""About 0.7 degrees. A vertex that moves and turns less than these two is left out of a blendshape."""


def smoothstep(zero: float, one: float, values: Float[np.ndarray, "*shape"]) -> Float[np.ndarray, "*shape"]:
    """Eases from 0 where `values` is `zero` to 1 where it is `one`; either may be the greater."""
    ramp = np.clip((values - zero) / (one - zero), 0, 1)
    return np.asarray(ramp * ramp * (3 - 2 * ramp))


def unit(vectors: Float[np.ndarray, "*shape 3"]) -> Float[np.ndarray, "*shape 3"]:
    """Vectors of length 1. A zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.sqrt(np.einsum("...i,...i", vectors, vectors)), 1e-20)[..., None])


def corner_sums(faces: Int[np.ndarray, "T corners"], count: int) -> sparse.csc_array:
    """The matrix that adds up, at each vertex, a value of the faces around it."""
    starts = np.arange(0, faces.size + 1, faces.shape[1], dtype=np.int32)
    return sparse.csc_array((np.ones(faces.size, np.float32), faces.ravel(), starts), shape=(count, len(faces)))


def neighbour_mean(faces: Int[np.ndarray, "T corners"], count: int) -> sparse.csr_array:
    """The matrix that replaces each vertex's value by the mean of its neighbours'."""
    starts, ends = faces.ravel(), np.roll(faces, 1, 1).ravel()
    edges = sparse.coo_array((starts != ends, (starts, ends)), shape=(count, count))
    edges = ((edges + edges.T) > 0).astype(float)
    return sparse.csr_array(sparse.diags_array(1 / np.maximum(edges.sum(1), 1)) @ edges)


def cross_planes(first: Planes, second: Planes) -> list[np.ndarray]:
    """The cross product of vectors that are held as one array an axis, which is several times faster."""
    return [first[i - 2] * second[i - 1] - first[i - 1] * second[i - 2] for i in range(3)]


def _dot_planes(first: Planes, second: Planes) -> np.ndarray:
    return np.asarray(first[0] * second[0] + first[1] * second[1] + first[2] * second[2])


def face_normals(
    positions: Float[np.ndarray, "*S N 3"], triangles: Int[np.ndarray, "T 3"]
) -> Float[np.ndarray, "*S T 3"]:
    """Normals whose length is twice the triangle's area."""
    corners = np.moveaxis(positions, -1, 0).take(triangles.T, -1)
    first, second, third = np.moveaxis(corners, -2, 0)
    return np.stack(cross_planes(second - first, third - first), -1)


def vertex_normals(
    positions: Float[np.ndarray, "*S N 3"], triangles: Int[np.ndarray, "T 3"]
) -> Float[np.ndarray, "*S N 3"]:
    """Unit normals weighted by area, for one mesh or a stack of poses. Weld seams first."""
    faces = np.moveaxis(face_normals(positions, triangles), -2, 0)
    sums = corner_sums(triangles, positions.shape[-2]) @ faces.reshape(len(triangles), -1)
    return unit(np.moveaxis(sums.reshape(-1, *faces.shape[1:]), 0, -2))


def vertex_tangents(
    positions: Float[np.ndarray, "N 3"],
    normals: Float[np.ndarray, "N 3"],
    uvs: Float[np.ndarray, "N 2"],
    triangles: Int[np.ndarray, "T 3"],
) -> Float32[np.ndarray, "N 4"]:
    """Tangents as MikkTSpace defines them: each triangle's +u, laid in the vertex's plane and weighted by angle.

    The sign makes `cross(normal, tangent) * w` point up the image, as glTF wants.
    """
    corners = np.ascontiguousarray(triangles.T, np.intp)
    points, planes, (u, v) = (np.asarray(each, np.float32).T.take(corners, 1) for each in (positions, normals, uvs))
    ahead, behind = points[:, [1, 2, 0]] - points, points[:, [2, 0, 1]] - points
    winding = np.sign((u[1] - u[0]) * (v[2] - v[0]) - (u[2] - u[0]) * (v[1] - v[0]))
    along_u = (ahead[:, :1] * (v[2] - v[0]) - behind[:, :1] * (v[1] - v[0])) * winding

    def flat(vectors: Float[np.ndarray, "3 #3 T"]) -> tuple[Float[np.ndarray, "3 3 T"], Float[np.ndarray, "3 T"]]:
        laid = vectors - planes * _dot_planes(vectors, planes)
        return laid, np.maximum(np.sqrt(_dot_planes(laid, laid)), np.float32(1e-15))

    (ahead, ahead_lengths), (behind, behind_lengths), (along_u, u_lengths) = flat(ahead), flat(behind), flat(along_u)
    angles = np.arccos(np.clip(_dot_planes(ahead, behind) / (ahead_lengths * behind_lengths), -1, 1))
    shares = (*(along_u * (angles / u_lengths)), -winding * angles)
    sums = np.stack([np.bincount(corners.ravel(), share.ravel(), len(positions)) for share in shares], 1)
    tangents = unit(sums[:, :3])
    if (lost := ~tangents.any(1)).any():
        tangents[lost] = unit(np.cross(normals[lost], np.eye(3)[abs(normals[lost]).argmin(1)]))
    return np.asarray(np.c_[tangents, np.where(sums[:, 3] < 0, -1, 1)], np.float32)


def strongest_joints(weights: Float[np.ndarray, "N J"]) -> tuple[UInt8[np.ndarray, "N 4"], Float32[np.ndarray, "N 4"]]:
    """Each vertex's four strongest joints, and their weights, which add up to 1. An unused slot names joint 0."""
    joints = np.argsort(-weights, axis=1, kind="stable")[:, :4]
    shares = np.take_along_axis(weights, joints, 1).astype(np.float32)
    used = shares > LEAST_WEIGHT
    shares = np.where(used, shares, 0)
    return (joints * used).astype(np.uint8), shares / shares.sum(1, keepdims=True)


def pack_morphs(position_offsets: Float[np.ndarray, "S N 3"], normal_offsets: Float[np.ndarray, "S N 3"]) -> Morphs:
    """Dense offsets as sparse targets, without the vertices that neither move nor turn."""
    moved = np.einsum("...i,...i", position_offsets, position_offsets) > LEAST_OFFSET_M**2
    moved |= np.einsum("...i,...i", normal_offsets, normal_offsets) > LEAST_NORMAL_OFFSET**2
    entries = np.flatnonzero(moved)
    return Morphs(
        starts=np.r_[0, moved.sum(1).cumsum()].astype(np.int32),
        vertices=(entries % moved.shape[1]).astype(np.int32),
        position_offsets=np.asarray(position_offsets.reshape(-1, 3).take(entries, 0), np.float32),
        normal_offsets=np.asarray(normal_offsets.reshape(-1, 3).take(entries, 0), np.float32),
    )
