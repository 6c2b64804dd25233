"""Finding the neck's opening in a studio's body mesh."""

from pathlib import Path

import numpy as np
from jaxtyping import Float

from headsmith.core.errors import InputError
from headsmith.core.mesh_files import read_mesh
from headsmith.core.options import MAX_RING_POINTS
from headsmith.geometry.neck import LEAST_RING_POINTS

UNITS_M = (1.0, 0.1, 0.0254, 0.01, 0.001)
NECK_WIDTH_M = (0.085, 0.21)
"""Narrow enough that only one of the units fits."""
WELD_SHARE = 1e-6
MOST_BACKWARD_TILT_DEGREES = 15.0
FROM_Z_UP = np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])


def _open_loops(vertices: Float[np.ndarray, "N 3"], triangles: np.ndarray) -> list[Float[np.ndarray, "count 3"]]:
    """The mesh's holes, each with its points in the order that the faces beside it run."""
    cells = np.rint(vertices / max(np.ptp(vertices, axis=0).max() * WELD_SHARE, 1e-30))
    _, firsts, welded = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    corners = firsts[welded.ravel()][triangles]
    edges = np.c_[corners.ravel(), np.roll(corners, -1, 1).ravel()]
    following = dict(edges[~np.isin(edges @ (len(vertices), 1), edges @ (1, len(vertices)))].tolist())
    loops = []
    while following:
        loop = [next(iter(following))]
        while loop[-1] in following:
            loop.append(following.pop(loop[-1]))
        if loop[0] == loop[-1] and len(loop) > LEAST_RING_POINTS:
            loops.append(vertices[loop[:-1]])
    return loops


def read_neck_ring(path: Path | str) -> tuple[tuple[float, float, float], ...]:
    """The top opening of a headless body as `Options.neck_ring`: in metres, with Y up and the body's own origin.

    The file may be in any common unit, with Y up and facing +Z, or with Z up and facing -Y.
    """
    body = read_mesh(Path(path))
    necks = []
    for loop in _open_loops(body.vertices, body.triangles):
        facing = np.cross(loop, np.roll(loop, -1, 0)).sum(0)
        turn = FROM_Z_UP if abs(facing[2]) > abs(facing[1]) else np.eye(3)
        ring, facing, middle = loop @ turn, facing @ turn, (body.vertices.min(0) + body.vertices.max(0)) / 2 @ turn
        width, offset = np.ptp(ring[:, 0]), ring.mean(0) - middle
        if offset[1] > 0 and abs(offset[0]) < width and abs(facing[1]) > abs(facing[0]):
            units = (unit for unit in UNITS_M if NECK_WIDTH_M[0] < width * unit < NECK_WIDTH_M[1])
            necks += [(offset[1] / np.ptp((body.vertices @ turn)[:, 1]), ring * unit, facing) for unit in units]
    if not necks:
        raise InputError(
            f"{path} has no neck opening: give a body without its head, upright, with a hole at the top that is "
            f"{NECK_WIDTH_M[0] * 100:g} to {NECK_WIDTH_M[1] * 100:g} cm wide"
        )
    _, ring, facing = max(necks, key=lambda neck: neck[0])
    if np.degrees(np.arctan(-facing[2] / facing[1])) > MOST_BACKWARD_TILT_DEGREES:
        raise InputError(f"the body in {path} seems to face backwards: it must face +Z with Y up, or -Y with Z up")
    if len(ring) > MAX_RING_POINTS:
        raise InputError(f"the neck opening in {path} has {len(ring)} vertices; the limit is {MAX_RING_POINTS}")
    return tuple((x, y, z) for x, y, z in ring.tolist())
