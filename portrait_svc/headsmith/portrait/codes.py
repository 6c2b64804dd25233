"""The generator's input z: identity, expression and appearance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from jaxtyping import Float, Float32
from torch import Tensor

from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.portrait.face_space import EXPRESSIONS, IDENTITY_MODES, FaceSpace
from headsmith.portrait.figure import Figure
from headsmith.portrait.traits import FACE_COLORS, color_levels, trait_amounts

SHOWN_AMOUNTS = (
    "wrinkles", "stubble", "scalp_hair", "balding", "greying",
    "brow_thickness", "brow_density", "brow_arch", "brow_length", "brow_height", "brow_spacing",
)  # fmt: skip
"""Stored weights depend on this order. Pores, moles and the like are too fine to learn."""
FREE_CODES = 16
CODE_SIZE = IDENTITY_MODES + EXPRESSIONS + 3 * len(FACE_COLORS) + 2 + len(SHOWN_AMOUNTS) + FREE_CODES


@dataclass(frozen=True, eq=False)
class Codes:
    identity: Float32[Tensor, "B I"]
    expression: Float32[Tensor, "B E"]
    colors: Float32[Tensor, "B 4 3"]
    traits: Float32[Tensor, "B T"]
    free: Float32[Tensor, "B F"]
    """Whatever else varies in the training pictures, such as light, hair and backdrop."""

    @classmethod
    def of(cls, space: FaceSpace, recipe: Recipe, figure: Figure, expression: Float[np.ndarray, " E"]) -> Self:
        identity = space.identity_of(figure.positions)
        free = stream(recipe.skin_seed, "portrait").standard_normal(FREE_CODES)
        rest = (expression, color_levels(recipe), trait_amounts(recipe, SHOWN_AMOUNTS), free)
        return cls(identity[None], *(identity.new_tensor(each)[None] for each in rest))

    @classmethod
    def join(cls, batches: Sequence[Self]) -> Self:
        return cls(*(torch.cat(column) for column in zip(*(vars(each).values() for each in batches), strict=True)))

    def vector(self) -> Float32[Tensor, "B Z"]:
        """With each block at a like strength."""
        blocks = (self.identity / 4, 2 * self.expression, 3 * self.colors.flatten(1) - 1, 3 * self.traits - 1.5)
        return torch.cat([*blocks, self.free / 4], 1)
