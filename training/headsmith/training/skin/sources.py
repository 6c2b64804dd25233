"""A data set's skins, cleaned, as differences from the skin model."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from jaxtyping import Float, Float32

from headsmith.core.cohort import AGE_WORDS, OLDEST_YEARS, YOUNGEST_YEARS, Cohort
from headsmith.core.palette import natural_skin, to_hex, tone_of
from headsmith.core.surface import smoothstep
from headsmith.rendermap.network import cohort_input
from headsmith.training.dataset.store import Dataset, HeadRecord, MapKind
from headsmith.training.skin.complexion import CHANNELS, MID_LEVEL, PIGMENTS, Complexion, Persons, log_albedo
from headsmith.training.skin.networks import AGE, FIRST_SHARE, GENDER, TONE
from headsmith.training.skin.presets import SkinSource
from headsmith.training.skin.zones import Face, Field

FOREIGN_BRIGHTNESS = 0.36
FOREIGN_HUE = 0.2
"""Further than these from the skin's colour, in the logarithm, a painted texel is hair, cloth or a wound."""
LIGHT_MM = 7.0
"""Painted brightness that varies more slowly than this is taken for baked light."""
PAINTED_LIMIT = 0.04
PAINTED_DETAIL = 0.6
PAINTED_BLOOD = 0.8
BLOOD_MM = 1.0
SATURATION = (0.0, -0.55, -1.0)
"""Painters deepen shadows and whiten highlights along this direction, in the logarithm."""
FEATHER_MM = 3.0
COHORT_RIDGE = 6.0
"""As if this many skins of every cohort had nothing of their own."""

# Painted albedos are not exposed alike, so they cannot give tones. These ranges are authored, and overlap widely.
TONE_RANGES = {
    "african": (0.48, 1.0),
    "asian": (0.08, 0.55),
    "european": (0.0, 0.32),
    "hispanic": (0.14, 0.66),
    "indigenous_american": (0.27, 0.68),
    "middle_eastern": (0.14, 0.62),
    "pacific_islander": (0.33, 0.8),
}
TONE_MARGIN = 0.1
TONE_STOPS = 5
BEARD_DOUBT = 0.8
DARK_PAINTING_DOUBT = 0.55
"""How much less a painting is believed in a man's beard, and at the darkest tone."""
VALID_LEVEL = 200
MOST_COVER = 0.25
"""Under more brow, hair or make-up than this share, a source is not believed."""


def labelled_cohort(head: HeadRecord) -> Cohort:
    """A head's labels. With no age it counts as young, and with no gender as halfway."""
    age = min(max(AGE_WORDS["young"] if head.age is None else head.age, YOUNGEST_YEARS), OLDEST_YEARS)
    return Cohort(age=age, gender=0.5 if head.gender is None else head.gender, ancestry=head.ancestry)


def read_map(dataset: Dataset, head: HeadRecord, kind: MapKind, size: int) -> Float32[np.ndarray, "R R ..."]:
    resized = cv2.resize(dataset.image(head, kind), (size, size), interpolation=cv2.INTER_AREA)
    return resized.astype(np.float32)


