"""The authored skin model: how blood, melanin and oil spread over a face with tone, age, gender and chance.

Maps have seven channels: the logarithm of the sRGB albedo, the normal's X and Y, gloss and specular. Pigments
absorb, so in the logarithm they add. Blood's hue, and its range from the pale skin under the eyes to the cheeks and
nose (about 0.17 in green), are those of the Lee Perry-Smith scan.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.palette import natural_lips, natural_skin
from headsmith.training.skin.zones import Face, blotch_fields, zone_fields

CHANNELS = 7
MID_LEVEL = 128.0
PLAIN_GLOSS = 0.5
PLAIN_SPECULAR = 0.68
CAVITY_COLOR = (128.0, 56.0, 58.0)
BLOTCH_MODES = 12
TRAITS = ("tone", "flush", "nose", "ears", "pallor", "circles", "veins", "shaved", "sun", "two_tone", "border", "oil")
TRAIT_SPREAD = 0.38
"""The standard deviation of an effect, as a share of its amount."""

PIGMENTS = {
    "blood": (-0.25, -1.0, -0.95, 0, 0, 0, 0),
    "melanin": (-0.85, -1.0, -1.12, 0, 0, 0, 0),
    "cool": (-1.0, -0.75, -0.3, 0, 0, 0, 0),
    "sallow": (0, 0, -1.0, 0, 0, 0, 0),
    "normal_x": (0, 0, 0, 1.0, 0, 0, 0),
    "normal_y": (0, 0, 0, 0, 1.0, 0, 0),
    "gloss": (0, 0, 0, 0, 0, 1.0, 0),
    "specular": (0, 0, 0, 0, 0, 0, 1.0),
}
MASKED_BY_MELANIN = (1.1, 0.55)

Ends = tuple[float, float]


@dataclass(frozen=True)
class Effect:
    """An amount of one pigment in one zone. The pairs multiply it at the two ends of a control."""

    zone: str
    pigment: str
    amount: float
    trait: str | None = None
    light_dark: Ends = (1, 1)
    young_old: Ends = (1, 1)
    female_male: Ends = (1, 1)


EFFECTS = (
    Effect("cheeks", "blood", 0.062, "flush", MASKED_BY_MELANIN),
    Effect("outer_cheeks", "blood", 0.03, "nose", MASKED_BY_MELANIN, young_old=(0.7, 1.4)),
    Effect("outer_cheeks", "melanin", 0.035, "sun", (0.4, 2), young_old=(0.5, 1.6)),
    Effect("nose", "blood", 0.06, "nose", MASKED_BY_MELANIN, (0.85, 1.3), (0.9, 1.1)),
    Effect("nose", "melanin", 0.02, "sun"),
    Effect("nose_bridge", "melanin", 0.025, "sun", (1, -1.5)),
    Effect("nose_wings", "blood", 0.06, "flush", MASKED_BY_MELANIN),
    Effect("nose_wings", "melanin", 0.06, "circles", (0.3, 1.6)),
    Effect("nostrils", "blood", 0.2),
    Effect("nostrils", "melanin", 0.25),
    Effect("ears", "blood", 0.05, "ears", MASKED_BY_MELANIN),
    Effect("ear_rims", "blood", 0.06, "ears", MASKED_BY_MELANIN),
    Effect("ear_rims", "melanin", 0.04, "sun", (0.6, 2)),
    Effect("chin", "blood", 0.055, "flush", MASKED_BY_MELANIN),
    Effect("glabella", "blood", 0.03, "nose", MASKED_BY_MELANIN),
    Effect("forehead", "sallow", 0.015, "pallor"),
    Effect("forehead", "melanin", 0.02, "sun", (-0.5, 2), (0.6, 1.4)),
    Effect("temples", "cool", 0.02, "veins", (1.2, 0)),
    Effect("temples", "melanin", 0.035, "sun", (0.4, 2), (0.5, 1.8)),
    Effect("muzzle", "blood", -0.012, "pallor", MASKED_BY_MELANIN),
    Effect("muzzle", "melanin", 0.05, "circles", (0, 2.2)),
    Effect("beard", "cool", 0.04, "shaved", (1, 0.9), (1, 0.7), (0, 1)),
    Effect("beard", "blood", 0.012, "flush", MASKED_BY_MELANIN),
    Effect("scalp", "blood", 0.008, "pallor", MASKED_BY_MELANIN),
    Effect("neck", "melanin", 0.025, "sun", (0.5, 2), (0.6, 1.5)),
    Effect("neck", "blood", 0.012, "flush", MASKED_BY_MELANIN, (0.6, 2)),
    Effect("eye_surround", "melanin", 0.085, "circles", (0.7, 2.1), (0.85, 1.35)),
    Effect("eye_surround", "blood", 0.025, "veins", MASKED_BY_MELANIN, (0.8, 1.6)),
    Effect("upper_lids", "melanin", 0.035, "circles"),
    Effect("tear_troughs", "cool", 0.06, "veins", (1.1, 0.8), (0.8, 1.4)),
    Effect("tear_troughs", "blood", 0.025, "circles", MASKED_BY_MELANIN),
    Effect("inner_corners", "cool", 0.04, "veins"),
    Effect("under_eyes", "blood", -0.035, "pallor", MASKED_BY_MELANIN),
    Effect("under_eyes", "melanin", -0.03, "pallor", (0.3, 2)),
    Effect("lid_rims", "blood", 0.055, "flush", MASKED_BY_MELANIN, (0.8, 1.6)),
    Effect("lash_line", "melanin", 0.2, None, (1, 1.2), (1.1, 0.6)),
    Effect("lid_margins", "blood", 0.13, None, (1.2, 0.6)),
    Effect("lid_margins", "melanin", -0.2, None, (0.3, 2.2)),
    Effect("upper_lip", "melanin", 0.07, "two_tone", (0.2, 2)),
    Effect("inner_lower_lip", "melanin", -0.11, "two_tone", (-0.3, 2.4)),
    Effect("inner_lower_lip", "blood", 0.035, "two_tone", (0.6, 1.6)),
    Effect("lip_contact", "blood", 0.07),
    Effect("lip_edge", "melanin", 0.03, "two_tone", (-0.1, 2)),
    Effect("lip_fade", "blood", -0.025, "border", (1.2, 0.5), (0.6, 1.7)),
    Effect("lip_corners", "melanin", 0.1, "circles"),
    Effect("lip_roll", "melanin", -0.03, "border", (0.7, 2), (1.2, 0.2)),
    Effect("lip_roll_x", "normal_x", 0.13, "border", young_old=(1.2, 0.3)),
    Effect("lip_roll_y", "normal_y", 0.13, "border", young_old=(1.2, 0.3)),
    Effect("t_zone", "gloss", 0.075, "oil", young_old=(1.1, 0.7), female_male=(0.9, 1.1)),
    Effect("t_zone", "specular", 0.09, "oil"),
    Effect("cheeks", "gloss", 0.025, "oil", young_old=(1.3, 0)),
    Effect("chin", "gloss", 0.03, "oil"),
    Effect("ears", "gloss", 0.04),
    Effect("eye_surround", "gloss", 0.02, "oil"),
    Effect("beard", "gloss", -0.04, female_male=(0.4, 1)),
    Effect("neck", "gloss", -0.05),
    Effect("neck", "specular", -0.08),
    Effect("scalp", "gloss", -0.015),
    Effect("nostrils", "specular", -0.4),
    Effect("lips", "gloss", 0.06, "oil", young_old=(1.2, 0.5)),
    Effect("inner_lower_lip", "gloss", 0.06),
    Effect("lid_margins", "gloss", 0.22),
    Effect("cavity", "gloss", 0.2),
)
BLOTCHES = (
    Effect("", "blood", 0.011, "flush", MASKED_BY_MELANIN, (0.9, 1.4)),
    Effect("", "melanin", 0.008, "sun", (0.9, 2), (0.8, 1.7)),
    Effect("", "gloss", 0.012),
)


@dataclass(frozen=True, eq=False)
class Persons:
    """Tone, age and gender run from 0 to 1. `draws` are standard normal: `TRAITS`, then the blotches' weights."""

    tone: Float[np.ndarray, " P"]
    age: Float[np.ndarray, " P"]
    gender: Float[np.ndarray, " P"]
    draws: Float[np.ndarray, "P D"]

    def amounts(self, effect: Effect) -> Float[np.ndarray, "P 7"]:
        amount = np.full(len(self.tone), effect.amount)
        for position, (first, last) in (
            (self.tone, effect.light_dark),
            (self.age, effect.young_old),
            (self.gender, effect.female_male),
        ):
            amount *= first + position * (last - first)
        if effect.trait:
            amount *= 1 + TRAIT_SPREAD * 2 * np.tanh(self.draws[:, TRAITS.index(effect.trait)] / 2)
        return np.outer(amount, PIGMENTS[effect.pigment])


