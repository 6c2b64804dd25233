"""A recipe's colours and other traits as the numbers, each from 0 to 1, that the networks take and give."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.cohort import OLDEST_YEARS, YOUNGEST_YEARS
from headsmith.core.palette import to_hex, to_levels
from headsmith.core.recipe import Recipe

FACE_COLORS = ("skin", "lips", "brows", "eyes")


def color_levels(recipe: Recipe) -> Float32[np.ndarray, "4 3"]:
    return np.array([to_levels(getattr(recipe.colors, name)) / 255 for name in FACE_COLORS], np.float32)


def trait_amounts(recipe: Recipe, names: Sequence[str]) -> Float32[np.ndarray, " 2+names"]:
    """Age, gender, and the named controls of skin detail and grooming."""
    amounts = dict(recipe.details) | dict(recipe.grooming)
    age = (recipe.cohort.age - YOUNGEST_YEARS) / (OLDEST_YEARS - YOUNGEST_YEARS)
    return np.array([age, recipe.cohort.gender, *(amounts[name] for name in names)], np.float32)


def as_controls(
    colors: Float[np.ndarray, "4 3"], traits: Float[np.ndarray, " 2+names"], names: Sequence[str]
) -> dict[str, Any]:
    """The inverse of both, under the flat names of `Controls.from_names`."""
    age, gender, *amounts = traits.astype(float).round(2).tolist()
    cohort = {"age": round(YOUNGEST_YEARS + age * (OLDEST_YEARS - YOUNGEST_YEARS)), "gender": gender}
    hexes = {name: to_hex(255 * levels) for name, levels in zip(FACE_COLORS, colors, strict=True)}
    return cohort | hexes | dict(zip(names, amounts, strict=True))
