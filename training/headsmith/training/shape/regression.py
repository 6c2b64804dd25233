"""Cohort offsets from labelled heads: eq. 1 as a ridge regression, so that a thin cohort leans on the others."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from headsmith.geometry.cohort_terms import AGEING, FIRST_ANCESTRY, GENDER, MIDDLE_YEARS, cohort_terms, term_count
from headsmith.training.dataset.store import HeadRecord
from headsmith.training.shape.space import Offsets

# Each is the penalty on a term, in heads: a group of that many keeps half of its own offset.
GENDER_DOUBT = 0.5
AGE_DOUBT = 1.0
ANCESTRY_DOUBT = 1.0
INTERACTION_DOUBT = 3.0
TWIN_METRES = 0.0005


def label_terms(heads: Sequence[HeadRecord], ancestries: Sequence[str]) -> Float[np.ndarray, "N C"]:
    """Each head's cohort terms. A missing label counts as the average of those that are given."""
    ages = [head.age for head in heads if head.age is not None]
    origins = Counter[str]()
    for head in heads:
        origins.update(head.ancestry)
    usual = {name: share / origins.total() for name, share in origins.items()}
    return np.array(
        [
            cohort_terms(
                float(np.mean(ages or [MIDDLE_YEARS])) if head.age is None else head.age,
                0.5 if head.gender is None else head.gender,
                [(head.ancestry or usual).get(name, 0.0) for name in ancestries],
            )
            for head in heads
        ]
    )


def ancestry_count(terms: int) -> int:
    """The inverse of `term_count`."""
    return (terms - term_count(0)) // 2


def twin_weights(rows: Float[np.ndarray, "N K"]) -> Float[np.ndarray, " N"]:
    """Heads that are all but the same count once between them."""
    lengths = (rows**2).sum(1)
    return np.asarray(1 / (lengths[:, None] + lengths - 2 * rows @ rows.T < TWIN_METRES**2).sum(1))


def regress(
    offsets: Offsets, terms: Float[np.ndarray, "N C"], weights: Float[np.ndarray, " N"], expected: Offsets
) -> tuple[Float[np.ndarray, "V 3"], Offsets, Offsets]:
    """The centre, the cohort directions and what is left of each head. Where labels are few, `expected` prevails."""
    ancestries = ancestry_count(terms.shape[1])
    doubts = np.full(terms.shape[1], INTERACTION_DOUBT)
    doubts[[GENDER, AGEING]] = GENDER_DOUBT, AGE_DOUBT
    doubts[FIRST_ANCESTRY : FIRST_ANCESTRY + ancestries] = ANCESTRY_DOUBT
    design = np.c_[np.ones(len(terms)), terms]
    surprises = offsets - np.tensordot(terms, expected, 1)
    estimator = np.linalg.solve((design.T * weights) @ design + np.diag([0, *doubts]), design.T * weights)
    effects = np.tensordot(estimator, surprises, 1)
    return effects[0], expected + effects[1:], surprises - np.tensordot(design, effects, 1)
