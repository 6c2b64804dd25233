"""A cohort as the weights of the shape model's cohort directions: the continuous form of eq. 1."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

MIDDLE_YEARS = 40.0
"""The age of the mean head."""
SPAN_YEARS = 45.0

GENDER, AGEING, LATE_AGEING, GENDERED_AGEING, FIRST_ANCESTRY = range(5)


def term_count(ancestries: int) -> int:
    return FIRST_ANCESTRY + 2 * ancestries


def cohort_terms(age: float, gender: float, shares: Sequence[float]) -> Float[np.ndarray, " C"]:
    """Gender; steady, late and gendered ageing; each ancestry; and how gender differs within each ancestry."""
    male = gender - 0.5
    older = (age - MIDDLE_YEARS) / SPAN_YEARS
    return np.concatenate([[male, older, max(older, 0.0) ** 2, male * older], shares, np.multiply(male, shares)])
