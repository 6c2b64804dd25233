"""The broad layers, at the size of the fields: the network's skin, with mottling, folds, shadows and cavities."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Int

from headsmith.core.palette import to_levels, tone_of
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.hair import Hair
from headsmith.rendermap.detail.planes import expand, exponential, product, tilt_of, weighted
from headsmith.rendermap.network import BaseMaps

# How strongly each of red, green and blue is absorbed, as an exponent on sRGB levels.
# A little melanin is golden, and more of it on dark skin only darkens.
MELANIN_ON_LIGHT_SKIN = (0.62, 1.05, 1.55)
MELANIN_ON_DARK_SKIN = (0.86, 1.04, 1.2)
BLOOD = (0.22, 1.05, 0.85)
SHADE = (0.8, 1.08, 1.12)
# Hair under light skin looks blue. Under dark skin it only darkens, or the skin would go grey.
ROOTS_UNDER_LIGHT_SKIN = (1.2, 0.96, 0.8)
ROOTS_UNDER_DARK_SKIN = (0.85, 0.85, 0.85)
SCALP_DULLNESS = 0.35
"""A rim light would otherwise turn a dark, bare scalp grey."""
# What the darkest skin gains in the mottling of melanin, and in the shade of folds.
DARK_MOTTLE_BOOST, DARK_SHADE_BOOST = 0.7, 0.3
TROUGH_SHADE_PER_MM = 0.09
HAIR_VOLUME_MM = 2.0
"""How far the longest hair stands off the scalp."""

# The deviation of each kind of mottling, by the size of its grain in millimetres.
MELANIN_MOTTLE = {1.0: 0.009, 2.0: 0.012, 4.0: 0.0115, 8.0: 0.0105}
BLOOD_MOTTLE = {1.0: 0.012, 2.0: 0.017, 4.0: 0.017, 8.0: 0.018}
UNDULATION_MM = {1.0: 0.014, 2.0: 0.034, 4.0: 0.078, 8.0: 0.1}


@dataclass(frozen=True)
class Tone:
    """How pigments look on one skin."""

    darkness: float
    """From the lightest swatch (0) to the darkest (1)."""

    @classmethod
    def of(cls, recipe: Recipe) -> Self:
        return cls(float(tone_of(to_levels(recipe.colors.skin))))

    @property
    def blood_visibility(self) -> float:
        return 1 - 0.6 * self.darkness

    @property
    def melanin(self) -> list[float]:
        return self._between(MELANIN_ON_LIGHT_SKIN, MELANIN_ON_DARK_SKIN)

    @property
    def roots(self) -> list[float]:
        return self._between(ROOTS_UNDER_LIGHT_SKIN, ROOTS_UNDER_DARK_SKIN)

    def _between(self, light: tuple[float, ...], dark: tuple[float, ...]) -> list[float]:
        return [a + self.darkness * (b - a) for a, b in zip(light, dark, strict=True)]


@dataclass(frozen=True, eq=False)
class Complexion:
    albedo: list[Field]
    """Red, green and blue, in sRGB levels."""
    tilt: list[Field]
    """The normal's x and y over its z."""
    gloss: Field
    specular: Field
    occlusion: Field
    tone: Tone


@dataclass(frozen=True, eq=False)
class _Ground:
    """What is the same under every complexion."""

    unlined: Field
    """All but the linings of the mouth and the eyes."""
    melanin_mottle: Field
    """How strongly each kind of mottling shows."""
    blood_mottle: Field
    cavity_shade: Field
    specular: Field
    occlusion: Field
    least_occlusion: Field
    collar: Int[np.ndarray, " count"]
    """The flat indices of the texels near the neck ring."""


def _ground(anatomy: Anatomy) -> _Ground:
    flush, lips, buried = anatomy["flush"], anatomy["lips"], anatomy["buried"]
    # Blender and some engines ignore occlusion maps, so the albedo holds a part of it, and all of the deepest.
    depth = weighted((-0.5, lips), (-0.3, anatomy["ears"]), plus=0.75)
    return _Ground(
        unlined=1 - anatomy["inside"] * (1 - lips),
        # The middle of the forehead is the most even skin of a face.
        melanin_mottle=weighted((1.5, flush), (1, lips), (-0.45, anatomy["oil"]), plus=0.75),
        blood_mottle=weighted((1.4, flush), (1, lips), plus=0.6),
        cavity_shade=weighted((-0.16, anatomy["occlusion"]), (1, depth * buried), plus=0.16),
        specular=(1 - 0.9 * buried) * (1 - SCALP_DULLNESS * smoothstep(0.35, 0.6, anatomy["scalp"])),
        occlusion=smoothstep(-0.25, 0.95, anatomy["occlusion"]),
        least_occlusion=0.3 * lips,
        collar=np.flatnonzero((anatomy["collar"] > 0) & anatomy.arrays["covered"]),
    )


