"""The inverse of the shape model: the most likely cohort and identity of a head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.errors import InputError
from headsmith.core.recipe import MAX_DEVIATIONS
from headsmith.core.resolve import DECIMALS
from headsmith.geometry.cohort_terms import MIDDLE_YEARS, SPAN_YEARS, cohort_terms

FACE_NOISE_METRES = 1e-5
"""The RMS distance on the face that costs as much as one standard deviation of one mode."""
WRAP_NOISE_METRES = 4e-5
OFF_FACE_WEIGHT = 0.15
"""How much the rest of the head counts in all, beside the face."""
SLIDING_WEIGHT = 0.3
POSE_ROUNDS = 3
SHARE_DECIMALS = 2


@dataclass(frozen=True, eq=False)
class ShapeFit:
    cohort: Cohort
    identity: tuple[float, ...]
    rotation: Float[np.ndarray, "3 3"]
    translation: Float[np.ndarray, " 3"]

    def place(self, vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "V 3"]:
        """Move the model's head to where the fitted one stood."""
        return np.asarray(vertices @ self.rotation.T + self.translation)


def rigid_motion(
    source: Float[np.ndarray, "N 3"], target: Float[np.ndarray, "N 3"], weights: Float[np.ndarray, " N"]
) -> tuple[Float[np.ndarray, "3 3"], Float[np.ndarray, " 3"]]:
    """The rotation and translation that best take `source` to `target`."""
    from scipy.spatial.transform import Rotation  # Making a head never needs it, and it slows a cold start.

    start, end = np.average(source, 0, weights), np.average(target, 0, weights)
    rotation = Rotation.align_vectors(target - end, source - start, weights)[0].as_matrix()
    return rotation, end - rotation @ start


def rigid_directions(vertices: Float[np.ndarray, "V 3"]) -> Float[np.ndarray, "6 V 3"]:
    """Small translations along each axis, and small rotations about it."""
    axes = np.eye(3)[:, None]
    return np.concatenate([np.broadcast_to(axes, (3, *vertices.shape)), np.cross(axes, vertices)])


def fit_shape(
    vertices: Float[np.ndarray, "V 3"],
    *,
    mean: Float[np.ndarray, "V 3"],
    cohorts: Float[np.ndarray, "C V 3"],
    modes: Float[np.ndarray, "M V 3"],
    face_weights: Float[np.ndarray, " V"],
    ancestries: Sequence[str],
    trust: Float[np.ndarray, " V"],
    normals: Float[np.ndarray, "V 3"] | None,
    age: float | None,
    gender: float | None,
    ancestry: Mapping[str, float] | None,
) -> ShapeFit:
    """Identity and pose are linear, so they are solved in closed form; only the cohort is searched for."""
    if vertices.shape != mean.shape:
        raise InputError(f"vertices must have the shape {mean.shape}, not {vertices.shape}")
    weights = trust * (face_weights + OFF_FACE_WEIGHT / len(mean))
    rotation, translation = rigid_motion(mean, vertices, weights)
    facing, noise = (None, FACE_NOISE_METRES) if normals is None else (normals @ rotation, WRAP_NOISE_METRES)

    def whiten(offsets: Float[np.ndarray, "D V 3"]) -> Float[np.ndarray, "D 3*V"]:
        if facing is not None:
            across = (offsets * facing).sum(-1, keepdims=True) * facing
            offsets = across + SLIDING_WEIGHT * (offsets - across)
        return np.asarray(offsets * np.sqrt(weights)[:, None] / noise).reshape(len(offsets), -1)

    free, offered = whiten(np.concatenate([modes, rigid_directions(mean)])), whiten(cohorts)
    precision = free @ free.T + np.diag(np.r_[np.ones(len(modes)), np.zeros(6)])
    explained = np.linalg.solve(precision, free @ offered.T)
    curvature = offered @ offered.T - (offered @ free.T) @ explained
    for _ in range(POSE_ROUNDS):
        wanted = whiten(((vertices - translation) @ rotation - mean)[None])[0]
        projected = free @ wanted
        cohort = _best_cohort(curvature, offered @ wanted - explained.T @ projected, ancestries, age, gender, ancestry)
        terms = cohort_terms(cohort.age, cohort.gender, [cohort.ancestry.get(name, 0.0) for name in ancestries])
        solution = np.linalg.solve(precision, projected) - explained @ terms
        identity = solution[:-6].clip(-MAX_DEVIATIONS, MAX_DEVIATIONS).round(DECIMALS)
        head = mean + np.tensordot(terms, cohorts, 1) + np.tensordot(identity, modes, 1)
        moved = head + np.tensordot(solution[-6:], rigid_directions(mean), 1)
        rotation, translation = rigid_motion(head, moved @ rotation.T + translation, weights)
    return ShapeFit(cohort, tuple(identity.tolist()), rotation, translation)


def _best_cohort(
    curvature: Float[np.ndarray, "C C"],
    pull: Float[np.ndarray, " C"],
    ancestries: Sequence[str],
    age: float | None,
    gender: float | None,
    ancestry: Mapping[str, float] | None,
) -> Cohort:
    """The cohort whose terms `t` minimise `t @ curvature @ t / 2 - pull @ t`."""
    from scipy.optimize import minimize

    count = len(ancestries)
    ages = (YOUNGEST_YEARS, OLDEST_YEARS) if age is None else (age, age)
    bounds = np.array(
        [np.divide(ages, SPAN_YEARS), (0, 1) if gender is None else (gender, gender)]
        + [(0, 1) if ancestry is None else (ancestry.get(name, 0.0),) * 2 for name in ancestries]
    )
    best = np.r_[MIDDLE_YEARS / SPAN_YEARS, 0.5, np.full(count, 1 / max(count, 1))].clip(*bounds.T)
    unit = max(float(np.diag(curvature).mean()), 1.0)

    def cost(point: Float[np.ndarray, " 2+A"]) -> float:
        terms = cohort_terms(point[0] * SPAN_YEARS, point[1], point[2:].tolist())
        return float(terms @ curvature @ terms / 2 - pull @ terms) / unit

    if np.ptp(bounds, axis=1).any():
        whole = [{"type": "eq", "fun": lambda point: point[2:].sum() - 1}] if count and ancestry is None else []
        best = minimize(cost, best, method="SLSQP", bounds=bounds, constraints=whole, tol=1e-10).x.clip(*bounds.T)
    shares = best[2:].round(SHARE_DECIMALS)
    if count:
        shares[shares.argmax()] += 1 - shares.sum()
    estimate = {
        name: round(float(share), SHARE_DECIMALS) for name, share in zip(ancestries, shares, strict=True) if share > 0
    }
    return Cohort(
        age=round(float(best[0]) * SPAN_YEARS, 1) if age is None else age,
        gender=round(float(best[1]), 3) if gender is None else gender,
        ancestry=estimate if ancestry is None else dict(ancestry),
    )