def log_albedo(levels: Float[np.ndarray, "*batch 3"]) -> Float[np.ndarray, "*batch 3"]:
    return np.asarray(np.log(np.maximum(levels, 1) / MID_LEVEL))


class Complexion:
    """A person's maps are `weights(person) @ fields`."""

    draw_count = len(TRAITS) + BLOTCH_MODES

    def __init__(self, face: Face) -> None:
        self.zones = {"everywhere": np.ones((face.size, face.size), np.float32)} | zone_fields(face)
        self._rows = {name: row for row, name in enumerate(self.zones)}
        self.fields = np.concatenate([list(self.zones.values()), blotch_fields(face, BLOTCH_MODES)])
        self.probe = (face.region("forehead_cheeks") > 0.5) & face.raster.covered
        self._probe_means = self.fields[:, self.probe].mean(axis=1)

    def weights(self, persons: Persons) -> Float32[np.ndarray, "P 7 F"]:
        weights = np.zeros((len(persons.tone), CHANNELS, len(self.fields)))
        for effect in EFFECTS:
            weights[..., self._rows[effect.zone]] += persons.amounts(effect)
        for turn, effect in enumerate(BLOTCHES):
            # Each pigment takes the same draws in another order, which gives it a pattern of its own.
            mix = np.roll(persons.draws[:, len(TRAITS) :], turn, axis=1) / np.sqrt(BLOTCH_MODES)
            weights[..., len(self.zones) :] += persons.amounts(effect)[..., None] * mix[:, None]
        skin = log_albedo(natural_skin(persons.tone))
        weights[:, :3, 0] = skin - weights[:, :3] @ self._probe_means
        weights[:, 5:, 0] = PLAIN_GLOSS, PLAIN_SPECULAR
        weights[:, :3, self._rows["lips"]] += log_albedo(natural_lips(persons.tone)) - skin
        weights[:, :3, self._rows["cavity"]] += log_albedo(np.array(CAVITY_COLOR)) - skin
        return weights.astype(np.float32)
