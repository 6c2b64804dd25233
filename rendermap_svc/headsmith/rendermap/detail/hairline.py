"""Where the scalp's hair grows: one person's hairline, haircut and baldness."""

import cv2
import numpy as np
from jaxtyping import Float32, UInt8

from headsmith.core.details import LONGEST_CROP
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, HAIRLINE_REACH_MM, Anatomy, Field, to_chart
from headsmith.rendermap.detail.brush import waver
from headsmith.rendermap.detail.planes import expand, product, weighted

BALDNESS_RANGE = 1.5
"""The `baldness` field's 1, in units of the `balding` control."""
ARCS_MM = np.linspace(-210, 210, 256)
"""Places along the hairline, in the chart. The nape lies beyond both ends."""
# How hairlines differ: the arc and the reach of each part, and how far a woman's and a man's may come forward there.
SHAPES_MM = {
    "forehead": (0, 55, (-8, 3), (-7, 3)),
    "corners": (47, 21, (-6, 4), (-7, 3)),
    "temples": (80, 13, (-6, 7), (-5, 6)),
    "sideburns": (113, 13, (-7, -1), (-3, 1)),
    "nape": (210, 28, (-8, 8), (-8, 6)),
}
# A widow's peak: quantiles and heights, and the least and the most of its half width.
PEAK_MM = ((0, 0.65, 1), (0, 0.8, 5.5))
PEAK_REACH_MM = (13, 26)
RAGGEDNESS_MM = (0.15, 0.5)
RAGGED_WAVES = 17
# The distances inside the hairline at which hair begins, and the least and the most at which it is full.
FIRST_HAIRS_MM = -7
FULL_HAIR_MM = (11, 20)
SIDEBURN_LOSS = (0.6, 0.1)
"""Of a woman's and of a man's."""
FADES = (0.35, 1.25)
"""The least and the most of the `taper` that a crop is cut with."""


def scalp_density(anatomy: Anatomy, recipe: Recipe, uneven: Field) -> Field:
    """From 0 to 1. A woman's hairline is lower and rounder, and even a young man's temples are square."""
    rng, details, male = stream(recipe.skin_seed, "hairline"), recipe.details, recipe.cohort.gender
    arcs, forehead, temples, sideburns = anatomy.derived(_landmarks)
    forward_mm = cv2.LUT(arcs, _outline_mm(rng, male))
    inside_mm = weighted(
        (2 * HAIRLINE_REACH_MM, anatomy["scalp"]),
        (0.7, uneven),
        (1, expand(forward_mm, FIELD_SIZE)),
        (4 - 5 * male, forehead),
        (-4 * male - 16 * details.balding, temples),
        plus=1 - HAIRLINE_REACH_MM,
    )
    density, fade = smoothstep(FIRST_HAIRS_MM, rng.uniform(*FULL_HAIR_MM), inside_mm), rng.uniform(*FADES)
    density *= 1 - float(np.interp(male, (0, 1), SIDEBURN_LOSS)) * sideburns
    if male or details.balding:
        stage = 1.15 * details.balding + 0.13 * male - 0.2
        spared = weighted((BALDNESS_RANGE, anatomy["baldness"]), (0.012, uneven), plus=-stage)
        density *= smoothstep(-0.1 - 0.35 * details.balding, 0.18 + 0.45 * details.balding, spared)
    if details.scalp_hair > LONGEST_CROP:
        return density
    return product(density, 1 - fade + fade * anatomy["taper"], min(1.0, 6 * details.scalp_hair))


def _outline_mm(rng: np.random.Generator, male: float) -> Float32[np.ndarray, " 256"]:
    """How far the hairline comes forward at each of `ARCS_MM`."""
    aside = np.abs(ARCS_MM)
    forward = rng.uniform(*RAGGEDNESS_MM) * waver(rng, 1, len(aside), RAGGED_WAVES)[0] * smoothstep(210, 190, aside)
    forward += np.interp(rng.random(), *PEAK_MM) * (1 - aside / rng.uniform(*PEAK_REACH_MM)).clip(0) ** 1.4
    for arc, reach, woman, man in SHAPES_MM.values():
        least, most = np.add(woman, male * np.subtract(man, woman))
        forward += (least + (most - least) * rng.random()) * np.exp(-np.square((aside - arc) / reach))
    return np.asarray(forward, np.float32)


def _landmarks(anatomy: Anatomy) -> tuple[UInt8[np.ndarray, "S S"], Field, Field, Field]:
    """Each texel's index in `ARCS_MM`; the top of the forehead; the temples, where hair recedes; and the sideburns."""
    arcs_mm, heights_mm = np.moveaxis(to_chart(np.moveaxis(anatomy.coarse_positions_mm, 0, -1)), -1, 0)
    sideburns = smoothstep(14, -22, heights_mm) * smoothstep(145, 128, np.abs(arcs_mm))
    arcs = np.rint((arcs_mm - ARCS_MM[0]) / (ARCS_MM[1] - ARCS_MM[0])).clip(0, 255).astype(np.uint8)
    taper, stages = anatomy["taper"], BALDNESS_RANGE * anatomy["baldness"]
    return arcs, taper * taper * taper, anatomy["temples"] * smoothstep(1.5, 0.6, stages), expand(sideburns, FIELD_SIZE)