def _joined(anatomy: Anatomy, field: Field) -> Field:
    """Make a field flat at the neck ring and the same on both sides of each seam, in place."""
    flat, collar = field.reshape(-1), anatomy.derived(_ground).collar
    own = flat.take(collar)
    flat[collar] = own + anatomy["collar"].take(collar) * (flat.take(anatomy.cores["collar"]).mean() - own)
    return anatomy.stitch(field)


def _albedo(
    anatomy: Anatomy, recipe: Recipe, base: BaseMaps, hair: Hair, mottle: tuple[Field, Field], shade: Field
) -> list[Field]:
    """The base albedo under mottling, shadow and roots, near enough to the skin's colour to blend hair and ink over."""
    details, ground, tone = recipe.details, anatomy.derived(_ground), Tone.of(recipe)
    albedo = expand(base.albedo, FIELD_SIZE)
    own_color = np.median(albedo.reshape(-1, 3)[anatomy.cores["tone"]], axis=0)
    tints = np.log(to_levels(recipe.colors.skin).clip(1) / own_color.clip(1))
    weathering = 0.92 + 0.1 * details.wrinkles + 0.05 * details.age_spots
    melanin = product(mottle[0], ground.melanin_mottle, weathering * (1 + DARK_MOTTLE_BOOST * tone.darkness))
    blood = product(mottle[1], ground.blood_mottle, weathering * tone.blood_visibility)
    shade = weighted(
        (1 + DARK_SHADE_BOOST * tone.darkness, shade),
        (1, ground.cavity_shade),
        (0.22 * details.scalp_hair**2, hair.scalp),
    )
    roots = weighted((0.085 + 0.06 * details.stubble + 0.05 * tone.darkness, hair.beard), (0.24, hair.scalp))
    roots_shown = float(np.interp(hair.dark.mean(), (30, 140), (1, 0.3))) * (1 - 0.7 * details.greying)
    planes = []
    for channel, levels in enumerate(cv2.split(albedo)):
        log_gain = weighted(
            (tints[channel], ground.unlined),
            (-tone.melanin[channel], melanin),
            (-BLOOD[channel], blood),
            (-SHADE[channel], shade),
            (-tone.roots[channel] * roots_shown, roots),
        )
        planes.append(_joined(anatomy, product(levels, exponential(log_gain))))
    return planes


def _tilt(anatomy: Anatomy, base: BaseMaps, depth_mm: Field) -> list[Field]:
    own = tilt_of(depth_mm, anatomy.inverse_metric, FIELD_SIZE)
    learned = cv2.split(expand(base.normal, FIELD_SIZE))[:2]
    return [
        product(weighted((1, tilt), (1 / 127, levels), plus=-128 / 127), anatomy["clear_of_seams"])
        for tilt, levels in zip(own, learned, strict=True)
    ]


def mix_complexion(anatomy: Anatomy, recipe: Recipe, base: BaseMaps, layers: Layers, hair: Hair) -> Complexion:
    rng, ground, details = stream(recipe.skin_seed, "mottling"), anatomy.derived(_ground), recipe.details
    mottle = anatomy.noise(rng, MELANIN_MOTTLE), anatomy.noise(rng, BLOOD_MOTTLE)
    troughs_mm = layers.troughs.finish()
    depth_mm = weighted(
        (1, anatomy.noise(rng, UNDULATION_MM)),
        (1, layers.folds.finish()),
        (1, troughs_mm),
        (-HAIR_VOLUME_MM * details.scalp_hair**3, hair.scalp),
    )
    shade = weighted((1, layers.shade.finish()), (TROUGH_SHADE_PER_MM, troughs_mm))
    oiliness = rng.uniform(0.03, 0.09) * (1 - 0.4 * details.wrinkles)
    gloss = weighted(
        (1 / 255, expand(base.gloss, FIELD_SIZE)), (oiliness, anatomy["oil"]), (0.7, mottle[1]), (-0.05, hair.beard)
    )
    specular = product(expand(base.specular, FIELD_SIZE), ground.specular, 1 / 255)
    specular *= exponential(weighted((2, mottle[0]), (-3.5, shade)))
    return Complexion(
        albedo=_albedo(anatomy, recipe, base, hair, mottle, shade),
        tilt=_tilt(anatomy, base, depth_mm),
        gloss=_joined(anatomy, gloss),
        specular=_joined(anatomy, specular),
        occlusion=anatomy.stitch(cv2.max(ground.occlusion * (1 - shade), ground.least_occlusion)),
        tone=Tone.of(recipe),
    )
