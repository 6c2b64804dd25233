"""Long hair, lying close to the head: combed back, parted, or braided in rows.

Hair runs from the face to the nape, along the planes through one axis. The angle about that axis says which strand a
texel shows, and the angle along it says how far down the strand. A parting and waves only bend those two.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Self

import cv2
import numpy as np
from jaxtyping import UInt8

from headsmith.core.details import Details
from headsmith.core.recipe import Recipe
from headsmith.core.streams import stream
from headsmith.core.surface import smoothstep, unit
from headsmith.rendermap.detail.anatomy import FIELD_SIZE, Anatomy, Field
from headsmith.rendermap.detail.blocks import Window
from headsmith.rendermap.detail.planes import Plane, expand, product, weighted, white_noise
from headsmith.rendermap.detail.tiles import HAIR_LEVELS, light_share

# The ends of the axis on the reference head: behind the bridge of the nose, and under the nape.
AXIS_MM = np.array([(0, 0, 20), (0, -120, -140)], np.float32)
ACROSS_MM_PER_RADIAN = 110.0
ALONG_MM_PER_RADIAN = 130.0
# Where the forehead's hairline and the crown lie along the hair.
FRONT_MM, CROWN_MM = 45.0, 175.0

TEXEL_MM_AT_1024 = 0.4
STRANDS_MM = (400.0, 307.2)
"""The length and the width of the picture of strands, and `STRANDS_SHAPE` its rows and columns at their sharpest."""
STRANDS_SHAPE = (96, 1536)
# Single hairs, wisps, locks and swathes: the length and the width of each.
BANDS_MM = ((12, 0.25), (22, 0.8), (40, 2.6), (60, 8))
MM_PER_RISE_LEVEL = 0.008
LONG_HAIR_SHINE = 0.12
"""What lying flat adds to the share of hairs that catch the light."""
THINNING = 4.2
"""The optical depth that the hair loses where it is sparsest, which leaves only its boldest strands."""
DOWN_SHARE = 0.09
"""Of fine hairs, which reach past the others and soften the hairline."""

PARTED_SHARES = (0.75, 0.55)
"""Of women and of men."""
PARTING_PLACES_MM = ((0, 0.3, 0.36, 1), (0, 3, 22, 42))
"""Quantiles, and distances from the midline. Men keep to the upper ones."""
PARTING_WIDTH_MM = (0.9, 1.5)
PARTING_BARENESS = 0.55
SWEEP_REACH_MM = 190.0
"""The sweep is spent this far from the parting, beyond the ears."""
SWEEP_MM = (45, 110)
"""How far to the side a hair is drawn between the forehead and the crown."""
# The lengths over which waves turn, and over which combed hair and cornrows wander, with how far those two do.
WAVE_MM, DRIFT_MM, ROW_DRIFT_MM = 13.0, 50.0, 30.0
DRIFT_SWAY_MM, ROW_SWAY_MM = 2.2, 0.5
PLAIT_SLIP_MM = 4.0
WAVE_SWAY_MM = ((0, 0.15, 0.55), (0.55, 0.85, 1.8))
"""By `hair_curl`."""

BRAIDED_CURL = 0.6
ROW_WIDTHS_MM = (16, 25)
BRAID_LIGHT_SHARES = (0.4, 0.56)
"""At the two ends of `greying`."""
PLAITS = 8
"""In one period of the picture of a braid."""

Picture = UInt8[np.ndarray, "rows columns 4"]
"""Hair that runs down the rows: its optical depth, how light it is, and how far it stands out. It wraps around."""


@dataclass(frozen=True, eq=False)
class Combing:
    picture: Picture
    columns: Plane
    """Where each texel looks in the picture, like `rows`."""
    rows: Plane
    unparted: Field
    """1, but for the parting."""

    @classmethod
    def comb(cls, anatomy: Anatomy, recipe: Recipe, size: int) -> Self:
        rng, details = stream(recipe.skin_seed, "combing"), recipe.details
        across_mm, along_mm = anatomy.derived(_flow_mm)
        sway = partial(_sway, rng, across_mm, along_mm)
        texel_mm, unparted = TEXEL_MM_AT_1024 * 1024 / size, np.ones((FIELD_SIZE, FIELD_SIZE), np.float32)
        if details.hair_curl > BRAIDED_CURL:
            width_mm = rng.uniform(*ROW_WIDTHS_MM)
            picture, extent_mm = _braid(rng, details, width_mm, texel_mm), (PLAITS * width_mm / 2, width_mm)
            across_mm = across_mm + ROW_SWAY_MM * sway(ROW_DRIFT_MM) + int(rng.integers(2)) * width_mm / 2
            along_mm = along_mm + PLAIT_SLIP_MM * sway(ROW_DRIFT_MM)
        else:
            picture, extent_mm = _strands(details, texel_mm), STRANDS_MM
            wave_sway_mm = np.interp(details.hair_curl, *WAVE_SWAY_MM)
            bends_mm = weighted((wave_sway_mm, sway(WAVE_MM)), (DRIFT_SWAY_MM, sway(DRIFT_MM)))
            if rng.random() < np.interp(recipe.cohort.gender, (0, 1), PARTED_SHARES):
                across_mm, unparted = _part(rng, recipe.cohort.gender, across_mm + 0.3 * bends_mm, along_mm)
            across_mm = across_mm + bends_mm + STRANDS_MM[1] * rng.uniform(0.3, 0.7)
        rows_per_mm, columns_per_mm = (np.array(picture.shape[:2]) / extent_mm).tolist()
        columns, rows = across_mm * columns_per_mm - 0.5, along_mm * rows_per_mm - 0.5
        return cls(picture, expand(columns, FIELD_SIZE), expand(rows, FIELD_SIZE), unparted)

    def over(self, window: Window, density: Plane) -> tuple[Plane, Plane, Plane]:
        """The optical depth of the hair and of its light strands, and its height in millimetres."""
        places = window.view(self.columns), window.view(self.rows)
        texels = cv2.remap(self.picture, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        levels, lightness, rise, _ = cv2.split(texels)
        lost = cv2.convertScaleAbs(density, alpha=-THINNING * HAIR_LEVELS, beta=THINNING * HAIR_LEVELS)
        depth = product(cv2.subtract(levels, lost), np.square(density), 1 / HAIR_LEVELS)
        depth += product(levels, density, DOWN_SHARE / HAIR_LEVELS)
        return depth, product(lightness, depth, 1 / 255), product(rise, density, MM_PER_RISE_LEVEL)


def _flow_mm(anatomy: Anatomy) -> tuple[Plane, Plane]:
    """How far each texel lies to the left of the midline, and how far back from the face."""
    forward = unit(AXIS_MM[0] - AXIS_MM[1])
    x, y, z = anatomy.coarse_positions_mm - AXIS_MM.mean(axis=0)[:, None, None]
    ahead, above = forward[1] * y + forward[2] * z, forward[2] * y - forward[1] * z
    return ACROSS_MM_PER_RADIAN * np.arctan2(x, above), ALONG_MM_PER_RADIAN * np.arctan2(np.hypot(x, above), ahead)


def _sway(rng: np.random.Generator, across_mm: Plane, along_mm: Plane, wave_mm: float) -> Plane:
    """Smooth noise of deviation near 1, which turns about once in `wave_mm` along the hair and more slowly across."""
    cells = [round(length / step) for length, step in zip(STRANDS_MM, (wave_mm, 12 + wave_mm / 2), strict=True)]
    noise = cv2.resize(white_noise(rng, (cells[0], cells[1])), None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    columns, rows = (across_mm / STRANDS_MM[1] + 0.5) * noise.shape[1], along_mm * (len(noise) / STRANDS_MM[0])
    return np.asarray(cv2.remap(noise, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _part(rng: np.random.Generator, male: float, across_mm: Plane, along_mm: Plane) -> tuple[Plane, Field]:
    """The strand that each texel shows once the hair falls away from a parting, and the field that bares its line."""
    place_mm = float(np.interp(rng.uniform(0.4 * male, 1), *PARTING_PLACES_MM)) * float(rng.choice((-1, 1)))
    aside_mm, ahead = across_mm - place_mm, ((CROWN_MM - along_mm) / (CROWN_MM - FRONT_MM)).clip(0, np.inf)
    sweep_mm = rng.uniform(*SWEEP_MM) * ahead * np.sqrt(ahead) * (aside_mm.clip(-1, 1) - aside_mm / SWEEP_REACH_MM)
    widths = np.square(expand(aside_mm / rng.uniform(*PARTING_WIDTH_MM), FIELD_SIZE))
    line = expand(smoothstep(0.05, 0.6, ahead), FIELD_SIZE) / (1 + widths)
    return across_mm + sweep_mm, 1 - PARTING_BARENESS * line


def _strands(details: Details, texel_mm: float) -> Picture:
    depth, lightness, rise_mm = _strand_planes(min(round(STRANDS_MM[1] / texel_mm), STRANDS_SHAPE[1]))
    return _picture(depth, lightness + (light_share(details.greying) + LONG_HAIR_SHINE), rise_mm)


@cache
def _strand_planes(columns: int) -> list[Plane]:
    """Everyone's loose hair. It is drawn at one size, so that every size of map shows the same strands."""
    rng = stream(0, "strands")

    def band(length_mm: float, width_mm: float) -> Plane:
        cells = white_noise(rng, (round(STRANDS_MM[0] / length_mm), round(STRANDS_MM[1] / width_mm)))
        return np.asarray(cv2.resize(cells, STRANDS_SHAPE[::-1], interpolation=cv2.INTER_CUBIC))

    hairs, wisps, locks, swathes = (band(*sides) for sides in BANDS_MM)
    planes = (
        weighted((1.5, band(*BANDS_MM[0])), (0.5, band(*BANDS_MM[1])), (0.15, locks), plus=4.6),
        weighted((0.22, hairs), (0.14, wisps), (0.1, locks), (0.07, swathes)),
        weighted((0.045, wisps), (0.13, locks), (0.26, swathes), plus=1),
    )
    return [cv2.resize(plane, (columns, STRANDS_SHAPE[0]), interpolation=cv2.INTER_AREA) for plane in planes]


