"""The paper's measures of a set of generated heads against a set of real ones (eq. 5-14).

Distances grow with the number of vertices and Uniqueness falls with the number of samples, so both are reported.
Inflating the variance raises Uniqueness and Novelty for nothing: read them beside Specificity.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from headsmith.core.errors import InputError

LEAST_HEADS = 2


@dataclass(frozen=True)
class Metrics:
    generated: int
    real: int
    vertices: int
    threshold: float
    diversity: float
    specificity: float
    uniqueness_percent: float
    novelty_percent: float
    performance_percent: float


def normalized(heads: Float[np.ndarray, "N V 3"]) -> Float[np.ndarray, "N V 3"]:
    """Each head centred and scaled alike on all axes to fill [-1, 1]."""
    low, high = heads.min(1, keepdims=True), heads.max(1, keepdims=True)
    reach = (high - low).max(2, keepdims=True) / 2
    if not reach.all():
        raise InputError("a mesh has all of its vertices in one place")
    return np.asarray((heads - (low + high) / 2) / reach)


def distances(first: Float[np.ndarray, "A V 3"], second: Float[np.ndarray, "B V 3"]) -> Float[np.ndarray, "A B"]:
    """Eq. 5 between each head of one set and each of the other."""
    centre = second.mean(0, dtype=float)
    rows, columns = ((heads - centre).reshape(len(heads), -1) for heads in (first, second))
    squares = (rows**2).sum(1)[:, None] + (columns**2).sum(1) - 2 * rows @ columns.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


def nearest_other(within: Float[np.ndarray, "N N"]) -> Float[np.ndarray, " N"]:
    """The minimum over all j != i, as in eq. 8 and 9. The paper's text masks a triangle instead, which leaves the
    first head with no neighbour."""
    return np.asarray(np.where(np.eye(len(within), dtype=bool), np.inf, within).min(1))


def evaluate(generated: Float[np.ndarray, "N V 3"], real: Float[np.ndarray, "R V 3"]) -> Metrics:
    """The heads are taken as they are: pass them through `normalized` first for the paper's scale."""
    if min(len(generated), len(real)) < LEAST_HEADS:
        raise InputError(f"each set needs at least {LEAST_HEADS} heads; these have {len(generated)} and {len(real)}")
    if generated.shape[1:] != real.shape[1:]:
        raise InputError(f"the sets need one topology; they have {generated.shape[1]} and {real.shape[1]} vertices")
    within, between = distances(generated, generated), distances(generated, real)
    np.fill_diagonal(within, 0)
    threshold = float(nearest_other(distances(real, real)).mean())  # Eq. 8
    unique = nearest_other(within) >= threshold  # Eq. 9
    novel = between.min(1) >= threshold  # Eq. 11
    return Metrics(
        generated=len(generated),
        real=len(real),
        vertices=generated.shape[1],
        threshold=threshold,
        diversity=float(within.mean()),  # Eq. 6, which counts each head's zero distance from itself
        specificity=float(between.mean()),  # Eq. 7, which misprints the distance between the sets as that within one
        uniqueness_percent=100 * float(unique.mean()),  # Eq. 10
        novelty_percent=100 * float(novel.mean()),  # Eq. 12
        performance_percent=100 * float((unique & novel).mean()),  # Eq. 13, 14
    )
