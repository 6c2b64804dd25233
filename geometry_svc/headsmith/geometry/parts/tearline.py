"""The tear line: a wet, shaded film where each lid meets the eyeball, and the caruncle in the inner corner."""

import numpy as np
from jaxtyping import Float

from headsmith.core.part_layout import TEARLINE_COLUMNS
from headsmith.core.surface import unit
from headsmith.geometry.parts.eyeballs import cornea_height
from headsmith.geometry.parts.lids import LEVELS, Level, Lids
from headsmith.geometry.parts.piece import MM, Piece, quad_grid

# Each row of the film: how far it lies from the lid, its height above the eye, its slope, and its V.
FILMS = {
    "upper": np.array([(-0.5, 0.45, 0.7, 0.03), (0.2, 0.14, 0.25, 0.2), (1.5, 0.1, 0.0, 0.97)]),
    "lower": np.array([(-0.4, 0.5, 1.1, 0.03), (0.2, 0.13, 0.45, 0.4), (0.9, 0.08, 0.0, 0.97)]),
}
FILM_COLUMNS = (22, 13, 7)
# Each row of the caruncle: its share of the way to the outer corner and to the lash line, and how far it swells.
CARUNCLE = np.array([(0.0, 0.85, 0.0), (0.002, 0.5, 0.45), (0.02, 0.25, 0.5), (0.06, 0.05, 0.2), (0.13, 0.0, 0.16)])
CARUNCLE_COLUMNS = (5, 4, 3)
# As the gap between the lids closes below this, the tear line sinks out of sight, this far into the eye.
OPEN_MM = 2.0
SUNK_MM = 0.6


def _openness(gap_mm: Float[np.ndarray, "*N"]) -> Float[np.ndarray, "*N"]:
    return np.asarray(np.clip(gap_mm / OPEN_MM, 0, 1))


def _on_eye(
    lids: Lids, points: Float[np.ndarray, "P rows columns 3"], lod: int
) -> tuple[Float[np.ndarray, "P rows columns 3"], Float[np.ndarray, "P rows columns"]]:
    """The direction of each point from the centre, and the eye's radius there."""
    radial = unit(points)
    cosines = np.clip(np.einsum("prci,pi->prc", radial, lids.gazes), -1, 1)
    return radial, lids.radius + cornea_height(np.arccos(cosines) * lids.radius / MM, lod)


def _layout(name: str, rows: Float[np.ndarray, " rows"], columns: int) -> tuple[np.ndarray, np.ndarray]:
    uvs = np.stack(np.meshgrid(np.linspace(*TEARLINE_COLUMNS[name], columns), rows), -1)
    return uvs, np.arange(len(rows) * columns).reshape(len(rows), columns)


def film(lids: Lids, level: Level, lod: int) -> Piece:
    reach_mm, lift_mm, slope, v = FILMS[level].T
    along = 0.5 - 0.5 * np.sin(np.linspace(1, -1, FILM_COLUMNS[lod])) / np.sin(1)
    margin = lids.at(level, "lid", along)
    inside = np.clip(along, 0.06, 0.94)
    gap = lids.at("lower" if level == "upper" else "upper", "lid", inside) - margin
    # The way across the eye is that of the open eye: once the lids have met, the gap no longer gives it.
    rest = unit(gap[0])
    across = unit(rest - unit(margin) * (rest * unit(margin)).sum(-1, keepdims=True))
    width_mm = np.maximum((gap * across).sum(-1), 0)[:, None] / MM
    openness = _openness(width_mm)

    reach = MM * np.minimum(reach_mm[:, None], (0.2 + 0.5 * width_mm) * v[:, None])
    radial, radii = _on_eye(lids, margin[:, None] + across[:, None] * reach[..., None], lod)
    positions = radial * (radii + MM * (lift_mm[:, None] * openness - SUNK_MM * (1 - openness)))[..., None]
    uvs, grid = _layout(level, v, len(along))
    normals = unit(radial + across[:, None] * slope[:, None, None])
    return lids.piece(positions, normals, uvs, quad_grid(grid[::-1] if level == "upper" else grid))


def caruncle(lids: Lids, lod: int) -> Piece:
    """A web of flesh that fills the groove between the lids at the inner corner, and runs on over the eyeball."""
    along, forward, lift_mm = CARUNCLE.T
    upward = np.linspace(-1, 1, CARUNCLE_COLUMNS[lod])
    edges = []
    for level in LEVELS:
        back, front = lids.at(level, "lid", along), lids.at(level, "lashes", along + 0.1 * (along > 0))
        edges.append((back + forward[:, None] * (front - back))[:, :, None])
    upper, lower = edges
    # It reaches a little under both lids, and its free edge is a crescent about the iris.
    points = (lower + upper) / 2 + upward[:, None] * ((upper - lower) / 2 + (0, 0.35 * MM, 0))
    points[..., 0] += MM * 4 * along[:, None] * (upward**2 - 1)
    radial, radii = _on_eye(lids, points, lod)
    openness = _openness((upper - lower)[:, -1:, :, 1] / MM)
    lifts = lift_mm[:, None] * (1 - 0.7 * upward**2) * openness - SUNK_MM * (1 - openness)
    positions = radial * (np.maximum(radii, np.linalg.norm(points, axis=-1)) + MM * lifts)[..., None]

    leaning = np.stack(np.broadcast_arrays(0.45 - 2 * np.gradient(lift_mm)[:, None], 0.6 * upward, 0), -1)
    uvs, grid = _layout("caruncle", np.linspace(0.03, 0.97, len(along)), len(upward))
    return lids.piece(positions, unit(radial + leaning), uvs, quad_grid(grid.T))
