"""Flattening a surface without flips: scalable locally injective mappings (Rabinovich and others, 2017).

libigl has the method, but not the weight and scale for each triangle, nor the walls, that a face-weighted atlas needs.
"""

import numpy as np
import scipy.sparse as sparse
from jaxtyping import Float, Int
from scipy.sparse.linalg import spsolve

WALL_STIFFNESS = 300.0
DAMPING = 1e-7
HALVINGS = 30
OVERSHOOT = 1.5
"""The first length that the line search tries, in Newton steps."""

Wall = tuple[Int[np.ndarray, " count"], tuple[float, float], float]


def tutte(
    polygons: Int[np.ndarray, "Q corners"], count: int, border: Int[np.ndarray, " B"], places: Float[np.ndarray, "B 2"]
) -> Float[np.ndarray, "count 2"]:
    """Put every inner vertex at the mean of its neighbours, which cannot fold within a convex border."""
    edges = sparse.coo_array(
        (np.ones(polygons.size), (polygons.ravel(), np.roll(polygons, 1, 1).ravel())), shape=(count, count)
    )
    edges = edges + edges.T
    free = (edges.sum(1) > 0) & ~np.isin(np.arange(count), border)
    system = sparse.diags_array(free * 1.0) @ (sparse.diags_array(edges.sum(1)) - edges) + sparse.diags_array(
        ~free * 1.0
    )
    given = np.zeros((count, 2))
    given[border] = places
    return np.asarray(spsolve(system.tocsc(), given))


def _gradients(corners: Float[np.ndarray, "T 3 3"]) -> tuple[Float[np.ndarray, "T 3 2"], Float[np.ndarray, " T"]]:
    """The gradient of each corner's hat function in the triangle's own plane, and the triangle's area."""
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    length = np.linalg.norm(first, axis=1)
    along = (first * second).sum(1) / length
    across = np.linalg.norm(np.cross(first, second), axis=1) / length
    inverse = np.linalg.inv(np.stack([np.c_[length, along], np.c_[0 * across, across]], 1))
    return np.concatenate([-inverse.sum(1, keepdims=True), inverse], 1), length * across / 2


def flatten(
    start: Float[np.ndarray, "V 2"],
    triangles: Int[np.ndarray, "T 3"],
    wanted: Float[np.ndarray, "T 3 3"],
    weights: Float[np.ndarray, " T"],
    *,
    on_axis: Int[np.ndarray, " A"],
    walls: list[Wall],
    rounds: int,
) -> Float[np.ndarray, "V 2"]:
    """Bring each triangle close to its `wanted` shape and size, by the symmetric Dirichlet energy.

    `start` has no flips. The vertices `on_axis` keep x = 0. Each wall `(vertices, normal, limit)` holds its vertices
    to `point @ normal <= limit`.
    """
    gradients, areas = _gradients(wanted)
    mass, count = areas * weights, len(start)
    rows = np.broadcast_to(np.arange(2 * len(triangles)).reshape(-1, 1, 2), gradients.shape)
    columns = np.broadcast_to(triangles[..., None], gradients.shape)
    derivative = sparse.kron(sparse.coo_array((gradients.ravel(), (rows.ravel(), columns.ravel()))), np.eye(2), "csr")
    derivative.resize((4 * len(triangles), 2 * count))
    pick = sparse.eye_array(count, format="csr")
    wall_rows = sparse.vstack([sparse.kron(pick[vertices], [normal]) for vertices, normal, _ in walls], "csr")
    limits = np.concatenate([np.full(len(vertices), limit) for vertices, _, limit in walls])
    free = np.setdiff1d(np.arange(2 * count), 2 * on_axis)

    def jacobians(points: Float[np.ndarray, " 2V"]) -> Float[np.ndarray, "T 2 2"]:
        return np.asarray(derivative @ points).reshape(-1, 2, 2).transpose(0, 2, 1)

    def energy(points: Float[np.ndarray, " 2V"]) -> float:
        jacobian = jacobians(points)
        determinant = np.linalg.det(jacobian)
        if determinant.min() <= 0:
            return np.inf
        stretch = (jacobian**2).sum((1, 2)) * (1 + determinant**-2)
        return float(mass @ stretch + WALL_STIFFNESS * (np.maximum(wall_rows @ points - limits, 0) ** 2).sum())

    points = start.ravel().copy()
    for _ in range(rounds):
        left, singular, right = np.linalg.svd(jacobians(points))
        stiffness = (singular + 1) * (singular**2 + 1) / singular**3
        metric = (left * (stiffness * mass[:, None])[:, None]) @ left.transpose(0, 2, 1)
        blocks = sparse.bsr_array((metric.repeat(2, 0), np.arange(2 * len(mass)), np.arange(2 * len(mass) + 1)))
        excess = np.maximum(wall_rows @ points - limits, 0)
        pressed = wall_rows[np.flatnonzero(excess)]
        system = derivative.T @ blocks @ derivative + WALL_STIFFNESS * pressed.T @ pressed
        system = (system + DAMPING * sparse.eye_array(2 * count)).tocsr()
        residual = (left @ right).transpose(0, 2, 1).ravel() - derivative @ points
        force = derivative.T @ (blocks @ residual) - WALL_STIFFNESS * wall_rows.T @ excess
        step = np.zeros_like(points)
        step[free] = spsolve(system[free][:, free].tocsc(), force[free])
        before = energy(points)
        for halving in range(HALVINGS):
            if energy(trial := points + step * OVERSHOOT / 2**halving) < before:
                points = trial
                break
    return points.reshape(-1, 2)
