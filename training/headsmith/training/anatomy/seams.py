"""Pairs the texels on the two sides of an atlas's seams."""

import numpy as np
from scipy.spatial import KDTree

from headsmith.core.raster import AtlasRaster
from headsmith.core.surface import smoothstep, unit
from headsmith.core.template import Template
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Field, texel_uvs

BLEND_TEXELS = 7.0
# Painted lines and spots end between these distances from a seam, since each lies on one side only.
FADE_TEXELS = (0.8, 3.0)
EDGE_SAMPLES = 48


def _seam_edges(template: Template) -> np.ndarray:
    """For each side of each seam edge: [this side, the other] x [start, end, opposite corner] x (u, v)."""
    turns = np.array([(0, 1, 2), (1, 2, 0), (2, 0, 1)])
    vertices = template.triangles[:, turns].reshape(-1, 3)
    uvs = template.uvs[template.triangle_uvs[:, turns]].reshape(-1, 3, 2)
    edges = {(start, end): index for index, (start, end, _) in enumerate(vertices.tolist())}
    pairs = np.array([(index, edges[end, start]) for (start, end), index in edges.items() if (end, start) in edges])
    sides = np.stack([uvs[pairs[:, 0]], uvs[pairs[:, 1]][:, [1, 0, 2]]], axis=1)
    return np.asarray(sides[np.abs(sides[:, 0, :2] - sides[:, 1, :2]).max(axis=(1, 2)) > 1e-6])


def pair_seams(template: Template, raster: AtlasRaster, hidden: Field) -> tuple[dict[str, np.ndarray], Field]:
    """What `Anatomy.stitch` needs, and a field that is 0 along the seams.

    Two sides meet halfway, unless one is `hidden`, as in the mouth: that side takes the colour of the other's edge.
    """
    edges = _seam_edges(template) * FIELD_SIZE
    along = edges[:, :, 1] - edges[:, :, 0]
    inward = unit(along[..., ::-1] * (1, -1))
    inward *= np.sign(((edges[:, :, 2] - edges[:, :, 0]) * inward).sum(axis=-1, keepdims=True))
    steps = np.linspace(0, 1, EDGE_SAMPLES)[:, None, None]
    samples = (edges[:, None, :, 0] + steps * along[:, None]).reshape(-1, 2, 2)
    distances, nearest = KDTree(samples[:, 0]).query(
        texel_uvs(FIELD_SIZE).reshape(-1, 2) * FIELD_SIZE, distance_upper_bound=BLEND_TEXELS
    )

    near = np.flatnonzero(np.isfinite(distances) & raster.covered.ravel())
    starts, inward = samples[nearest[near]], inward[nearest[near] // EDGE_SAMPLES]

    def texels_at(side: int, depths: float | np.ndarray) -> np.ndarray:
        columns, rows = (starts[:, side] + depths * inward[:, side]).astype(int).clip(0, FIELD_SIZE - 1).T
        return np.asarray(raster.nearest[rows, columns])

    here, there = (hidden.take(texels_at(side, FADE_TEXELS[1])) > 0.5 for side in (0, 1))
    shares = 0.5 + 0.5 * here - 0.5 * there
    arrays = {
        "seam_texels": near.astype(np.int32),
        "seam_twins": texels_at(1, distances[near, None] * (here == there)[:, None]),
        "seam_weights": (shares * smoothstep(BLEND_TEXELS, 1.5, distances[near])).astype(np.float32),
        "gutter_sources": raster.nearest[~raster.covered],
    }
    return arrays, smoothstep(*FADE_TEXELS, distances[raster.nearest]).astype(np.float32)
