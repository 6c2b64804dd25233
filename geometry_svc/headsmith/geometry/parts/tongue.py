"""The tongue: it lies within the lower teeth and follows the jaw, but for the shapes that it plays a part in."""

# Otherwise jaxtyping builds new classes each time that an inner function is defined.
from __future__ import annotations

import numpy as np
from jaxtyping import Float

from headsmith.core.surface import smoothstep, vertex_normals
from headsmith.core.template import Template
from headsmith.geometry.parts.dentition import LOWER_JAW
from headsmith.geometry.parts.mouth import Mouth, follow_jaw
from headsmith.geometry.parts.piece import MM, Piece, joint_weights, quad_grid, triangulate, tube_indices
from headsmith.geometry.rigged_skin import RiggedSkin

# Cross-sections in the dentition's millimetres: the share of the way to the tip, z, the middle's y, and half of the
# width and of the thickness.
SECTIONS = np.array(
    [
        (0.00, -64.0, -17.0, 0.0, 0.0),
        (0.06, -61.0, -13.0, 13.0, 9.0),
        (0.25, -50.0, -7.0, 19.0, 9.5),
        (0.45, -38.0, -5.0, 18.5, 8.5),
        (0.62, -28.0, -4.2, 16.5, 7.0),
        (0.76, -19.5, -3.4, 14.0, 5.4),
        (0.87, -13.0, -2.6, 11.0, 4.0),
        (0.94, -9.3, -2.1, 7.8, 3.0),
        (0.98, -7.3, -1.8, 4.4, 1.8),
        (1.00, -6.6, -1.7, 0.0, 0.0),
    ]
)
# For each LOD: the vertices in a ring, and each ring's share of the way to the tip.
RINGS = (
    (14, (0.06, 0.2, 0.34, 0.45, 0.54, 0.62, 0.69, 0.76, 0.82, 0.87, 0.91, 0.95, 0.98)),
    (10, (0.06, 0.28, 0.45, 0.58, 0.69, 0.79, 0.87, 0.94, 0.98)),
    (6, (0.1, 0.45, 0.58, 0.68, 0.77, 0.85, 0.92, 0.98)),
)
GROOVE_MM = 1.0
# How far past the lower incisors the tip goes.
REACHES_MM = {"tongueOut": 26.0, "viseme_TH": 5.0}
# Where along the tongue it rises toward the palate, and by how much.
RISES_MM = {"viseme_DD": (1.0, 6.0), "viseme_nn": (1.0, 7.0), "viseme_kk": (0.3, 7.0), "viseme_RR": (0.8, 4.0)}
# For each LOD. Coarse lips and a coarse tongue both cut corners.
GATE_CLEARANCES_MM = (0.5, 0.5, 1.4)
LEAST_HALF_THICKNESS_MM = 0.8
# The tongue bends over teeth and lips along a circle of the first radius; the second is that of its cross-section.
DRAPE_RADIUS_MM = 17.0
SIDE_RADIUS_MM = 45.0
# Put out, it narrows where it passes the lips and is blunter at the tip: the change in width along its length.
OUT_WIDENING = ((0.6, 0.8, 0.95), (-0.18, -0.02, 0.2))

# The lips that the tongue must clear lie within this of the midline.
GATE_HALF_WIDTH_MM = 11
# The tongue eases into the gap between these distances behind the lower incisors.
GATE_EASING_MM = (42, 6)
TIP_HALF_THICKNESS_MM = 3


