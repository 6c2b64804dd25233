"""The reference head as its atlas sees it, and what is found on it by casting rays or by drawing it."""

from dataclasses import dataclass
from typing import Self

import cv2
import igl.embree
import numpy as np
import trimesh
from jaxtyping import Float32, UInt16
from scipy.spatial import KDTree

from headsmith.core.raster import AtlasRaster
from headsmith.core.surface import smoothstep, unit, vertex_normals
from headsmith.core.template import Template
from headsmith.rendermap.detail.anatomy import (
    CHART_AXIS_DEPTH_MM,
    CHART_CORNER_MM,
    CHART_LEVELS,
    CHART_PITCH_MM,
    CHART_SHAPE,
    FIELD_SIZE,
    Field,
    to_chart,
    triangle_maps,
)

EYEBALL_OFFSET_MM = 28.9
EYEBALL_RADIUS_MM = 14.2
COLLAR_MM = (16.0, 2.5)
OCCLUSION_RAYS = 96
# Rays start above the skin, or the mesh's facets would shade it.
RAY_LIFT_MM = 0.2
# Neighbours in the chart that lie further apart than this in the atlas are on two sides of a seam or a fold.
CHART_TEAR_UV = 0.035


@dataclass(frozen=True, eq=False)
class Texels:
    raster: AtlasRaster
    points_mm: Float32[np.ndarray, "R R 3"]
    normals: Float32[np.ndarray, "R R 3"]
    maps: Float32[np.ndarray, "R R 3 3"]
    """From (u, v, 1) to millimetres."""
    regions: dict[str, Field]

    @classmethod
    def of(cls, template: Template) -> Self:
        raster = AtlasRaster.of(template, FIELD_SIZE)
        return cls(
            raster,
            raster.bake(1000 * template.vertices),
            unit(raster.bake(vertex_normals(template.vertices, template.triangles))),
            triangle_maps(template)[raster.triangle_ids],
            {name: raster.bake(weights) for name, weights in template.regions.items()},
        )


def bake_occlusion(template: Template, texels: Texels) -> Field:
    """The share of the sky that each texel sees, with the eyeballs in place."""
    eyeball = trimesh.creation.icosphere(3, EYEBALL_RADIUS_MM)
    eyeballs = [eyeball.copy().apply_translation((side * EYEBALL_OFFSET_MM, 0, 0)) for side in (-1, 1)]
    head = trimesh.Trimesh(1000 * template.vertices, template.triangles) + eyeballs[0] + eyeballs[1]
    points, normals = (
        array[::2, ::2].reshape(-1, 3).astype(float)
        for array in (texels.points_mm + RAY_LIFT_MM * texels.normals, texels.normals)
    )
    hidden = igl.embree.ambient_occlusion(head.vertices, head.faces, points, normals, OCCLUSION_RAYS)
    coarse = cv2.GaussianBlur(1 - hidden.reshape(FIELD_SIZE // 2, -1).astype(np.float32), (3, 3), 0.6)
    return np.asarray(cv2.pyrUp(coarse))


def bake_collar(template: Template, texels: Texels) -> Field:
    """1 at the neck ring, where the skin must be one flat colour to meet a body."""
    ring = 1000 * template.vertices[template.paths["neck_ring"]]
    dense = np.linspace(ring, np.roll(ring, 1, axis=0), 16).reshape(-1, 3)
    distances_mm = KDTree(dense).query(texels.points_mm, distance_upper_bound=COLLAR_MM[0])[0]
    return smoothstep(*COLLAR_MM, distances_mm)


def bake_chart(template: Template) -> UInt16[np.ndarray, "rows columns 2"]:
    """The UVs of the outermost skin at each node of the chart, or 0."""
    side = max(CHART_SHAPE)
    points = 1000.0 * template.vertices
    corners = (((to_chart(points) - CHART_CORNER_MM) / CHART_PITCH_MM + 0.5) / side)[template.triangles]
    reach = np.hypot(points[:, 0], points[:, 2] - CHART_AXIS_DEPTH_MM)[template.triangles].mean(axis=1)
    order = reach.argsort(kind="stable")
    order = order[np.ptp(corners[order, :, 0], axis=1) < 0.25]
    raster = AtlasRaster.draw(corners[order], template.triangles[order], side)
    uvs = raster.bake_corners(template.uvs[template.triangle_uvs[order]])
    torn = cv2.morphologyEx(uvs, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(axis=2) > CHART_TEAR_UV
    levels = np.rint(uvs.clip(0, 1) * CHART_LEVELS) * (raster.covered & ~torn)[..., None]
    return np.asarray(levels[: CHART_SHAPE[0], : CHART_SHAPE[1]], np.uint16)
