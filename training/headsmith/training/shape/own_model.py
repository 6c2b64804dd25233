"""A shape model of a studio's own scans. What they cannot tell is borrowed from the pack that registered them."""

from collections.abc import Sequence

import numpy as np

from headsmith.geometry.cohort_terms import AGEING, FIRST_ANCESTRY, GENDER
from headsmith.geometry.shape_model import ShapeBasis
from headsmith.training.dataset.store import Dataset, HeadRecord
from headsmith.training.registration.prior import Prior
from headsmith.training.shape.regression import label_terms, regress, twin_weights
from headsmith.training.shape.space import COHORT_NOISE_METRES, IDENTITY_MODES, ShapeSpace, centred
from headsmith.training.shape.untangle import untangled_mean

BORROWED_ARRAYS = "borrowed"
BORROWED_HEADS = 15.0
"""Borrowed variation counts as this many heads beside the studio's: few scans give too few ways to differ."""
WRAP_SMOOTHING = 0.3


def own_shape_model(dataset: Dataset, heads: Sequence[HeadRecord], ancestries: Sequence[str]) -> ShapeBasis:
    template = dataset.template
    borrowed = {name: array.astype(float) for name, array in dataset.arrays(BORROWED_ARRAYS).items()}
    prior = Prior(template, borrowed["mean"], borrowed["modes"])
    offsets = np.array([centred(template, dataset.vertices(head)) for head in heads]) - prior.mean
    if not dataset.index.own_topology:
        offsets = prior.smoothed(offsets, prior.well_wrapped, WRAP_SMOOTHING)
    weights = twin_weights(ShapeSpace(prior).rows(offsets))
    terms = label_terms(heads, dataset.ancestries)
    centre, cohorts, personal = regress(offsets, terms, weights, borrowed["cohorts"])
    kept = [FIRST_ANCESTRY + dataset.ancestries.index(name) for name in ancestries]
    cohorts = cohorts[[*range(FIRST_ANCESTRY), *kept, *(term + len(dataset.ancestries) for term in kept)]]

    space = ShapeSpace(Prior(template, centred(template, prior.mean + centre), prior.spread))
    cohorts = space.upright(cohorts)
    freedom = max(weights.sum() - np.linalg.matrix_rank(terms[:, : FIRST_ANCESTRY + len(kept)]), weights.sum() / 2)
    lent = BORROWED_HEADS * bool(len(prior.spread))
    own = space.upright(personal) * np.sqrt(weights / (freedom + lent))[:, None, None]
    # The regression has taken out what is labelled. What is not must be taken out as it is from ICT's modes.
    unlabelled = [
        term
        for term, labels in ((GENDER, [head.gender for head in heads]), (AGEING, [head.age for head in heads]))
        if set(labels) == {None}
    ]
    if unlabelled and len(heads) > 2 * len(unlabelled):
        own = space.cohort_free(own, cohorts[unlabelled], COHORT_NOISE_METRES)
    spread = np.concatenate([space.on_fixed_neck(own), prior.spread * np.sqrt(lent / (freedom + lent))])
    modes = space.principal(spread, IDENTITY_MODES)
    mean = space.prior.mean if dataset.index.own_topology else untangled_mean(space.prior)
    return ShapeBasis(mean, space.face, space.on_fixed_neck(cohorts), modes, borrowed["sliders"])
