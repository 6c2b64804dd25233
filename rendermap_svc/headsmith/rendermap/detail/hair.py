"""Hair that is painted on the skin: where the crop and the stubble grow, their colours, and the brows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.brow_hairs import BrowHairs
from headsmith.core.palette import LUMA, to_levels
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import HAIRLINE_REACH_MM, Anatomy, Field
from headsmith.rendermap.detail.brush import Layer
from headsmith.rendermap.detail.tiles import HAIR_LEVELS

WHITE_HAIR = (194.0, 190.0, 184.0)
UNEVENNESS = {1.0: 0.6, 2.0: 0.5, 4.0: 0.4, 8.0: 0.4, 16.0: 0.3}
BALDNESS_RANGE = 1.5
"""The `baldness` field's 1, in units of the `balding` control."""
# Cards stand over the painted brows, so the paint need not be opaque.
BROW_DEPTH = 0.7


@dataclass(frozen=True, eq=False)
class Hair:
    scalp: Field
    """How densely it grows, from 0 to 1, like `beard`."""
    beard: Field
    sheen: Field
    """A factor on the light hairs, so that the crop is not one flat tone."""
    thinning: float
    """The optical depth, in the tile's levels, that the crop loses where it is sparsest."""
    dark: Float[np.ndarray, " 3"]
    """sRGB levels, like `light`."""
    light: Float[np.ndarray, " 3"]

    @classmethod
    def grow(cls, anatomy: Anatomy, recipe: Recipe) -> Self:
        rng, details = stream(recipe.skin_seed, "hairline"), recipe.details
        uneven = anatomy.noise(rng, UNEVENNESS)
        lowered_mm, sparseness = rng.uniform(-1, 3.5), rng.uniform(0, 0.3)
        beard = (anatomy["beard"] * (1 + 0.13 * uneven) - sparseness).clip(0) * (1 - anatomy["lips"])
        # Halfway to grey, the temples lead.
        sheen = 1 + 0.16 * uneven + details.greying * (1 - details.greying) * (3 * anatomy["temples"] - 0.9)
        brows = to_levels(recipe.colors.brows)
        lit, whiteness = 1.15 * brows + 26, details.greying / (0.25 + 0.75 * details.greying)
        return cls(
            scalp=_scalp(anatomy, recipe, uneven, lowered_mm),
            beard=beard * (min(1.0, 5 * details.stubble) / (1 - sparseness)),
            sheen=sheen.clip(0.1),
            thinning=0.5 * HAIR_LEVELS * details.scalp_hair**2,
            dark=0.8 * brows,
            light=np.minimum(lit + whiteness * (WHITE_HAIR - lit), 255),
        )


def _scalp(anatomy: Anatomy, recipe: Recipe, uneven: Field, lowered_mm: float) -> Field:
    """A woman's hairline is lower and rounder, and even a young man's temples are square."""
    male, balding, stages = recipe.cohort.gender, recipe.details.balding, BALDNESS_RANGE * anatomy["baldness"]
    inside_mm = (anatomy["scalp"] - 0.5) * (2 * HAIRLINE_REACH_MM) + 0.9 * uneven + lowered_mm
    inside_mm += (4 - 5 * male) * anatomy["taper"] ** 3
    inside_mm -= (4 * male + 16 * balding) * anatomy["temples"] * smoothstep(1.5, 0.6, stages)
    spared = stages + 0.012 * uneven - (1.15 * balding + 0.13 * male - 0.2)
    density = smoothstep(-7, 13, inside_mm) * smoothstep(-0.1 - 0.35 * balding, 0.18 + 0.45 * balding, spared)
    return np.asarray(density * anatomy["taper"] * min(1.0, 6 * recipe.details.scalp_hair))


def paint_brows(anatomy: Anatomy, brows: BrowHairs, hair: Hair, size: int) -> list[Float32[np.ndarray, "H W"]]:
    """The optical depth of the dark and of the light hairs, mixed so that each hair has its own brightness."""
    dark, light = hair.dark @ LUMA, hair.light @ LUMA
    lightness = ((brows.colors @ LUMA - dark) / max(light - dark, 1)).clip(0, 1)[:, None]
    sigmas_mm = 0.5 * brows.widths_mm[:, None] * np.linspace(1.15, 0.45, brows.uvs.shape[1])
    planes = []
    for share in (1 - lightness, lightness):
        layer = Layer(anatomy, size, hairlines=True)
        layer.lines(brows.uvs, sigmas_mm, BROW_DEPTH * share)
        planes.append(layer.finish())
    return planes
