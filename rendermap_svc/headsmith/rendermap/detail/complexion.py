"""The broad layers, at the size of the fields: the network's skin, with mottling, folds, shadows and cavities."""

from dataclasses import dataclass

import cv2
import numpy as np

from headsmith.core.palette import to_levels, tone_of
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field, expand
from headsmith.rendermap.detail.brush import Layers
from headsmith.rendermap.detail.hair import Hair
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

# The deviation of each kind of mottling, by the size of its grain in millimetres.
MELANIN_MOTTLE = {1.0: 0.008, 2.0: 0.011, 4.0: 0.013, 8.0: 0.014}
BLOOD_MOTTLE = {1.0: 0.012, 2.0: 0.017, 4.0: 0.017, 8.0: 0.018}
UNDULATION_MM = {1.0: 0.014, 2.0: 0.034, 4.0: 0.078, 8.0: 0.1}


@dataclass(frozen=True)
class Tone:
    """How pigments look on one skin."""

    darkness: float
    """From the lightest swatch (0) to the darkest (1)."""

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


def tilt_of(depth_mm: np.ndarray, metric: list[np.ndarray], size: int) -> tuple[np.ndarray, np.ndarray]:
    """The tangent-space tilt, Y+, of a depth map. It and `inverse_metric` are parts of an atlas of `size`."""
    by_u, by_v = (
        cv2.Sobel(depth_mm, -1, dx, 1 - dx, ksize=1, scale=size / 2, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0)
    )
    by_u *= metric[0]
    by_v *= metric[2]
    return by_u, cv2.subtract(by_u * metric[1], by_v, by_v)


def _tinted(anatomy: Anatomy, recipe: Recipe, base: BaseMaps) -> list[Field]:
    """The base albedo, near enough to the recipe's colours for hair and ink to be blended over it."""
    albedo = expand(base.albedo, FIELD_SIZE)
    lips, skin = anatomy["lips"], (1 - anatomy["lips"]) * (1 - anatomy["inside"])
    skin_gains, lip_gains = (
        (to_levels(color) / np.median(albedo.reshape(-1, 3)[anatomy.cores[name]], axis=0).clip(1)).tolist()
        for color, name in ((recipe.colors.skin, "tone"), (recipe.colors.lips, "lips"))
    )
    return [
        plane * (1 + (skin_gain - 1) * skin + (lip_gain - 1) * lips)
        for plane, skin_gain, lip_gain in zip(cv2.split(albedo), skin_gains, lip_gains, strict=True)
    ]


def _joined(anatomy: Anatomy, field: Field) -> Field:
    """A field that is flat at the neck ring and the same on both sides of each seam."""
    at_ring = np.median(field.take(anatomy.cores["collar"]))
    return anatomy.stitch(field + anatomy["collar"] * (at_ring - field))


def _cavity_shade(anatomy: Anatomy) -> Field:
    """Blender and some engines ignore occlusion maps, so the albedo holds a part of it, and all of the deepest."""
    depth = 0.75 - 0.5 * anatomy["lips"] - 0.3 * anatomy["ears"]
    return np.asarray(0.16 * (1 - anatomy["occlusion"]) + depth * anatomy["buried"])


def _absorption(
    anatomy: Anatomy, recipe: Recipe, tone: Tone, hair: Hair, mottle: tuple[Field, Field], shade: Field
) -> list[Field]:
    """The optical depth that mottling, shadow and the roots of hair add to each of red, green and blue."""
    details, flush, lips = recipe.details, anatomy["flush"], anatomy["lips"]
    weathering = 0.85 + 0.25 * details.wrinkles + 0.2 * details.age_spots
    melanin = mottle[0] * (0.7 + 1.15 * flush + lips) * (weathering * (1 + 0.9 * tone.darkness))
    blood = mottle[1] * (0.6 + 1.4 * flush + lips) * (weathering * tone.blood_visibility)
    shade = shade * (1 + 0.7 * tone.darkness) + _cavity_shade(anatomy) + 0.22 * details.scalp_hair**2 * hair.scalp
    roots = hair.beard * (0.085 + 0.06 * details.stubble + 0.05 * tone.darkness) + 0.24 * hair.scalp
    roots *= float(np.interp(hair.dark.mean(), (30, 140), (1, 0.3))) * (1 - 0.7 * details.greying)
    return [tone.melanin[c] * melanin + BLOOD[c] * blood + SHADE[c] * shade + tone.roots[c] * roots for c in range(3)]


def _tilt(anatomy: Anatomy, base: BaseMaps, depth_mm: Field) -> list[Field]:
    own = tilt_of(depth_mm, anatomy.inverse_metric, FIELD_SIZE)
    learned = cv2.split(expand(base.normal, FIELD_SIZE))[:2]
    return [
        (tilt + (levels - np.float32(128)) / 127) * anatomy["clear_of_seams"]
        for tilt, levels in zip(own, learned, strict=True)
    ]


def mix_complexion(anatomy: Anatomy, recipe: Recipe, base: BaseMaps, layers: Layers, hair: Hair) -> Complexion:
    rng, tone = stream(recipe.skin_seed, "mottling"), Tone(float(tone_of(to_levels(recipe.colors.skin))))
    mottle = anatomy.noise(rng, MELANIN_MOTTLE), anatomy.noise(rng, BLOOD_MOTTLE)
    undulation_mm, shade = anatomy.noise(rng, UNDULATION_MM), layers.shade.finish()
    oiliness = rng.uniform(0.03, 0.09) * (1 - 0.4 * recipe.details.wrinkles)
    gloss, specular = (expand(levels, FIELD_SIZE) * np.float32(1 / 255) for levels in (base.gloss, base.specular))
    gloss += oiliness * anatomy["oil"] + 0.7 * mottle[1] - 0.05 * hair.beard
    specular *= (1 - 0.9 * anatomy["buried"]) * cv2.exp(2 * mottle[0] - 3.5 * shade)
    specular *= 1 - SCALP_DULLNESS * smoothstep(0.35, 0.6, anatomy["scalp"])
    occlusion = np.maximum(smoothstep(-0.25, 0.95, anatomy["occlusion"]) * (1 - shade), 0.3 * anatomy["lips"])
    channels = zip(_tinted(anatomy, recipe, base), _absorption(anatomy, recipe, tone, hair, mottle, shade), strict=True)
    return Complexion(
        albedo=[_joined(anatomy, plane * cv2.exp(-depth)) for plane, depth in channels],
        tilt=_tilt(anatomy, base, anatomy.stitch(layers.folds.finish()) + undulation_mm),
        gloss=_joined(anatomy, gloss),
        specular=_joined(anatomy, specular),
        occlusion=anatomy.stitch(occlusion),
        tone=tone,
    )
