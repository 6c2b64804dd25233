"""Keeping every triangle the right way round.

A linear model folds the small triangles at the corners of the lips and lids long before a face looks strange. So we
draw bolder heads than users will, and wherever a triangle collapses we stiffen it in every direction of the model.
"""

from dataclasses import replace

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.streams import stream
from headsmith.core.surface import face_normals
from headsmith.geometry.cohort_terms import cohort_terms
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.registration.prior import Prior, solver
from headsmith.training.shape.regression import ancestry_count
from headsmith.training.shape.space import Offsets

TRIAL_HEADS = 1600
BOLDNESS = 1.25
SLIDERS_AT_ONCE = 3
LEAST_AREA = 0.1
"""Of the triangle's area on the mean head, seen along its normal there."""
LEAST_MEAN_AREA = 0.35
"""Of its area on the reference head."""
ROUNDS = 24
FIRST_STIFFNESS = 0.25
STIFFNESS_GROWTH = 2.0
SPREADING = 1.0
BATCH = 100
WATCHED_MARGIN = 0.2
"""After the first round, only triangles this near to the least area, and their neighbours, are tried again."""
RING_STIFFNESS = 1e6


def untangled_mean(prior: Prior) -> Float[np.ndarray, "V 3"]:
    """A wrapped head in which no triangle has been crushed, as wrapping does at corners."""
    reference = prior.template.vertices.astype(float)
    offsets = (prior.mean - reference)[None]
    return np.asarray(
        reference + _stiffened(prior, reference, reference[None], offsets, np.ones((1, 1)), LEAST_MEAN_AREA)[0]
    )


def untangled(prior: Prior, basis: ShapeBasis) -> ShapeBasis:
    random = stream(0, "untangle")
    ancestries = np.eye(ancestry_count(len(basis.cohorts)))
    terms = [
        cohort_terms(
            float(np.clip(random.uniform(0, 100), YOUNGEST_YEARS, OLDEST_YEARS)),
            float(random.integers(2)),
            ancestries[trial % len(ancestries)].tolist() if len(ancestries) else [],
        )
        for trial in range(TRIAL_HEADS)
    ]
    weights = np.c_[terms, BOLDNESS * random.standard_normal((TRIAL_HEADS, len(basis.modes)))]
    directions = np.concatenate([basis.cohorts, basis.modes])
    directions = _stiffened(prior, basis.mean, basis.mean[None], directions, weights, LEAST_AREA)

    sliders = basis.sliders.reshape(-1, *basis.mean.shape)
    if len(sliders):
        heads = basis.mean.astype(np.float32) + np.tensordot(
            weights.astype(np.float32), directions.astype(np.float32), 1
        )
        pushed = np.zeros((TRIAL_HEADS, len(sliders)))
        np.put_along_axis(pushed, random.integers(len(sliders), size=(TRIAL_HEADS, SLIDERS_AT_ONCE)), 1, axis=1)
        sliders = _stiffened(prior, basis.mean, heads, sliders, pushed, 0.0)
    cohorts, modes = np.split(directions, [len(basis.cohorts)])
    return replace(basis, cohorts=cohorts, modes=modes, sliders=sliders.reshape(basis.sliders.shape))


def _stiffened(
    prior: Prior,
    reference: Float[np.ndarray, "V 3"],
    starts: Float[np.ndarray, "#N V 3"],
    directions: Offsets,
    weights: Float[np.ndarray, "N D"],
    least: float,
) -> Offsets:
    """Directions changed as little as it takes for `starts + weights @ directions` to keep each triangle's area."""
    triangles, count = prior.template.triangles, len(reference)
    normals = face_normals(reference, triangles)
    gauges = (normals / np.maximum((normals**2).sum(1, keepdims=True), 1e-30)).astype(np.float32)
    starts = np.broadcast_to(starts.astype(np.float32), (len(weights), count, 3))
    keeping = sparse.eye_array(count) + SPREADING * prior.bending
    ring = np.isin(range(count), prior.template.paths["neck_ring"])
    keeping += sparse.diags_array(RING_STIFFNESS * ring)
    kept = keeping @ directions.swapaxes(0, 1).reshape(count, -1)
    stiffness = np.zeros(len(triangles))
    watched = np.flatnonzero(normals.any(1))
    for number in range(ROUNDS):
        areas = _least_areas(starts, directions, weights, triangles[watched], gauges[watched])
        crushed = watched[areas < least]
        if not len(crushed):
            break
        if not number:
            near = (
                prior.softened(np.isin(range(count), triangles[watched[areas < least + WATCHED_MARGIN]]) * 1.0, 1) > 0
            )
            watched = watched[near[triangles[watched]].any(1)]
        stiffness[crushed] = np.maximum(stiffness[crushed] * STIFFNESS_GROWTH, FIRST_STIFFNESS)
        ends = np.stack([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
        links = sparse.coo_array((np.repeat(stiffness, 3), tuple(ends)), shape=(count, count))
        links.eliminate_zeros()
        solve = solver(keeping + sparse.csgraph.laplacian((links + links.T).tocsr()))
        directions = solve(kept).reshape(count, -1, 3).swapaxes(0, 1)
    return directions


def _least_areas(
    starts: Float[np.ndarray, "N V 3"],
    directions: Offsets,
    weights: Float[np.ndarray, "N D"],
    triangles: Int[np.ndarray, "T 3"],
    gauges: Float[np.ndarray, "T 3"],
) -> Float[np.ndarray, " T"]:
    used, corners = np.unique(triangles, return_inverse=True)
    local = directions[:, used].astype(np.float32)
    least = np.full(len(triangles), np.inf)
    for first in range(0, len(weights), BATCH):
        batch = slice(first, first + BATCH)
        heads = starts[batch, used] + np.tensordot(weights[batch].astype(np.float32), local, 1)
        areas = np.einsum("ntc,tc->nt", face_normals(heads, corners.reshape(-1, 3)), gauges)
        least = np.minimum(least, areas.min(0))
    return least
