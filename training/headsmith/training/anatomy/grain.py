"""The directions of the skin's lines and of hair growth, and the patches that carry tiles in those directions."""

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep, unit
from headsmith.rendermap.detail.anatomy import CHART_AXIS_DEPTH_MM, FIELD_SIZE, Field, texel_uvs, to_chart
from headsmith.rendermap.detail.patches import TILE_MM
from headsmith.training.anatomy.texels import Texels

# Relaxed skin tension lines on the left side: a place in the chart, and degrees anticlockwise from level.
LINE_GUIDES = (
    *((0, 30, 0), (0, 60, 0), (25, 32, 3), (25, 60, 0), (50, 35, -12), (60, 60, -12), (70, 28, -40), (90, 50, -20)),
    *((5, 14, 85), (0, 2, 0), (14, 1, 70), (21, 7, 30), (31, 10, 0), (44, 8, -25)),
    *((55, 6, 20), (54, -2, -5), (70, 4, 8), (55, -11, -32), (70, -16, -45), (62, -28, -70)),
    *((19, -9, -42), (25, -13, -22), (33, -13, 0), (42, -11, 12), (40, -21, -12), (8, -14, -60), (0, -28, 0)),
    *((26, -28, -45), (44, -36, -58), (28, -50, -58), (40, -62, -85), (60, -55, 88), (85, -45, 80), (115, -25, 88)),
    *((0, -54, 90), (14, -54, 72), (0, -68, 90), (14, -62, 75), (14, -73, -72), (2, -78, 90), (20, -79, -55)),
    *((0, -87, 0), (0, -100, 0), (18, -99, 30), (34, -84, 75), (55, -85, 62), (90, -72, 58)),
    *((0, -112, 0), (0, -150, 0), (45, -112, 12), (60, -145, 5), (100, -105, 15), (140, -85, 15), (140, -140, 10)),
    *((150, 30, 0), (200, -90, 5), (270, -90, 0), (260, 30, 0)),
)
WHORL_MM = (12.0, 98.0, -122.0)
PATCH_SPACING_MM = 9.0
PATCH_REACH_MM = 10.0
RAGGED_EDGE_MM = 0.9
# Patches are told apart by their normals too, so that the tile is not stretched over a tight curve.
NORMAL_WEIGHT_MM = 9.0


def line_directions(points_mm: Float[np.ndarray, "*N 3"], normals: Float[np.ndarray, "*N 3"]) -> np.ndarray:
    """Unit vectors along the skin's lines, of either sign."""
    arcs, heights = np.moveaxis(to_chart(points_mm), -1, 0)
    doubled = sum(
        np.exp(2j * np.radians(degrees)) / ((np.abs(arcs) - arc) ** 2 + (heights - height) ** 2 + 16) ** 2.5
        for arc, height, degrees in LINE_GUIDES
    )
    angles = (np.angle(doubled) / 2 * np.sign(arcs))[..., None]
    up = _uphill(points_mm, normals)
    return np.asarray(np.cos(angles) * np.cross(up, normals) + np.sin(angles) * up)


def _uphill(points_mm: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The way over the skin to the crown."""
    return unit(np.cross(normals, np.cross((0, 1, 0), points_mm - (0, 0, CHART_AXIS_DEPTH_MM))))


def line_angles(texels: Texels) -> Field:
    """The direction of the lines in half turns, from the tangent toward the bottom of the atlas."""
    directions = line_directions(texels.points_mm, texels.normals)
    tangents, along_v = unit(texels.maps[..., 0]), texels.maps[..., 1]
    down = unit(along_v - tangents * (along_v * tangents).sum(axis=-1, keepdims=True))
    return np.asarray(np.arctan2((directions * down).sum(axis=-1), (directions * tangents).sum(axis=-1)) / np.pi % 1)


def _growth(points_mm: np.ndarray, normals: np.ndarray, beard: np.ndarray) -> np.ndarray:
    """Hair runs out from the whorl and down the jaw. On bare skin this is the direction across the lines."""
    scalp = (points_mm[:, 1] > 50) | (points_mm[:, 2] < -25)
    from_whorl = unit(points_mm - WHORL_MM) + (0, -0.4, 0) * smoothstep(80, 30, points_mm[:, 1:2])
    flare = np.clip(points_mm[:, :1] / 30, -0.5, 0.5) * (1, 0, 0) * smoothstep(-85, -65, points_mm[:, 1:2])
    down = flare - _uphill(points_mm, normals)
    across = np.cross(normals, line_directions(points_mm, normals))
    return np.where((beard > 0.02)[:, None], down, np.where(scalp[:, None], from_whorl, across))


def cut_patches(texels: Texels, beard: Field) -> dict[str, np.ndarray]:
    """The patch of each texel, and for each patch the map from millimetres on the head to millimetres in the tile."""
    rng = stream(0, "patches")
    places = np.concatenate([texels.points_mm, NORMAL_WEIGHT_MM * texels.normals], axis=-1).reshape(-1, 6)
    candidates = rng.permutation(np.flatnonzero(texels.raster.covered))[::4]
    tree, free, centers = KDTree(places[candidates]), np.ones(len(candidates), bool), []
    for index, texel in enumerate(candidates):
        if free[index]:
            centers.append(texel)
            free[tree.query_ball_point(places[texel], PATCH_SPACING_MM * 0.8)] = False

    # In a gutter, a texel takes the patch of the place that its triangle would run on to.
    homogeneous = np.concatenate([texel_uvs(FIELD_SIZE), np.ones((FIELD_SIZE, FIELD_SIZE, 1))], axis=-1)
    run_on = (texels.maps @ homogeneous[..., None]).reshape(-1, 3)
    ragged = run_on + RAGGED_EDGE_MM * np.sin(run_on @ rng.normal(0, 0.9, (3, 12))) @ rng.normal(0, 0.4, (12, 3))
    patches = KDTree(places[centers]).query(np.c_[ragged, places[:, 3:]])[1]

    origins, normals = places[centers, :3], texels.normals.reshape(-1, 3)[centers]
    growth = _growth(origins, normals, beard.ravel()[centers])
    across = unit(np.cross(growth, normals))
    axes = np.stack([across * rng.choice((-1, 1), (len(centers), 1)), np.cross(normals, across)], axis=1)
    offsets = rng.uniform(PATCH_REACH_MM, TILE_MM - PATCH_REACH_MM, (len(centers), 2, 1)) - axes @ origins[..., None]
    spans = np.sqrt(np.linalg.norm(np.cross(texels.maps[..., 0], texels.maps[..., 1]), axis=-1)).ravel()
    mean_spans = np.bincount(patches, spans, len(centers)) / np.bincount(patches, minlength=len(centers)).clip(1)

    triangle_count = int(texels.raster.triangle_ids.max()) + 1
    pairs, cells = np.unique(patches * triangle_count + texels.raster.triangle_ids.ravel(), return_inverse=True)
    return {
        "patch_frames": np.concatenate([axes, offsets], axis=-1).astype(np.float32),
        "patch_spans_mm": mean_spans.clip(1).astype(np.float32),
        "cells": cells.reshape(FIELD_SIZE, FIELD_SIZE).astype(np.int32),
        "cell_patches": (pairs // triangle_count).astype(np.int32),
        "cell_triangles": (pairs % triangle_count).astype(np.int32),
    }