@dataclass(frozen=True, eq=False)
class Sources:
    heads: tuple[HeadRecord, ...]
    cohorts: Float32[np.ndarray, "S A+4"]
    """As G_R takes them, with each skin's measured tone."""
    residuals: Float[np.ndarray, "R R S 7"]
    codes: Float32[np.ndarray, "S K"]
    """The principal components, of unit variance, of what a skin's cohort does not explain."""
    cohort_mix: Float[np.ndarray, "A+3 S"]
    """Gives the blend of the skins that is typical of a cohort."""

    @classmethod
    def load(
        cls, dataset: Dataset, face: Face, model: Complexion, ancestries: tuple[str, ...], kind: SkinSource, modes: int
    ) -> Self:
        heads = tuple(head for head in dataset.heads if "albedo" in head.maps)
        residuals = np.zeros((face.size, face.size, len(heads), CHANNELS), np.float16)
        cohorts = np.zeros((len(heads), len(ancestries) + FIRST_SHARE), np.float32)
        bare = _bare_skin(face, model, kind)
        for index, head in enumerate(heads):
            maps, present, valid = _read_maps(dataset, head, face.size)
            found = model.probe & valid if (model.probe & valid).any() else model.probe
            color = np.median(maps[found][:, :3], axis=0)
            cohorts[index] = cohort_input(ancestries, labelled_cohort(head), float(tone_of(MID_LEVEL * np.exp(color))))
            maps[..., :3] -= color
            if kind == "painted":
                # Beards are the detail layer's, and the logarithm enlarges the faults of a dark painting.
                tone, gender = cohorts[index, [TONE, GENDER]]
                belief = (1 - BEARD_DOUBT * gender * model.zones["beard"]) * (1 - DARK_PAINTING_DOUBT * tone)
                residual = _clean(maps, bare & valid, face) * belief[..., None]
            else:
                residual = _beyond_model(maps, bare & valid, face, model, cohorts[index])
            residuals[:, :, index] = residual * present
        if kind == "painted" and heads:
            # What the paintings share is the shading of one nose, and blood that the skin model has already.
            residuals -= residuals.mean(axis=2, keepdims=True, dtype=np.float32)
        terms = _cohort_terms(cohorts)
        cohort_mix = np.linalg.solve(
            terms.T @ terms + COHORT_RIDGE * np.diag(np.r_[1e-3, np.ones(terms.shape[1] - 1)]), terms.T
        )
        return cls(heads, cohorts, residuals, _codes(residuals, terms @ cohort_mix, modes), cohort_mix)

    def typical(self, cohorts: Float[np.ndarray, "P A+4"]) -> Float[np.ndarray, "P S"]:
        return np.asarray(_cohort_terms(cohorts) @ self.cohort_mix)

    def skin_tones(self, ancestries: tuple[str, ...], kind: SkinSource) -> dict[str, tuple[str, ...]]:
        """The manifest's ranges: those of the data where it can tell, and the authored ones otherwise."""
        ranges = {"": (0.0, 1.0)}
        for column, name in enumerate(ancestries, FIRST_SHARE):
            tones = self.cohorts[self.cohorts[:, column] > 0.5, TONE]
            if len(tones) and (kind == "scanned" or name not in TONE_RANGES):
                ranges[name] = (max(tones.min() - TONE_MARGIN, 0), min(tones.max() + TONE_MARGIN, 1))
            else:
                ranges[name] = TONE_RANGES.get(name, ranges[""])
        counts = {name: TONE_STOPS if name else 2 * TONE_STOPS for name in ranges}
        return {
            name: tuple(map(to_hex, natural_skin(np.linspace(*ends, counts[name])))) for name, ends in ranges.items()
        }


def _cohort_terms(cohorts: Float[np.ndarray, "P A+4"]) -> Float[np.ndarray, "P A+3"]:
    return np.column_stack([np.ones(len(cohorts)), cohorts[:, AGE:FIRST_SHARE] - 0.5, cohorts[:, FIRST_SHARE:]])


def _codes(residuals: np.ndarray, typical: Float[np.ndarray, "S S"], modes: int) -> Float32[np.ndarray, "S K"]:
    count = len(typical)
    if count < 2:
        return np.zeros((count, 0), np.float32)
    sampled = residuals[::2, ::2].transpose(2, 0, 1, 3).reshape(count, -1).astype(np.float32)
    own = np.eye(count) - typical
    vectors = np.linalg.eigh(own @ (sampled @ sampled.T) @ own.T)[1]
    return np.asarray(np.sqrt(count) * vectors[:, ::-1][:, : min(modes, count - 1)], np.float32)


