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
MELANIN = (0.78, 1.05, 1.3)
BLOOD = (0.22, 1.05, 0.85)
SHADE = (0.8, 1.08, 1.12)
# Hair under light skin looks blue. Under dark skin it only darkens, or the skin would go grey.
ROOTS_UNDER_LIGHT_SKIN = (1.25, 0.95, 0.68)
ROOTS_UNDER_DARK_SKIN = (0.85, 0.85, 0.85)

# The deviation of each kind of mottling, by the size of its grain in millimetres.
MELANIN_MOTTLE = {1.0: 0.008, 2.0: 0.011, 4.0: 0.013, 8.0: 0.012}
BLOOD_MOTTLE = {1.0: 0.012, 2.0: 0.017, 4.0: 0.017, 8.0: 0.016}
UNDULATION_MM = {1.0: 0.014, 2.0: 0.036, 4.0: 0.075, 8.0: 0.1}


@dataclass(frozen=True, eq=False)
class Complexion:
    albedo: list[Field]
    """Red, green and blue, in sRGB levels."""
    tilt: tuple[Field, Field]
    """The normal's x and y over its z."""
    gloss: Field
    specular: Field
    occlusion: Field
    blood_visibility: float
    """Melanin hides blood."""


def tilt_of(depth_mm: np.ndarray, metric: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The tangent-space tilt, Y+, of a depth map. `metric` is `inverse_metric`, at the map's size."""
    half = depth_mm.shape[1] / 2
    by_u, by_v = (
        cv2.Sobel(depth_mm, -1, dx, 1 - dx, ksize=1, scale=half, borderType=cv2.BORDER_REPLICATE) for dx in (1, 0)
    )
    by_u *= metric[0]
    by_v *= metric[2]
    return by_u, by_u * metric[1] - by_v


def _tinted(anatomy: Anatomy, recipe: Recipe, base: BaseMaps) -> list[Field]:
    """The base albedo, near enough to the recipe's colours for hair and ink to be blended over it."""
    albedo = expand(base.albedo, FIELD_SIZE)
    lips, skin = anatomy["lips"], (1 - anatomy["lips"]) * (1 - anatomy["inside"])
    skin_gains, lip_gains = (
        (to_levels(color) / np.median(albedo[mask > 0.9 * mask.max()], axis=0).clip(1)).tolist()
        for color, mask in ((recipe.colors.skin, anatomy["tone"]), (recipe.colors.lips, lips))
    )
    return [
        anatomy.stitch(plane * (1 + (skin_gain - 1) * skin + (lip_gain - 1) * lips))
        for plane, skin_gain, lip_gain in zip(cv2.split(albedo), skin_gains, lip_gains, strict=True)
    ]


def _unit_field(anatomy: Anatomy, levels: np.ndarray) -> Field:
    return anatomy.stitch(expand(levels, FIELD_SIZE) * np.float32(1 / 255))


def mix_complexion(anatomy: Anatomy, recipe: Recipe, base: BaseMaps, layers: Layers, hair: Hair) -> Complexion:
    rng, details = stream(recipe.skin_seed, "mottling"), recipe.details
    tone = float(tone_of(to_levels(recipe.colors.skin)))
    blood_visibility = 1 - 0.6 * tone
    weathering = 0.85 + 0.25 * details.wrinkles + 0.2 * details.age_spots
    melanin_noise, blood_noise = anatomy.noise(rng, MELANIN_MOTTLE), anatomy.noise(rng, BLOOD_MOTTLE)
    ruddiness = rng.uniform(0, 0.04)
    flush = anatomy["flush"]
    melanin = melanin_noise * (0.7 + 0.8 * flush + anatomy["lips"]) * (weathering * (1 + 0.9 * tone))
    blood = blood_noise * (0.6 + 1.2 * flush + anatomy["lips"]) * weathering + ruddiness * flush
    blood *= blood_visibility

    open_sky = anatomy["occlusion"]
    buried = smoothstep(0.5, 0.03, open_sky)
    folds_shade = anatomy.stitch(layers.shade.canvas.finish())
    shade = folds_shade + 0.16 * (1 - open_sky) + buried * (0.75 - 0.5 * anatomy["lips"] - 0.3 * anatomy["ears"])
    hair_darkness = float(np.interp(hair.dark.mean(), (30, 140), (1, 0.3))) * (1 - 0.7 * details.greying)
    roots = hair.beard * (hair_darkness * (0.1 + 0.1 * details.stubble)) + hair.scalp * (0.24 * hair_darkness)
    shade += 0.22 * details.scalp_hair**2 * hair.scalp
    root_color = np.add(
        np.multiply(ROOTS_UNDER_LIGHT_SKIN, 1 - tone), np.multiply(ROOTS_UNDER_DARK_SKIN, tone)
    ).tolist()
    albedo = [
        plane * cv2.exp(-MELANIN[c] * melanin - BLOOD[c] * blood - SHADE[c] * shade - root_color[c] * roots)
        for c, plane in enumerate(_tinted(anatomy, recipe, base))
    ]

    undulation = anatomy.noise(rng, UNDULATION_MM) * (0.95 + 0.2 * details.wrinkles)
    x, y = tilt_of(anatomy.stitch(layers.folds.canvas.finish()) + undulation, anatomy.inverse_metric)
    base_x, base_y, _ = cv2.split(expand(base.normal, FIELD_SIZE))
    clear = anatomy["clear_of_seams"]
    tilt = (x + (base_x - np.float32(128)) / 127) * clear, (y + (base_y - np.float32(128)) / 127) * clear

    oiliness = rng.uniform(0.03, 0.09) * (1 - 0.4 * details.wrinkles)
    gloss = _unit_field(anatomy, base.gloss) + oiliness * anatomy["oil"] + 0.7 * blood_noise - 0.05 * hair.beard
    specular = _unit_field(anatomy, base.specular) * (1 - 0.9 * buried) * (1 - 3 * folds_shade + 2 * melanin_noise)
    occlusion = np.maximum(smoothstep(-0.25, 0.95, open_sky) * (1 - folds_shade), 0.3 * anatomy["lips"])
    return Complexion(albedo, tilt, gloss, specular, occlusion, blood_visibility)