def tongue(template: Template, mouth: Mouth, skin: RiggedSkin, lod: int) -> Piece:
    around, ring_shares = RINGS[lod]
    shares = np.concatenate([[0.0], np.repeat(ring_shares, around), [1.0]])
    turns = np.r_[0.5, np.tile(np.arange(around) / around, len(ring_shares)), 0.5]
    z, middle, half_width, half_thickness = (np.interp(shares, SECTIONS[:, 0], column) for column in SECTIONS.T[1:])
    aside, up = np.sin(2 * np.pi * turns), -np.cos(2 * np.pi * turns)
    height = half_thickness * up - GROOVE_MM * np.maximum(up, 0) ** 12 * smoothstep(1.0, 0.87, shares)
    rest = mouth.to_head(np.c_[half_width * aside, middle + height, z])

    names = skin.shape_names
    shapes = np.union1d(mouth.jaw_shapes, np.flatnonzero([name in REACHES_MM | RISES_MM for name in names]))
    poses = follow_jaw(rest, skin.jaw_motions[shapes])
    for pose, shape in zip(poses[1:], shapes, strict=True):
        if names[shape] in RISES_MM:
            where, rise_mm = RISES_MM[names[shape]]
            pose[:, 1] += mouth.scale * rise_mm * smoothstep(0.4, 0.0, np.abs(shares - where))
        elif names[shape] in REACHES_MM:
            pose[:] = _put_out(pose, shares, mouth.scale * height, template, mouth, skin, shape, lod)

    # The underside has a seam, so its vertices come twice.
    closed = tube_indices(len(ring_shares), around)
    normals = vertex_normals(poses, triangulate(quad_grid(closed)))
    source = np.r_[np.arange(len(rest)), closed[1:-1, -1]]
    opened = closed.copy()
    opened[1:-1, -1] = len(rest) + np.arange(len(ring_shares))
    turns = np.r_[turns, np.ones(len(ring_shares))]
    columns = np.interp(turns, (0, 0.25, 0.75, 1), (0.02, 0.17, 0.83, 0.98))
    columns = 0.5 + (columns - 0.5) * np.clip(half_width[source] / 14, 0, 1) ** 0.5
    low, high = template.tongue_box
    uvs = low + np.c_[columns, 0.02 + 0.96 * shares[source]] * (high - low)
    return Piece(shapes, poses[:, source], normals[:, source], uvs, quad_grid(opened), joint_weights("jaw"))


def _put_out(
    pose: Float[np.ndarray, "N 3"],
    shares: Float[np.ndarray, " N"],
    heights: Float[np.ndarray, " N"],
    template: Template,
    mouth: Mouth,
    skin: RiggedSkin,
    shape: int,
    lod: int,
) -> Float[np.ndarray, "N 3"]:
    """Stretch the tongue through the gap that this shape leaves, flattened to fit, and drape it over the lower lip."""
    edges = mouth.to_head(np.array([(0, 0.6 + LOWER_JAW.front_mm[0], LOWER_JAW.front_mm[1]), (0, -0.3, 0)]))
    lower_edge = follow_jaw(edges[:1], skin.jaw_motions[[shape]])[1, 0]
    posed = skin.vertices + skin.shape_offsets[shape]
    lines = (template.paths["upper_lip"], template.paths["lower_lip"])
    parting = np.mean([posed[line[len(line) // 2], 1] for line in lines])
    flesh = template.regions["lips"] + template.regions["mouth_interior"] > 0.25
    lips = posed[
        flesh & (np.abs(posed[:, 0] - mouth.origin[0]) < GATE_HALF_WIDTH_MM * MM) & (posed[:, 2] > lower_edge[2])
    ]

    reach = lower_edge[2] + MM * REACHES_MM[skin.shape_names[shape]] - pose[-1, 2]
    z = pose[:, 2] + reach * smoothstep(0.0, 1.3, shares) / smoothstep(0.0, 1.3, np.ones(1))

    def envelope(obstacles: Float[np.ndarray, "K 3"], sign: int) -> Float[np.ndarray, " N"]:
        """The height of a sheet laid over (1) or under (-1) the obstacles, in which the rounded tongue has room."""
        fall = (z[:, None] - obstacles[:, 2]) ** 2 / (2 * DRAPE_RADIUS_MM * MM)
        fall += (obstacles[:, 0] - mouth.origin[0]) ** 2 / (2 * SIDE_RADIUS_MM * MM)
        return np.asarray(sign * ((sign * obstacles[:, 1] - fall).max(1) + GATE_CLEARANCES_MM[lod] * MM))

    behind = lower_edge - (0, 0, 8 * MM)
    floor = envelope(np.r_[lips[lips[:, 1] < parting], [lower_edge, behind]], 1)
    roof = envelope(np.r_[lips[lips[:, 1] >= parting], edges[1:]], -1)
    thickness = mouth.scale * np.interp(shares, SECTIONS[:, 0], SECTIONS[:, 4])
    flattened = np.minimum(thickness, np.maximum((roof - floor) / 2, LEAST_HALF_THICKNESS_MM * MM))
    # The rounded tip ends at the middle of the tongue's thickness, not on the sheet.
    middle = floor + np.maximum(flattened, np.minimum(TIP_HALF_THICKNESS_MM * MM, (roof - floor) / 2))
    free, held = (lower_edge[2] - distance * MM for distance in GATE_EASING_MM)
    gated = smoothstep(free, held, z)
    y = pose[:, 1] + gated * (middle + heights * flattened / np.maximum(thickness, 1e-9) - pose[:, 1])
    x = mouth.origin[0] + (pose[:, 0] - mouth.origin[0]) * (1 + gated * np.interp(shares, *OUT_WIDENING))
    return np.stack([x, y, z], -1)
