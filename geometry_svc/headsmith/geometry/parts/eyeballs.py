"""The eyeballs: each one opaque surface, on which the cornea stands out from the sphere that the lids rest on."""

import numpy as np
from jaxtyping import Float

from headsmith.core.part_layout import EYE_DISTANCES_MM, EYE_UV_RADII
from headsmith.core.surface import smoothstep, unit
from headsmith.geometry.parts.piece import MM, Piece, joint_weights, moving_shapes, quad_grid, tube_indices
from headsmith.geometry.rigged_skin import RiggedSkin

SIDES = ("left", "right")
# For each LOD: the vertices in a ring, and each ring's distance from the pupil along the surface.
RINGS_MM = (
    (28, (1.5, 3.0, 4.3, 5.4, 6.6, 8.2, 10.5, 13.5, 17.0, 22.0, 30.0)),
    (20, (2.2, 4.2, 5.5, 6.6, 9.5, 13.5, 19.0, 28.0)),
    (12, (3.6, 6.6, 11.5, 18.0, 28.0)),
    (10, (4.0, 6.6, 13.0, 22.0)),
)
# A real cornea stands 1.1 mm out, but a real lid yields to it. The coarse LODs' lids are flat between vertices.
BULGES_MM = (0.75, 0.7, 0.3, 0.0)
CORNEA_RADIUS_MM = 6.6


def cornea_height(distance_mm: Float[np.ndarray, "*N"], lod: int) -> Float[np.ndarray, "*N"]:
    """How far the eye's surface lies above the sphere, in metres: a dome that eases into the sclera."""
    share = distance_mm / CORNEA_RADIUS_MM
    return np.asarray(MM * BULGES_MM[lod] * (1 - np.minimum(share, 1) ** 2) * smoothstep(1.0, 0.72, share) ** 0.5)


def eyeball(skin: RiggedSkin, side: int, lod: int) -> Piece:
    """The right eye mirrors the left, so that the texture's nasal side is toward the nose on both."""
    radius = float(skin.eye_radii[side])
    around, rings_mm = RINGS_MM[lod]
    distances = np.r_[0, np.repeat(rings_mm, around), np.pi * radius / MM]
    bearings = np.r_[0, np.tile(np.arange(around), len(rings_mm)), 0] * 2 * np.pi / around
    spokes = np.c_[np.sin(bearings), np.cos(bearings)]
    angles = (distances * MM / radius)[:, None]
    outward, onward = np.c_[spokes * np.sin(angles), np.cos(angles)], np.c_[spokes * np.cos(angles), -np.sin(angles)]

    step_mm = 0.3
    slopes = (cornea_height(distances + step_mm, lod) - cornea_height(distances - step_mm, lod)) / (2 * step_mm * MM)
    mirror = (1 - 2 * side, 1, 1)
    positions = outward * (radius + cornea_height(distances, lod))[:, None] * mirror
    normals = unit(outward - slopes[:, None] * onward) * mirror

    shapes = moving_shapes(skin.eye_rotations[:, side] - np.eye(3), least=1e-4)
    turns = np.r_[[np.eye(3)], skin.eye_rotations[shapes, side]].transpose(0, 2, 1)
    piece = Piece(
        shapes=shapes,
        positions=positions @ turns + skin.eye_centers[side],
        normals=normals @ turns,
        uvs=0.5 + spokes * (1, -1) * np.interp(distances[:, None], EYE_DISTANCES_MM, EYE_UV_RADII),
        polygons=quad_grid(tube_indices(len(rings_mm), around)),
        weights=joint_weights(f"eye_{SIDES[side]}"),
    )
    return piece.turned_over() if side else piece