def _braid(rng: np.random.Generator, details: Details, width_mm: float, texel_mm: float) -> Picture:
    """One cornrow, with the scalp bare along both edges. Its plaits cross from left and right in turn."""
    columns = 96
    along, across = np.indices((PLAITS * columns // 2, columns), np.float32) + 0.5
    aside = np.abs(2 * across / columns - 1)
    plaits = 2 * along / columns + 1.25 * aside + 0.5 * (across > columns / 2)
    # Hairs lie along each plait, so they change only across it.
    hairs = np.interp(plaits, np.arange(PLAITS * 9) / 9, rng.standard_normal(PLAITS * 9), period=PLAITS)
    rope = smoothstep(0.85, 0.45, aside)
    swell = np.sqrt(np.abs(np.sin(np.pi * plaits))) * smoothstep(-0.1, 0.22, aside) * rope
    picture = _picture(
        depth=0.9 + (4 + 1.2 * hairs) * smoothstep(1.02, 0.66, aside) ** 2,
        lightness=np.interp(details.greying, (0, 1), BRAID_LIGHT_SHARES) * (0.25 + 1.2 * swell**2) + 0.14 * hairs,
        rise_mm=1.1 * rope + 0.8 * swell + 0.04 * hairs + 0.1,
    )
    scale = min(width_mm / texel_mm, columns) / columns
    return np.asarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))


def _picture(depth: np.ndarray, lightness: np.ndarray, rise_mm: np.ndarray) -> Picture:
    planes = (HAIR_LEVELS, depth), (255, lightness), (1 / MM_PER_RISE_LEVEL, rise_mm)
    levels = [cv2.convertScaleAbs(plane.clip(0, np.inf), alpha=scale) for scale, plane in planes]
    # OpenCV looks up four channels faster than three.
    return np.asarray(cv2.merge([*levels, levels[0]]))
