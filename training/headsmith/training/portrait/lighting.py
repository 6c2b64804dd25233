"""Lamps for our own renders, in the camera's frame: one fixed studio, or a random room."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float

from headsmith.core.surface import unit


@dataclass(frozen=True, eq=False)
class Lighting:
    directions: Float[np.ndarray, "L 3"]
    """Toward each lamp. Only the first casts shadows."""
    colors: Float[np.ndarray, "L 3"]
    ambient: Float[np.ndarray, " 3"]
    shine: float = 1.0
    softness: float = 0.15
    """How far light wraps past the edge of the lit side."""

    @classmethod
    def studio(cls) -> Self:
        directions = unit(np.array([[-0.5, 0.45, 0.75], [0.8, 0.05, 0.6], [0.6, 0.45, -0.65]]))
        return cls(directions, np.outer([0.78, 0.16, 0.4], np.ones(3)), np.full(3, 0.17))

    @classmethod
    def draw(cls, random: np.random.Generator) -> Self:
        means, spreads = (
            [[0, 0.45, 0.8], [0, 0, 0.6], [0, 0.4, -0.6]],
            [[0.65, 0.3, 0.25], [0.8, 0.3, 0.3], [0.7, 0.3, 0.3]],
        )
        strengths = random.uniform([0.35, 0, 0], [1.0, 0.35, 0.7])
        tints = np.exp(random.normal(0, 0.05, (4, 1)) * [1, 0, -1.3])
        return cls(
            unit(random.normal(means, spreads)),
            strengths[:, None] * tints[:3],
            random.uniform(0.08, 0.4) * tints[3],
            shine=random.uniform(0.3, 1.8),
            softness=random.uniform(0.03, 0.3),
        )