def _read_maps(dataset: Dataset, head: HeadRecord, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A head's seven channels, which of them it has, and where they are valid."""
    maps, present = np.zeros((size, size, CHANNELS), np.float32), np.zeros(CHANNELS, np.float32)
    maps[..., :3], present[:3] = log_albedo(read_map(dataset, head, "albedo", size)), 1
    if "normal" in head.maps:
        maps[..., 3:5], present[3:5] = read_map(dataset, head, "normal", size)[..., :2] / 127.5 - 1, 1
    if "gloss" in head.maps:
        maps[..., 5], present[5] = read_map(dataset, head, "gloss", size) / 255, 1
    if "specular" in head.maps:
        maps[..., 6], present[6] = read_map(dataset, head, "specular", size) / 255, 1
    valid = (
        read_map(dataset, head, "validity", size) > VALID_LEVEL
        if "validity" in head.maps
        else np.ones((size, size), bool)
    )
    return maps, present, valid


def _bare_skin(face: Face, model: Complexion, kind: SkinSource) -> np.ndarray:
    """Where a source can be believed. Brows and hair are the detail layer's, and painted features hold make-up."""
    zones = model.zones
    covered = np.maximum(face.blur(face.brows, 2), face.region("scalp"))
    if kind == "painted":
        features = [zones["eye_surround"] / 2, smoothstep(4, 2, face.lip_distance), face.blur(zones["nostrils"], 2) * 3]
        covered = np.max([covered, face.region("neck"), *features], axis=0)
    return np.asarray(face.raster.covered & (covered < MOST_COVER))


def _feathered(trusted: np.ndarray, face: Face) -> Field:
    return np.asarray(smoothstep(0.55, 0.98, face.blur(trusted.astype(np.float32), FEATHER_MM)) * trusted, np.float32)


def _local_mean(maps: np.ndarray, trusted: np.ndarray, face: Face, mm: float) -> np.ndarray:
    weights = trusted.astype(np.float32)
    return np.asarray(face.blur(maps * weights[..., None], mm) / (face.blur(weights, mm)[..., None] + 1e-3))


def _clean(maps: Float32[np.ndarray, "R R 7"], trusted: np.ndarray, face: Face) -> Float32[np.ndarray, "R R 7"]:
    """Split a painting's bare skin into light, saturation and blood. Keep the blood, and the fine part of the rest."""
    brightness = maps[..., :3].mean(axis=2, keepdims=True)
    hue = np.abs(maps[..., :3] - brightness).max(axis=2)
    trusted = trusted & (np.abs(brightness[..., 0]) < FOREIGN_BRIGHTNESS) & (hue < FOREIGN_HUE)
    blood, melanin = (np.array(PIGMENTS[name], np.float32) for name in ("blood", "melanin"))
    amounts = maps[..., :3] @ np.linalg.inv(np.array([(1, 1, 1), SATURATION, blood[:3]], np.float32))
    fine = np.dstack([amounts[..., :1], maps[..., 3:]])
    fine = PAINTED_DETAIL * (fine - _local_mean(fine, trusted, face, LIGHT_MM))
    kept = np.dstack([PAINTED_BLOOD * face.blur(amounts[..., 2] * trusted, BLOOD_MM), fine])
    kept = PAINTED_LIMIT * np.tanh(kept / PAINTED_LIMIT) * _feathered(trusted, face)[..., None]
    return np.asarray(kept @ np.vstack([blood, -melanin, np.eye(CHANNELS, dtype=np.float32)[3:]]), np.float32)


def _beyond_model(
    maps: Float32[np.ndarray, "R R 7"], trusted: np.ndarray, face: Face, model: Complexion, cohort: np.ndarray
) -> Float32[np.ndarray, "R R 7"]:
    """What turns the skin model into the scan. Holes, such as the brows, take the values around them."""
    person = Persons(cohort[None, TONE], cohort[None, AGE], cohort[None, GENDER], np.zeros((1, model.draw_count)))
    weights = model.weights(person)[0]
    weights[:3, 0] -= log_albedo(natural_skin(float(cohort[TONE])))
    residual = maps - np.tensordot(model.fields, weights, (0, 1))
    weight = _feathered(trusted, face)[..., None]
    return np.asarray(
        weight * residual + (1 - weight) * _local_mean(residual, trusted, face, 2 * FEATHER_MM), np.float32
    )
