"""Giving a LOD the very vertices of a body's neck opening, so that no crack opens between them."""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Bool, Int

from headsmith.geometry.lod import SkinLod


def stitched(lod: SkinLod, nearest: Int[np.ndarray, " ring"], count: int) -> SkinLod:
    """The LOD with a ring of `count` points, for the caller to place.

    Each point of our ring becomes its `nearest` one of those. A triangle on the ring then fans out over the points
    that it passes, or vanishes if its two ends fall together.
    """
    first = lod.operator.shape[0]
    places = np.full(first, -1)
    places[lod.ring] = np.arange(len(lod.ring))
    places = places[lod.points]
    points, uvs = np.where(places < 0, lod.points, first + nearest[places]).tolist(), lod.uvs.tolist()

    def ring_edges(faces: Int[np.ndarray, "F corners"]) -> Bool[np.ndarray, "F corners"]:
        starts, ends = places[faces], places[np.roll(faces, -1, 1)]
        return np.asarray((starts >= 0) & (ends >= 0) & ((ends - starts) % len(lod.ring) == 1))

    on_ring, fans = ring_edges(lod.triangles), []
    for triangle, corner in np.argwhere(on_ring):
        start, end, apex = np.roll(lod.triangles[triangle], -corner).tolist()
        steps, line = (points[end] - points[start]) % count, [start]
        for step in range(1, steps):
            line.append(len(points))
            points.append(first + (points[start] - first + step) % count)
            uvs.append(lod.uvs[start] + step / steps * (lod.uvs[end] - lod.uvs[start]))
        line.append(end)
        fans += [(line[step], line[step + 1], apex) for step in range(steps)]

    reshaped = ring_edges(lod.polygons).any(1)
    theirs = reshaped.repeat(1 + (lod.polygons[:, 2] != lod.polygons[:, 3]))
    loose = np.r_[lod.triangles[theirs & ~on_ring.any(1)], fans]
    used, triangles = np.unique(np.r_[lod.triangles[~theirs], loose], return_inverse=True)
    # The ring is all alike in what the operator carries to it: no shape moves it, and the neck joint holds it.
    return SkinLod(
        operator=sparse.vstack([lod.operator, lod.operator[lod.ring[:1].repeat(count)]], "csr"),
        points=np.array(points, np.int32)[used],
        uvs=np.array(uvs, np.float32)[used],
        triangles=triangles.reshape(-1, 3).astype(np.int32),
        polygons=np.asarray(np.searchsorted(used, np.r_[lod.polygons[~reshaped], loose[:, [0, 1, 2, 2]]]), np.int32),
        ring=np.arange(first, first + count, dtype=np.int32),
    )
